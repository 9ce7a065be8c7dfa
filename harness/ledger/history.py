"""Every look at a test set, with as much as is known of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.arrays import Floats
from audit.metrics.scored import Scored
from audit.reuse.pool import Pool, Rows
from audit.reuse.result import Adjustment, Moment
from audit.reuse.selection import Looks, adjust
from audit.reuse.timeline import thinned
from harness.case import Case, Entrant
from harness.checks.score import score_runs
from harness.ledger.consultation import Receipt
from harness.ledger.counts import LookColumns, audited, look_columns, numbered
from harness.ledger.store import Ledger


@dataclass(frozen=True)
class History:
    """A look is named by its position, oldest first."""

    ledger: Ledger
    looks: LookColumns
    merits: Floats
    """Each look's score, signed so that more is better. NaN where unknown."""
    pool: Pool
    """The looks whose predictions are on record."""
    rows: Rows
    """Each look's row in the pool, or -1."""
    current: int

    @property
    def team(self) -> Rows:
        return np.flatnonzero(self.looks.own)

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
        [entry] = numbered(self.ledger, [self.looks.numbers[look]]).values()
        return adjust(
            entry.candidate,
            chosen if on_record else chosen.at(float(self.scores[look])),
            looks,
            np.random.default_rng(0),
            scores=scores[~np.isnan(scores)],
            pool=pool,
        )

    def timeline(self) -> tuple[Moment, ...]:
        shown, scores = thinned(self.merits, self.current), self.scores
        entries = numbered(self.ledger, self.looks.numbers[shown])
        so_far = self.looks.counts.cumsum()
        return tuple(
            Moment(
                number=so_far[look],
                time=entry.time,
                team=entry.team,
                candidate=entry.candidate,
                source=entry.source,
                own=bool(self.looks.own[look]),
                score=None if np.isnan(scores[look]) else scores[look],
                shown=entry.score,
            )
            for look in shown
            for entry in [entries[int(self.looks.numbers[look])]]
        )


def gather(
    case: Case,
    ledger: Ledger,
    receipt: Receipt,
    runs: Sequence[Scored],
    entrants: Sequence[Entrant],
) -> History:
    """Score the stored predictions afresh, as far as the entry that the receipt ends on."""
    looks = look_columns(ledger, receipt.test, case.team, receipt.chain.entries)
    on_record = {(entrant.team, entrant.name, entrant.time): entrant for entrant in entrants}
    scored, current = {}, 0
    for entry in audited(ledger, receipt.test):
        entrant = on_record.get((entry.team or "", entry.candidate or "", entry.time))
        if entry in receipt.told:
            scored[entry.number], current = runs, entry.number
        # Items added since would count against it, and hide how it fared when it was chosen.
        elif entrant and receipt.test.versions[entry.items].n >= receipt.test.today.n:
            theirs = score_runs(case, case.data.test, entrant.answers.get("test", ()))
            if theirs and all(run.defined and run.metric == runs[0].metric for run in theirs):
                scored[entry.number] = theirs
    positions = np.flatnonzero(np.isin(looks.numbers, list(scored)))
    pool = Pool.of_runs([scored[number] for number in looks.numbers[positions].tolist()])
    rows, merits = (
        np.full(len(looks.numbers), -1),
        looks.scores * (1 if pool.higher_is_better else -1),
    )
    rows[positions], merits[positions] = np.arange(len(pool)), pool.merits
    return History(ledger, looks, merits, pool, rows, int(np.argmax(looks.numbers == current)))
