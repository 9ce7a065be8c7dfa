"""Harrell's concordance index under any weighting of groups, without listing the pairs.

Two cases can be compared if the one that ends first ends in the event. Halving the times again
and again parts each such pair exactly once, and within a half a sort counts all its pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.statistics.ratios import divide

_BLOCK_CELLS = 2**17


def ends(times: Floats, events: Mask) -> Floats:
    """Each case's place in time: even for an event, odd if censored.

    So a case censored at the time of an event has outlived it, and two events then are no pair.
    """
    return 2.0 * np.unique(times, return_inverse=True)[1] + ~events


@dataclass(frozen=True, eq=False)
class _Cut:
    """Each early case against a run of the late ones, which are sorted by risk."""

    early: Codes
    late: Codes
    start: Codes
    lower: Codes
    """Where the late cases with a lower risk end."""
    level: Codes
    """Where those with no higher a risk end."""
    stop: Codes


@dataclass(frozen=True, eq=False)
class Concordance:
    """Equal risks count a half. A case whose risk is NaN loses every pair that it is in."""

    ends: Floats
    risks: Floats
    groups: Codes

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def value(self) -> float:
        return float(self.weighted(np.ones((1, self.n_groups)))[0])

    @property
    def support(self) -> float:
        """The independent groups behind the events, discounted for unequal sizes."""
        sizes = np.bincount(self.groups, self.ends % 2 == 0)
        return float(sizes.sum() ** 2 / max(sizes @ sizes, 1))

    def weighted(self, weights: Floats) -> Floats:
        blocks = np.array_split(weights, 1 + len(weights) * len(self.ends) // _BLOCK_CELLS)
        return np.concatenate([self._weighted(block.T[self.groups]) for block in blocks])

    def jackknife(self) -> Floats:
        # A pair inside one group was counted from both of its ends.
        every, within = self._counts(self._cuts), self._counts(list(self._cut(self.groups)))
        won, pairs = (
            own.sum() / 2 - np.bincount(self.groups, own - inside / 2)
            for own, inside in zip(every, within, strict=True)
        )
        return divide(won, pairs)

    def _weighted(self, weights: Floats) -> Floats:
        """A row of weights for each case."""
        won = np.zeros(weights.shape[1])
        for cut in self._cuts:
            running = _running(weights[cut.late])
            beaten = (running[cut.lower] + running[cut.level]) / 2 - running[cut.start]
            won += np.einsum("ij,ij->j", weights[cut.early], beaten)
        order, events, after = self._in_time
        running = _running(weights[order])
        return divide(won, np.einsum("ij,ij->j", weights[events], running[-1] - running[after]))

    def _counts(self, cuts: list[_Cut]) -> tuple[Floats, Floats]:
        """For each case: the concordant pairs, and all the pairs, that it is in."""
        won, pairs = np.zeros((2, len(self.ends)))
        for cut in cuts:
            won[cut.early] += (cut.lower + cut.level) / 2 - cut.start
            won[cut.late] += (_covered(cut, cut.lower) + _covered(cut, cut.level)) / 2
            pairs[cut.early] += cut.stop - cut.start
            pairs[cut.late] += _covered(cut, cut.stop)
        return won, pairs

    @cached_property
    def _in_time(self) -> tuple[Codes, Codes, Codes]:
        order, events = np.argsort(self.ends), np.flatnonzero(self.ends % 2 == 0)
        return order, events, np.searchsorted(self.ends[order], self.ends[events], "right")

    @cached_property
    def _cuts(self) -> list[_Cut]:
        return list(self._cut(np.zeros_like(self.groups)))

    def _cut(self, strata: Codes) -> Iterator[_Cut]:
        """The pairs within each stratum."""
        places, failed = np.unique(self.ends, return_inverse=True)[1], np.isnan(self.risks)
        ranks, width = np.unique(self.risks, return_inverse=True)[1] + 1, len(places) + 2
        for bit in range(int(places.max()).bit_length()):
            blocks = (strata * width + (places >> (bit + 1))) * width
            is_late = (places >> bit) % 2 == 1
            early, late = np.flatnonzero(~is_late & (self.ends % 2 == 0)), np.flatnonzero(is_late)
            keys = blocks + np.where(failed, is_late * (width - 1), ranks)
            late = late[np.argsort(keys[late])]
            marks = (blocks[early], keys[early], keys[early] + 1, blocks[early] + width)
            yield _Cut(early, late, *(np.searchsorted(keys[late], mark) for mark in marks))


def _running(weights: Floats) -> Floats:
    totals = np.zeros((len(weights) + 1, weights.shape[1]))
    np.cumsum(weights, axis=0, out=totals[1:])
    return totals


def _covered(cut: _Cut, stops: Codes) -> Floats:
    """For each late case, how many of the runs from `cut.start` to `stops` hold it."""
    opened, closed = (np.bincount(at, minlength=len(cut.late) + 1) for at in (cut.start, stops))
    return np.cumsum(opened - closed, dtype=float)[:-1]
