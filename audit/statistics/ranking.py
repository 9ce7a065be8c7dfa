"""Metrics of how well scores put positives above negatives, under any weighting of groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.statistics.ratios import divide

# Up to here, a group-by-group matrix of wins is quicker than a pass over the rows.
_MATRIX_GROUPS = 300
# Weights are taken in blocks that stay in the processor's cache.
_BLOCK_CELLS = 2**17


@dataclass(frozen=True, eq=False)
class _Side:
    """The positives or the negatives, from the highest score to the lowest."""

    keys: Floats
    """Negated scores, so ascending."""
    groups: Codes
    sizes: Floats

    def running(self, weights: Floats) -> Floats:
        """The weight of the first 0, 1, 2… rows, for each row of group weights."""
        totals = np.zeros((len(weights), len(self.groups) + 1))
        np.cumsum(weights.take(self.groups, axis=1), axis=1, out=totals[:, 1:])
        return totals


@dataclass(frozen=True, eq=False)
class _Ranking:
    groups: Codes
    n_groups: int
    is_positive: Mask
    scores: Floats

    @classmethod
    def of(cls, truth: Floats, scores: Floats, groups: Codes, **settings: float) -> Self:
        return cls(groups, int(groups.max()) + 1, truth == 1, scores, **settings)

    @property
    def value(self) -> float:
        return float(self._by_rows(np.ones((1, self.n_groups)))[0])

    @property
    def support(self) -> float:
        """The independent groups on the rarer side, discounted for unequal sizes."""
        sides = (self._positives.sizes, self._negatives.sizes)
        return min(float(sizes.sum() ** 2 / max(sizes @ sizes, 1)) for sizes in sides)

    def weighted(self, weights: Floats) -> Floats:
        blocks = np.array_split(weights, 1 + len(weights) * len(self.scores) // _BLOCK_CELLS)
        return np.concatenate([self._by_rows(block) for block in blocks])

    def _by_rows(self, weights: Floats) -> Floats:
        raise NotImplementedError

    @cached_property
    def _positives(self) -> _Side:
        return self._side(self.is_positive)

    @cached_property
    def _negatives(self) -> _Side:
        return self._side(~self.is_positive)

    @cached_property
    def _outranked(self) -> tuple[Codes, Codes]:
        """For each positive, how many negatives score higher, and how many score no lower."""
        return _places(self._negatives.keys, self._positives.keys)

    def _side(self, rows: Mask) -> _Side:
        order = np.argsort(-self.scores[rows], kind="stable")
        groups = self.groups[rows][order]
        sizes = np.bincount(groups, minlength=self.n_groups).astype(float)
        return _Side(-self.scores[rows][order], groups, sizes)


class Auroc(_Ranking):
    """One less the share of pairs in which the negative scores higher. A tie is half."""

    def weighted(self, weights: Floats) -> Floats:
        if self.n_groups > _MATRIX_GROUPS:
            return super().weighted(weights)
        return self._share(((weights @ self._losses) * weights).sum(axis=1), weights)

    def jackknife(self) -> Floats:
        positives, negatives = self._positives, self._negatives
        lost = np.add(*self._outranked) / 2
        won = len(positives.keys) - np.add(*_places(positives.keys, negatives.keys)) / 2
        # A pair inside one group was counted from both of its ends.
        involved = (
            np.bincount(positives.groups, lost, self.n_groups)
            + np.bincount(negatives.groups, won, self.n_groups)
            - self._losses_within()
        )
        pairs = (len(positives.keys) - positives.sizes) * (len(negatives.keys) - negatives.sizes)
        return 1 - divide(lost.sum() - involved, pairs)

    def _by_rows(self, weights: Floats) -> Floats:
        running = self._negatives.running(weights)
        above, level = (running.take(place, axis=1) for place in self._outranked)
        own = weights.take(self._positives.groups, axis=1)
        return self._share(np.einsum("ij,ij->i", own, above + level) / 2, weights)

    def _share(self, losses: Floats, weights: Floats) -> Floats:
        pairs = (weights @ self._positives.sizes) * (weights @ self._negatives.sizes)
        return 1 - divide(losses, pairs)

    @cached_property
    def _losses(self) -> Floats:
        """Pairs that each group's negatives (rows) take from each group's positives (columns)."""
        rows = []
        for group in range(self.n_groups):
            running = np.append(0, np.cumsum(self._negatives.groups == group))
            lost = (running[self._outranked[0]] + running[self._outranked[1]]) / 2
            rows.append(np.bincount(self._positives.groups, lost, self.n_groups))
        return np.array(rows, dtype=float)

    def _losses_within(self) -> Floats:
        ranks = np.unique(-self.scores, return_inverse=True)[1]
        keys = (self.groups * len(ranks) + ranks).astype(float)
        negatives, groups = np.sort(keys[~self.is_positive]), self.groups[self.is_positive]
        first = np.searchsorted(negatives, groups * len(ranks))
        lost = np.add(*_places(negatives, keys[self.is_positive])) / 2 - first
        return np.bincount(groups, lost, self.n_groups).astype(float)


class Auprc(_Ranking):
    """Average precision: the mean, over positives, of the precision at that score."""

    def jackknife(self) -> Floats:
        if self.n_groups == len(self.scores):
            return self._without_each_row()
        every = np.arange(self.n_groups)
        blocks = np.array_split(every, 1 + self.n_groups * len(self.scores) // _BLOCK_CELLS)
        return np.concatenate([self._by_rows(1.0 * (every != left[:, None])) for left in blocks])

    @cached_property
    def _reached(self) -> Codes:
        return _places(self._positives.keys, self._positives.keys)[1]

    def _by_rows(self, weights: Floats) -> Floats:
        hits = self._positives.running(weights).take(self._reached, axis=1)
        alarms = self._negatives.running(weights).take(self._outranked[1], axis=1)
        own = weights.take(self._positives.groups, axis=1)
        total = np.einsum("ij,ij->i", own, divide(hits, hits + alarms, 0))
        both = weights @ self._negatives.sizes > 0
        return divide(total, own.sum(axis=1) * both)

    def _without_each_row(self) -> Floats:
        """A row changes the precision only of the positives that score no higher than it."""
        positives = self._positives
        hits = self._reached.astype(float)
        called = hits + self._outranked[1]
        kept = np.append(0, np.cumsum(hits / called))
        values = np.empty(self.n_groups)
        for side, hit in ((positives, 1), (self._negatives, 0)):
            changed = divide(hits - hit, called - 1, 0)
            after = changed.sum() - np.append(0, np.cumsum(changed))
            first = np.searchsorted(positives.keys, side.keys)
            total = kept[first] + after[first] - (changed if hit else 0)
            left = (len(hits) - hit) * (len(self._negatives.keys) > 1 - hit)
            values[side.groups] = divide(total, np.full(len(total), left))
        return values


@dataclass(frozen=True, eq=False)
class SensitivityAt(_Ranking):
    """The highest sensitivity of any threshold whose specificity is at least the one given."""

    specificity: float

    def jackknife(self) -> Floats:
        """To first order, along a smoothed curve.

        A quantile's own jackknife is inconsistent: leaving a negative out moves the threshold
        by one step or none. The curve's slope is taken over the specificity's own 95% interval.
        """
        positives, negatives, rate = self._positives, self._negatives, 1 - self.specificity
        if not (len(positives.keys) and len(negatives.keys)):
            return np.full(self.n_groups, np.nan)
        ones, value = np.ones((1, self.n_groups)), self.value
        reach = 1.96 * np.sqrt(rate * (1 - rate) / len(negatives.keys))
        low, high = max(rate - reach, 0), min(rate + reach, 1)
        slope = (self._at(ones, high)[0] - self._at(ones, low)[0]) / (high - low)
        found = np.arange(len(positives.keys)) < round(value * len(positives.keys))
        # At least one negative, since the highest sets the threshold where none may pass it.
        allowed = np.clip(rate * len(negatives.keys), 1, None)
        first, after = _places(negatives.keys, negatives.keys)
        alarms = np.clip((allowed - first) / (after - first), 0, 1)
        hits_left, alarms_left = (
            divide(own.sum() - np.bincount(side.groups, own, self.n_groups), len(own) - side.sizes)
            for side, own in ((positives, found * 1.0), (negatives, alarms))
        )
        left_out: Floats = hits_left - slope * (alarms_left - alarms.mean())
        return left_out

    def _by_rows(self, weights: Floats) -> Floats:
        return self._at(weights, 1 - self.specificity)

    def _at(self, weights: Floats, rate: float) -> Floats:
        running = self._negatives.running(weights)
        passed = running.take(self._outranked[1], axis=1) <= (rate + 1e-12) * running[:, -1:]
        own = weights.take(self._positives.groups, axis=1)
        return divide((own * passed).sum(axis=1), own.sum(axis=1) * (running[:, -1] > 0))


def _places(ordered: Floats, keys: Floats) -> tuple[Codes, Codes]:
    return np.searchsorted(ordered, keys, "left"), np.searchsorted(ordered, keys, "right")
