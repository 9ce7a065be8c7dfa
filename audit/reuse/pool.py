"""Candidates that answered the same items."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from audit.arrays import Codes, Floats
from audit.metrics.definition import ANY, NOT_NEGATIVE, UNIT
from audit.metrics.scored import Scored
from audit.reuse.bounds import Measurement
from audit.statistics.summary import Summary, item_table, summarise, table
from audit.values import Interval

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Pool:
    """Their scores, oldest first, and how those would move together on another test set."""

    scores: Floats
    deviations: Floats
    """Candidates by groups: jackknife deviations, whose products sum to the covariance."""
    weighted: Callable[[Rows, Floats], Floats]
    """Given some candidates and rows of group weights: those candidates' scores under each."""
    n: int
    support: int
    """The groups that the score really rests on, such as the positives for sensitivity."""
    binary: bool
    limits: Interval
    """The range of the metric."""
    higher_is_better: bool = True

    @classmethod
    def of_items(
        cls, item_scores: Floats, groups: Codes | None = None, higher_is_better: bool = True
    ) -> "Pool":
        """From a table of candidates by items, whose row means are the scores."""
        n = item_scores.shape[1]
        sums, sizes = item_scores, np.ones(n)
        if groups is not None:
            sums = np.array([np.bincount(groups, row) for row in item_scores])
            sizes = np.bincount(groups).astype(float)
        left_out = (sums.sum(axis=1, keepdims=True) - sums) / np.maximum(n - sizes, 1)
        return cls(
            scores=item_scores.mean(axis=1),
            deviations=_deviations(left_out),
            weighted=lambda rows, weights: weights @ sums[rows].T / (weights @ sizes)[:, None],
            n=n,
            support=len(sizes),
            binary=bool(((item_scores == 0) | (item_scores == 1)).all()),
            limits=UNIT if item_scores.min() >= 0 and item_scores.max() <= 1 else ANY,
            higher_is_better=higher_is_better,
        )

    @classmethod
    def of_runs(cls, candidates: Sequence[Sequence[Scored]]) -> "Pool":
        """From each candidate's runs, for any metric. A candidate is the mean of its runs."""
        return cls.of_summaries(list(map(summarise, candidates)), candidates.__getitem__)

    @classmethod
    def of_summaries(
        cls, summaries: Sequence[Summary], scored: Callable[[int], Sequence[Scored]]
    ) -> "Pool":
        """`scored` gives a candidate's runs, which only contenders need."""
        first = scored(len(summaries) - 1)[0]
        limits = UNIT if all(one.unit_range for one in summaries) else first.definition.range
        if (means := item_table(summaries)) is not None:
            groups = first.groups if first.n_groups < first.n else None
            pool = cls.of_items(means, groups, first.higher_is_better)
            return replace(pool, limits=limits)

        def weighted(rows: Rows, weights: Floats) -> Floats:
            return np.column_stack(
                [np.mean([run.weighted(weights) for run in scored(r)], axis=0) for r in rows]
            )

        left_out = table([one.left_out for one in summaries])
        scores = np.array([one.value for one in summaries])
        return cls(
            scores=scores,
            deviations=_deviations(np.where(np.isnan(left_out), scores[:, None], left_out)),
            weighted=weighted,
            n=first.n,
            support=int(first.statistic.support),
            binary=False,
            limits=limits,
            higher_is_better=first.higher_is_better,
        )

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def n_groups(self) -> int:
        return int(self.deviations.shape[1])

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def merits(self) -> Floats:
        """The scores, signed so that more is better."""
        return self.sign * self.scores

    @cached_property
    def variances(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self.deviations, self.deviations))

    def covariance(self, rows: Rows) -> Floats:
        chosen = self.deviations[rows]
        return chosen @ chosen.T

    def take(self, chosen: Sequence[int]) -> "Pool":
        kept = np.array(chosen, dtype=np.intp)
        return replace(
            self,
            scores=self.scores[kept],
            deviations=self.deviations[kept],
            weighted=lambda rows, weights: self.weighted(kept[rows], weights),
        )

    def measured(self, row: int) -> Measurement:
        """One candidate's precision.

        A winner tends to have a luckily small error too, so it is given at least the pool's.
        """
        value, variance = float(self.scores[row]), float(self.variances[row])
        if self.binary and self.n_groups == self.n:
            return Measurement.proportion(value, self.n, self.higher_is_better)
        size, (low, high), positive = None, self.limits, self.limits == NOT_NEGATIVE
        if math.isfinite(high - low):
            units = (self.scores - low) * (high - self.scores)
            size = float(self.support)
            if units[row] > 0 and variance > 1e-18:
                size = min(units[row] / variance, units.sum() / self.variances.sum())
            if self.binary:
                size = min(size, self.n)
            variance = units[row] / size
        elif positive and self.scores.all():
            variance = max(variance, value**2 * float(np.median(self.variances / self.scores**2)))
        skew = 0.0
        if self.variances[row] > 1e-18:
            skew = float(np.sum(self.deviations[row] ** 3) / self.variances[row] ** 1.5)
        return Measurement(
            value,
            math.sqrt(variance),
            size,
            freedom=max(self.support - 1, 1),
            higher_is_better=self.higher_is_better,
            positive=positive,
            limits=self.limits,
            skew=skew,
        )


def _deviations(left_out: Floats) -> Floats:
    groups = left_out.shape[1]
    centred: Floats = left_out.mean(axis=1, keepdims=True) - left_out
    return centred * math.sqrt((groups - 1) / groups)
