"""Every look at a test set, with as much as is known of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from audit.arrays import Floats, Mask
from audit.reuse.pool import Pool, Rows
from audit.reuse.result import Adjustment, Moment
from audit.reuse.selection import Looks, adjust
from audit.reuse.timeline import thinned

_SPACED = 100
_LATEST = 50


@dataclass(frozen=True)
class History:
    """A look is named by its position, oldest first."""

    describe: Callable[[Sequence[int]], tuple[Moment, ...]]
    own: Mask
    """Whether each is the team's."""
    merits: Floats
    """Each look's score, signed so that more is better. NaN where unknown."""
    pool: Pool
    """The looks whose predictions are on record."""
    rows: Rows
    """Each look's row in the pool, or -1."""
    current: int

    @property
    def team(self) -> Rows:
        return np.flatnonzero(self.own)

    @property
    def everyone(self) -> Rows:
        return np.arange(len(self.merits))

    @property
    def scores(self) -> Floats:
        return self.merits if self.pool.higher_is_better else -self.merits

    def best(self, among: Rows) -> int:
        return int(among[np.nanargmax(self.merits[among])])

    def pooled(self, among: Rows) -> list[int]:
        return [row for row in self.rows[among].tolist() if row >= 0]

    def adjusted(self, look: int, among: Rows, looks: Looks) -> Adjustment:
        rows, scores = self.pooled(among), self.scores[among]
        pool, on_record = self.pool.take(rows), self.rows[look] >= 0
        chosen = pool.measured(rows.index(self.rows[look if on_record else self.current]))
        return adjust(
            self.describe([look])[0].candidate,
            chosen if on_record else chosen.at(float(self.scores[look])),
            looks,
            np.random.default_rng(0),
            scores=scores[~np.isnan(scores)],
            pool=pool,
        )

    def timeline(self) -> tuple[Moment, ...]:
        """A board holds a report for each submission, so a report must not grow with the board."""
        own = self.team[thinned(self.merits[self.team], len(self.team) - 1)]
        shown = [*own.tolist(), *self.everyone[-_LATEST:].tolist()]
        return self.describe(sorted({*thinned(self.merits, self.current, _SPACED), *shown}))
