"""Test windows that overlap a training window in time, or lie close to one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from audit.arrays import Codes, Floats, Mask
from audit.leakage.rows import Link

_REPEATED = 0.2
_FEWEST_REPEATS = 10
_SPARSE = 100


@dataclass(frozen=True, eq=False)
class Times:
    """Of the training windows, and then the test windows. A window's end is not part of it."""

    starts: Floats
    ends: Floats
    recordings: Codes
    """Equal for windows on one clock, and -1 where that is unknown."""
    split: int
    gap: float = 0

    @cached_property
    def known(self) -> Mask:
        known: Mask = ~np.isnan(self.starts + self.ends) & (self.recordings >= 0)
        return known

    def restart(self, *, within_a_split: bool = False) -> bool:
        """Whether many windows start together, as they do if each recording counts from 0."""
        side = (np.arange(len(self.starts)) >= self.split) & within_a_split
        keys = pd.DataFrame({"side": side, "recording": self.recordings, "start": self.starts})
        repeats = int(keys[self.known].duplicated(keep=False).sum())
        return repeats >= max(_FEWEST_REPEATS, _REPEATED * self.known.sum())

    @cached_property
    def sparse(self) -> tuple[float, float] | None:
        """The usual length and step, where they differ as seconds and milliseconds do."""
        rows = np.flatnonzero(self.known)
        rows = rows[np.lexsort((self.starts[rows], self.recordings[rows]))]
        steps = np.diff(self.starts[rows])[np.diff(self.recordings[rows]) == 0]
        if not steps.any():
            return None
        length, step = np.median((self.ends - self.starts)[rows]), np.median(steps[steps > 0])
        return (float(length), float(step)) if step > _SPARSE * length else None

    @cached_property
    def links(self) -> dict[int, Link]:
        """By position in the test set: a training window, and the share of the test window in it.

        That share is 0 where they only lie within the gap.
        """
        rows = np.flatnonzero(self.known)
        rows = rows[np.lexsort((self.starts[rows], self.recordings[rows]))]
        links: dict[int, Link] = {}
        for recording in np.split(rows, np.flatnonzero(np.diff(self.recordings[rows])) + 1):
            train, test = recording[recording < self.split], recording[recording >= self.split]
            if len(train) and len(test):
                links |= self._near(train, test, self.gap) | self._near(train, test, 0)
        return dict(sorted(links.items()))

    def _near(self, train: Codes, test: Codes, gap: float) -> dict[int, Link]:
        starts, ends = self.starts[test], self.ends[test]
        # 0.1 + 0.2 ends after 0.3 begins, and those two windows only touch.
        slack = 1e-6 * (ends - starts) + 2 * np.spacing(np.abs(ends))
        begun = np.searchsorted(self.starts[train], ends + gap - slack)
        # Of the training windows that have begun, the one that ends last decides.
        latest = np.maximum.accumulate(self.ends[train])
        other = train[np.searchsorted(latest, latest[np.maximum(begun - 1, 0)])]
        near = (begun > 0) & (self.ends[other] > starts - gap + slack)
        common = np.minimum(ends, self.ends[other]) - np.maximum(starts, self.starts[other])
        shares = np.zeros(len(test)) if gap else common / (ends - starts)
        found = map(Link, other[near].tolist(), shares[near].tolist())
        return dict(zip((test[near] - self.split).tolist(), found, strict=True))
