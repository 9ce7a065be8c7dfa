"""Intervals for a score, and for the difference between two, over seeds and groups."""

import math
from collections.abc import Sequence
from statistics import fmean

from scipy import special

from audit.metrics.scored import Scored
from audit.statistics.confusion import Precision
from audit.statistics.ratios import Ratios
from audit.statistics.variance import Variance, counted_groups, readers, variance
from audit.values import Interval, Value

Z = float(special.ndtri(0.975))
# With fewer successes or failures than this, a score's distribution is too skewed for ±t·SE.
_SYMMETRIC = 30


class Estimate(Value):
    value: float | None
    """The mean over runs. None where the metric has no value, such as AUROC on one class."""
    interval: Interval | None = None
    standard_error: float | None = None


class Difference(Value):
    difference: float | None
    """The first less the second, whichever way the metric runs."""
    interval: Interval | None = None
    p_value: float | None = None
    """Two-sided, against no difference."""
    standard_error: float | None = None


def t_quantile(freedom: float) -> float:
    return float(special.stdtrit(freedom, 0.975))


def binomial_interval(share: float, n: float) -> Interval:
    """Clopper and Pearson's interval, for any effective size."""
    hits, misses = share * n, (1 - share) * n
    low = special.betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0
    high = special.betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1
    return float(low), float(high)


def estimate(runs: Sequence[Scored]) -> Estimate:
    """The mean score of runs on one data set, with the uncertainty of both seeds and data."""
    if not all(run.defined for run in runs):
        return Estimate(value=None)
    runs = readers(runs)
    run, value, spread = runs[0], _mean(runs), variance(runs)
    spread = spread and spread.times(_widening(run))
    if len(runs) == 1 and run.successes is not None:
        return _proportion(run, spread)
    if spread is None:
        return Estimate(value=value)
    error = math.sqrt(spread.total)
    freedom = max(spread.freedom / 2, 1) if run.definition.heavy_tailed else spread.freedom
    half = t_quantile(freedom) * error
    bounded = all(run.unit_range for run in runs)
    interval: Interval | None = (value - half, value + half)
    if bounded and not (error and 0 < value < 1):
        interval = binomial_interval(value, run.statistic.support)
    elif run.definition.interval_scale == "fisher":
        interval = _correlation_interval(value, half, run.statistic.support)
    elif not error:
        interval = None
    elif run.definition.interval_scale == "logit":
        centre, half = special.logit(value), half / (value * (1 - value))
        interval = special.expit(centre - half), special.expit(centre + half)
    elif run.definition.interval_scale == "log":
        factor = math.exp(min(half / value, 30))
        interval = value / factor, value * factor
    elif bounded:
        size = value * (1 - value) * (Z / half) ** 2
        if size * min(value, 1 - value) < _SYMMETRIC:
            interval = binomial_interval(value, size)
    if bounded and interval:
        ranked = not isinstance(run.statistic, Ratios)
        interval = _with_one_more(
            value, interval, run.statistic.support if ranked else spread.groups
        )
    return Estimate(value=value, interval=interval, standard_error=error)


def difference(
    a_runs: Sequence[Scored], b_runs: Sequence[Scored], paired: bool = True
) -> Difference:
    """A less B. Paired runs answered the same items; others answered independent samples."""
    if not all(run.defined for run in (*a_runs, *b_runs)):
        return Difference(difference=None)
    a, b = readers(a_runs), readers(b_runs)
    gap = _mean(a) - _mean(b)
    if not paired:
        return _independent(estimate(a), estimate(b), gap)
    if b[0].constant and b[0].definition.known_chance:
        line = Estimate(value=b[0].value, interval=(b[0].value, b[0].value), standard_error=0)
        return _independent(estimate(a), line, gap)
    spread = variance(a, b)
    if spread is None:
        return Difference(difference=gap)
    binary = all(run.successes is not None for run in (*a, *b))
    if binary and len(a) == len(b) == a[0].inflation == 1 and spread.groups == _trials(a[0]):
        return _discordant(a[0], b[0], math.sqrt(spread.total))
    bounded = all(run.unit_range for run in (*a, *b))
    if not spread.total:
        if not bounded:
            return Difference(difference=gap, p_value=None if gap else 1, standard_error=0)
        # No group showed another gap, but a share of the groups that were not sampled may.
        unseen = binomial_interval(0, min(a[0].statistic.support, b[0].statistic.support))[1]
        return _around(gap, unseen * (1 + gap), unseen * (1 - gap), 0)
    # One more disagreement each way keeps a handful of them from looking decisive.
    padding = 2 / _trials(a[0]) ** 2 if binary else 0
    for terms in (a[0].statistic, b[0].statistic):
        # The answers decide how many items count, so a predictive value may rest on a handful.
        padding += 1 / (terms.answer.sum() + 1) ** 2 if isinstance(terms, Precision) else 0
    padded = math.sqrt(spread.total + padding)
    half, limit = t_quantile(spread.freedom) * padded, 1 if bounded else math.inf
    return Difference(
        difference=gap,
        interval=(max(gap - half, -limit), min(gap + half, limit)),
        p_value=2 * special.stdtr(spread.freedom, -abs(gap) / padded),
        standard_error=math.sqrt(spread.total),
    )


