"""A suite's score is a weighted sum of its tasks' scores, whose items are sampled apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from audit.arrays import Floats
from audit.metrics.catalogue import METRICS
from audit.metrics.scored import Scored
from audit.statistics.intervals import Z
from audit.suite.result import Average
from audit.values import Interval


@dataclass(frozen=True)
class Stratum:
    """What is known of a task before anyone answers it."""

    name: str
    metric: str
    n: int
    unanswered: float
    """The score with no answer to any item."""
    chance: float = 0
    weight: float = 1

    @classmethod
    def of(
        cls, name: str, unanswered: Scored, guess: Scored | None, weight: float = 1
    ) -> "Stratum":
        """`guess` is the best constant answer, which says nothing of chance if it is perfect."""
        stratum = cls(
            name, unanswered.metric, unanswered.n, unanswered.value, unanswered.value, weight
        )
        return (
            replace(stratum, chance=guess.value)
            if guess and guess.value != stratum.perfect
            else stratum
        )

    @property
    def perfect(self) -> float:
        return 1.0 if METRICS[self.metric].higher_is_better else 0.0


@dataclass(frozen=True)
class Weighting:
    shares: Floats
    slopes: Floats
    """What one unit of each task's score adds."""
    offset: float
    higher_is_better: bool

    @classmethod
    def of(cls, average: Average, strata: Sequence[Stratum]) -> "Weighting":
        weights = np.array([one.weight * (one.n if average == "micro" else 1) for one in strata])
        shares = weights / weights.sum()
        if average != "above_chance":
            return cls(shares, shares, 0, METRICS[strata[0].metric].higher_is_better)
        slopes = shares / [one.perfect - one.chance for one in strata]
        return cls(shares, slopes, -float(slopes @ [one.chance for one in strata]), True)

    def total(self, scores: Floats) -> Floats:
        """The last axis is that of the tasks."""
        return np.asarray(scores @ self.slopes + self.offset)

    def interval(
        self, values: Sequence[float], intervals: Sequence[Interval], shared_variance: float = 0
    ) -> Interval:
        """Each limit from the matching limits of the tasks (Zou and Donner, 2008).

        So it keeps each task's allowance for groups, seeds and skew. `shared_variance` is what
        their errors have in common.
        """
        arms = np.sort((np.array(intervals) - np.array(values)[:, None]) * self.slopes[:, None])
        below, above = np.sqrt((arms**2).sum(axis=0) + Z**2 * shared_variance)
        centre = float(self.slopes @ values)
        return centre - below + self.offset, centre + above + self.offset

    def shared_by_seeds(self, per_seed: Floats) -> float:
        """One training run serves every task, so a good seed lifts them all. Rows are seeds."""
        if len(per_seed) < 2:
            return 0
        apart = self.slopes**2 @ per_seed.var(axis=0, ddof=1)
        return max(float(self.total(per_seed).var(ddof=1) - apart), 0) / len(per_seed)


def comparable(average: Average, metrics: Sequence[str]) -> bool:
    """Whether the scores can be averaged in this way: as they are, they must share one scale."""
    scales = {
        (
            metric.higher_is_better,
            None if metric.unit_range or metric.reads == "score" else metric.name,
        )
        for metric in map(METRICS.__getitem__, metrics)
    }
    return average == "above_chance" or len(scales) == 1
