"""One-sided bounds on a score: at a given level, and under any use of earlier answers."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from audit.metrics.definition import ANY, UNIT
from audit.values import Interval

ALPHA = 0.05


@dataclass(frozen=True)
class Measurement:
    """One score, and how precisely the test set measured it."""

    value: float
    error: float
    """Its standard error."""
    size: float | None = None
    """For a score with two limits: the number of coin flips that would be as precise."""
    freedom: float = math.inf
    """The degrees of freedom of an estimated error."""
    higher_is_better: bool = True
    positive: bool = False
    """It is an error size, whose uncertainty is in proportion to it."""
    skew: float = 0
    """Of its sampling distribution. A long tail is usually undersampled, and hides its size."""
    limits: Interval = ANY
    """The metric's range. With a `size`, the score is taken as a share of the way along it."""

    @classmethod
    def proportion(cls, value: float, n: float, higher_is_better: bool = True) -> "Measurement":
        error = math.sqrt(value * (1 - value) / n)
        return cls(value, error, n, higher_is_better=higher_is_better, limits=UNIT)

    def at(self, value: float) -> "Measurement":
        """Another score from the same test set, of which nothing else is known."""
        if self.size is None:
            return replace(self, value=value)
        low, high = self.limits
        value = min(max(value, low), high)
        return replace(
            self, value=value, error=math.sqrt((value - low) * (high - value) / self.size)
        )

    @property
    def share(self) -> float:
        low, high = self.limits
        return (self.value - low) / (high - low)

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def interval(self) -> Interval:
        return self._limit(ALPHA / 2, -1), self._limit(ALPHA / 2, 1)

    def bound(self, level: float) -> float:
        """The true score is worse than this with a probability of at most `level`."""
        return self._limit(level, -self.sign)

    def worsened(self, errors: float) -> float:
        """The true score that this one would beat by so many of that score's standard errors."""
        side = -self.sign
        if self.size:
            # Wilson's limit. The observed error would leave a perfect score where it is.
            pull = errors**2 / self.size
            reach = math.sqrt(pull * self.share * (1 - self.share) + pull**2 / 4)
            return self._score((self.share + pull / 2 + side * reach) / (1 + pull))
        return self._moved(side * errors)

    def _limit(self, level: float, side: int) -> float:
        z = -float(special.ndtri(level))
        t = z if math.isinf(self.freedom) else -float(special.stdtrit(self.freedom, level))
        # Johnson's correction (1978), only ever outwards.
        t += max(side * self.skew, 0) * (2 * z**2 + 1) / 6
        if self.size:
            size = self.size * (z / t) ** 2
            if side < 0:
                return self._score(clopper_pearson(self.share * size, size, level))
            return self._score(1 - clopper_pearson((1 - self.share) * size, size, level))
        return self._moved(side * t)

    def _moved(self, errors: float) -> float:
        if self.positive and self.value > 0:
            return self.value * math.exp(min(max(float(errors * self.error) / self.value, -30), 30))
        return min(max(self.value + errors * self.error, self.limits[0]), self.limits[1])

    def _score(self, share: float) -> float:
        low, high = self.limits
        return low + (high - low) * min(max(share, 0), 1)


def clopper_pearson(hits: float, n: float, level: float) -> float:
    """The exact lower bound on a proportion.

    >>> round(clopper_pearson(170, 200, 0.05), 6)
    0.802089
    """
    # Below this the bound is 0 to any precision, and SciPy's inverse is not reliable.
    return float(special.betaincinv(hits, n - hits + 1, level)) if hits > 1e-6 else 0.0


def expected_maximum(count: float) -> float:
    """The mean of the largest of `count` independent standard normals. It need not be whole."""
    x, step = np.linspace(-10, 12, 4401, retstep=True)
    log_density = math.log(count) + (count - 1) * special.log_ndtr(x) - x**2 / 2
    return max(float(x @ np.exp(log_density)) * step / math.sqrt(2 * math.pi), 0) * (count > 1)


def spending(look: int) -> int:
    """Look t gets α/(t(t+1)). These sum to α, so the looking may stop at any time."""
    return look * (look + 1)


def figure_length(outcomes: int | None, digits: int | None = None) -> float:
    """The nats in one figure. With no count of its outcomes, it may be any float."""
    exact = 64 * math.log(2) if outcomes is None else math.log(outcomes)
    return exact if digits is None else min(exact, math.log(10 ** min(digits, 20) + 1))


def ladder_length(answers: int, steps: int, per_step: float) -> float:
    """The nats that describe a Ladder's answers: how many moved, which, and to what."""
    which = math.lgamma(answers + 1) - math.lgamma(steps + 1) - math.lgamma(answers - steps + 1)
    return math.log(spending(steps + 1)) + which + steps * per_step


def worst_case(score: float, n: int, length: float, higher_is_better: bool = True) -> float:
    """Bound a mean of n scores from 0 to 1, for a candidate that `length` nats describe.

    An analyst's next candidate is a function of the answers so far. Chernoff's bound, summed over
    every transcript of answers, so holds for any analyst.
    """
    if not higher_is_better:
        return 1 - worst_case(1 - score, n, length)
    allowed = (length - math.log(ALPHA)) / n
    low, high = 0.0, score
    for _ in range(50):
        middle = (low + high) / 2
        divergence = special.rel_entr(score, middle) + special.rel_entr(1 - score, 1 - middle)
        low, high = (middle, high) if divergence > allowed else (low, middle)
    return low