def _mean(runs: Sequence[Scored]) -> float:
    return fmean(run.value for run in runs)


def _widening(run: Scored) -> float:
    """Folds that share training rows matter less to one score than to a difference of two.

    The root of a comparison's factor was chosen by simulation: see perf/coverage_folds.py.
    """
    return math.sqrt(run.inflation)


def _trials(run: Scored) -> float:
    return float(run.statistic.sizes.sum()) if isinstance(run.statistic, Ratios) else run.n


def _proportion(run: Scored, spread: Variance | None) -> Estimate:
    """A binomial interval on the effective size (Korn and Graubard, 1998)."""
    size, unit = _trials(run), run.value * (1 - run.value)
    if counted_groups(run) == size:
        size /= _widening(run)
        return Estimate(
            value=run.value,
            interval=binomial_interval(run.value, size),
            standard_error=math.sqrt(unit / size),
        )
    if spread is None:
        return Estimate(value=run.value)
    if not unit:
        # All right or all wrong says nothing of how alike a group's rows are: assume the worst.
        interval = binomial_interval(run.value, run.statistic.support)
        return Estimate(value=run.value, interval=interval, standard_error=0)
    error = math.sqrt(max(spread.total, unit / size))
    size = unit * (Z / (t_quantile(spread.freedom) * error)) ** 2
    interval = _with_one_more(run.value, binomial_interval(run.value, size), spread.groups)
    return Estimate(value=run.value, interval=interval, standard_error=error)


def _correlation_interval(value: float, half: float, support: float) -> Interval:
    """On Fisher's scale. With no spread to go by, as a share of the rarest class's groups."""
    if half and abs(value) < 1:
        centre, half = math.atanh(value), half / (1 - value**2)
        return math.tanh(centre - half), math.tanh(centre + half)
    low, high = binomial_interval((value + 1) / 2, support)
    return 2 * low - 1, 2 * high - 1


def _with_one_more(value: float, interval: Interval, groups: float) -> Interval:
    """Near 0 or 1, a sample can miss the rare hard subject. Allow for one, half of it wrong."""
    (low, high), one = interval, (2 * value - 1) ** 4 / (2 * groups)
    if value > 0.5:
        return max(value - math.hypot(value - low, one), 0), high
    return low, min(value + math.hypot(high - value, one), 1)


def _discordant(a: Scored, b: Scored, error: float) -> Difference:
    assert a.successes is not None and b.successes is not None
    wins, losses = int((a.successes > b.successes).sum()), int((a.successes < b.successes).sum())
    interval, p_value = sign_test(wins, losses, _trials(a))
    gap = a.value - b.value
    interval = min(interval[0], gap), max(interval[1], gap)
    return Difference(difference=gap, interval=interval, p_value=p_value, standard_error=error)


def sign_test(wins: int, losses: int, trials: float) -> tuple[Interval, float]:
    """The interval of Bonett and Price (2012), and the exact test's p-value."""
    p_value = min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)))
    n, gap = trials + 2, (wins - losses) / trials
    centre = (wins - losses) / n
    half = Z * math.sqrt(((wins + losses + 2) / n - centre**2) / n)
    # The interval never excludes zero unless the exact test does.
    inside = (centre - half, centre + half, gap, gap if p_value < 0.05 else 0)
    return (max(min(inside), -1), min(max(inside), 1)), p_value


def _independent(a: Estimate, b: Estimate, gap: float) -> Difference:
    """Each limit from the matching limits of the two sides (Zou and Donner, 2008)."""
    if a.value is None or b.value is None or a.interval is None or b.interval is None:
        return Difference(difference=gap)
    below = math.hypot(a.value - a.interval[0], b.interval[1] - b.value)
    above = math.hypot(a.interval[1] - a.value, b.value - b.interval[0])
    return _around(gap, below, above, math.hypot(a.standard_error or 0, b.standard_error or 0))


def _around(gap: float, below: float, above: float, error: float) -> Difference:
    """An interval, with the p-value that its arm towards zero implies."""
    arm = below if gap > 0 else above
    return Difference(
        difference=gap,
        interval=(gap - below, gap + above),
        p_value=2 * special.ndtr(-Z * abs(gap) / arm) if gap and arm else 1,
        standard_error=error,
    )
