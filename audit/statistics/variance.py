"""The variance of a mean over seeds, by the method of Obuchowski and Rockette (1995).

Seeds play the part of readers. Covariances come from a leave-one-group-out jackknife.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from audit.arrays import Floats
from audit.metrics.scored import Scored
from audit.statistics.ratios import Ratios


@dataclass(frozen=True)
class Variance:
    seeds: tuple[tuple[float, int], ...]
    """For each model with several runs: the variance that they add, and its degrees of freedom."""
    data: float
    """What more seeds cannot remove."""
    groups: int

    @property
    def total(self) -> float:
        return self.data + sum(part for part, _ in self.seeds)

    def times(self, factor: float) -> "Variance":
        """With the data's part raised, as folds that share training rows call for."""
        return replace(self, data=factor * self.data)

    @property
    def freedom(self) -> float:
        """Satterthwaite's degrees of freedom."""
        if not self.total:
            return self.groups - 1
        parts = (*self.seeds, (self.data, self.groups - 1))
        return 1 / sum((part / self.total) ** 2 / freedom for part, freedom in parts)


def counted_groups(run: Scored) -> int:
    """The groups that bear on the value: for sensitivity, only those with a positive."""
    terms = run.statistic
    return int(np.count_nonzero(terms.sizes)) if isinstance(terms, Ratios) else run.n_groups


def readers(runs: Sequence[Scored]) -> Sequence[Scored]:
    """Runs that all came out the same, in every group, are one run."""
    first = runs[0]
    same = all(
        run.value == first.value
        and np.array_equal(run.jackknife(), first.jackknife(), equal_nan=True)
        for run in runs[1:]
    )
    return runs[:1] if same else runs


def variance(runs: Sequence[Scored], others: Sequence[Scored] = ()) -> Variance | None:
    """Of the runs' mean, or of its difference from that of others on the same data."""
    groups = counted_groups(runs[0])
    sides = [_deviations(side) for side in (runs, others) if side]
    if groups < 2 or any(np.isnan(side).any() for side in sides):
        return None
    data = sum(map(_shared, sides))
    if others:
        data -= 2 * float(sides[0].mean(axis=0) @ sides[1].mean(axis=0))
    seeds = tuple(
        (float(np.var([run.value for run in side], ddof=1)) / len(side), len(side) - 1)
        for side in (runs, others)
        if len(side) > 1
    )
    # What is left of two equal sums, or of a constant's jackknife, is rounding error.
    noise = 1e-12 * sum(float((side**2).sum()) for side in sides) + (1e-12 * runs[0].value) ** 2
    found = Variance(seeds, data if data > noise else 0.0, groups)
    return found.times(max(run.inflation for run in (*runs, *others))) if others else found


def _deviations(runs: Sequence[Scored]) -> Floats:
    """Scaled so that the product of two rows is the covariance of those runs."""
    left_out = np.array([run.jackknife() for run in runs])
    if isinstance(terms := runs[0].statistic, Ratios) and terms.sizes.any():
        left_out = left_out[:, terms.sizes > 0]
    groups = left_out.shape[1]
    centred: Floats = left_out - left_out.mean(axis=1, keepdims=True)
    return centred * math.sqrt((groups - 1) / groups)


def _shared(deviations: Floats) -> float:
    """The mean covariance between runs, or the variance of a single one."""
    covariances, count = deviations @ deviations.T, len(deviations)
    if count == 1:
        return float(covariances[0, 0])
    return max(0.0, float(covariances.sum() - covariances.trace()) / (count * (count - 1)))
