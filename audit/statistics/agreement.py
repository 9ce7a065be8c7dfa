"""Agreement between a device and a reference, after Bland and Altman (1986, 2007)."""

import math
from typing import Annotated, Literal

import numpy as np
from scipy import special

from audit.arrays import Codes, Floats
from audit.statistics.intervals import Z, t_quantile
from audit.values import Interval, ItemLevel, Value

LIMIT = 1.96
MAX_POINTS = 2000


class Trend(Value):
    """The difference regressed on the mean of the two readings: proportional bias."""

    slope: float
    intercept: float
    interval: Interval
    p_value: float


class Agreement(Value):
    """Differences are the device less the reference, in the units of the readings."""

    n: int
    """Complete pairs."""
    incomplete: int = 0
    """Rows that lack one of the readings."""
    subjects: int
    bias: float
    bias_interval: Interval
    sd: float
    """Of one difference. Where subjects repeat, it joins the spread within and between them."""
    lower_limit: float
    lower_limit_interval: Interval
    upper_limit: float
    upper_limit_interval: Interval
    proportional_bias: Trend | None
    tolerable_error: float | None = None
    verdict: Literal["acceptable", "not_acceptable", "inconclusive"] | None = None
    """Whether both limits lie within the tolerable error, allowing for their intervals."""
    points: Annotated[tuple[tuple[float, float], ...], ItemLevel] = ()
    """The mean and the difference of each pair, evenly thinned to 2,000."""


def agreement(
    device: Floats, reference: Floats, subjects: Codes, tolerable_error: float | None = None
) -> Agreement | None:
    """NaN marks an absent reading. None unless two subjects have a complete pair."""
    complete = ~np.isnan(device + reference)
    gaps, means = (device - reference)[complete], (device + reference)[complete] / 2
    _, subjects, sizes = np.unique(subjects[complete], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    bias = float(gaps.mean())
    bias_variance, parts = _components(gaps, subjects, sizes)
    variance = sum(part for part, _ in parts)
    # Limits for the variance, then for bias ± 1.96 SD, by recovering each part's (Zou, 2013).
    down = math.hypot(*(v * (1 - df / special.chdtri(df, 0.025)) for v, df in parts))
    up = math.hypot(*(v * (df / special.chdtri(df, 0.975) - 1) for v, df in parts))
    sd, shift = math.sqrt(variance), Z * math.sqrt(bias_variance)
    inward = math.hypot(shift, LIMIT * (sd - math.sqrt(max(variance - down, 0))))
    outward = math.hypot(shift, LIMIT * (math.sqrt(variance + up) - sd))
    lower, upper = bias - LIMIT * sd, bias + LIMIT * sd
    half = t_quantile(len(sizes) - 1) * math.sqrt(bias_variance)
    shown = np.linspace(0, len(gaps) - 1, min(len(gaps), MAX_POINTS)).astype(int)
    result = Agreement(
        n=len(gaps),
        incomplete=int((~complete).sum()),
        subjects=len(sizes),
        bias=bias,
        bias_interval=(bias - half, bias + half),
        sd=sd,
        lower_limit=lower,
        lower_limit_interval=(lower - outward, lower + inward),
        upper_limit=upper,
        upper_limit_interval=(upper - inward, upper + outward),
        proportional_bias=_trend(means, gaps, subjects),
        tolerable_error=tolerable_error,
        points=tuple(zip(means[shown].tolist(), gaps[shown].tolist(), strict=True)),
    )
    if tolerable_error is None:
        return result
    farthest = max(-lower, upper)
    verdict = "not_acceptable" if farthest - inward > tolerable_error else "inconclusive"
    if farthest + outward <= tolerable_error:
        verdict = "acceptable"
    return result.model_copy(update={"verdict": verdict})


def _components(
    gaps: Floats, subjects: Codes, sizes: Codes
) -> tuple[float, list[tuple[float, int]]]:
    """The variance of the bias, and that of one difference as mean squares with their freedom."""
    n, count = len(gaps), len(sizes)
    if n == count:
        return float(gaps.var(ddof=1)) / n, [(float(gaps.var(ddof=1)), n - 1)]
    means = np.bincount(subjects, gaps) / sizes
    within = float(((gaps - means[subjects]) ** 2).sum()) / (n - count)
    # Subjects cannot differ by less than nothing.
    between = max(within, float(sizes @ (means - gaps.mean()) ** 2) / (count - 1))
    squares = float(sizes @ sizes)
    typical = (n**2 - squares) / ((count - 1) * n)
    bias_variance = within / n + (between - within) / typical * squares / n**2
    return bias_variance, [(between / typical, count - 1), (within * (1 - 1 / typical), n - count)]


def _trend(means: Floats, gaps: Floats, subjects: Codes) -> Trend | None:
    """Least squares. Where subjects repeat, the error comes from leaving each out in turn."""
    count = int(subjects.max()) + 1
    x, y = means - means.mean(), gaps - gaps.mean()
    if count < 3 or not np.ptp(means) or np.ptp(gaps) <= 1e-12 * np.abs(means).max():
        return None
    slope = float(x @ y / (x @ x))
    if count == len(x):
        freedom = count - 2
        error = math.sqrt(((y - slope * x) ** 2).sum() / freedom / (x @ x))
    else:
        terms = (np.ones(len(x)), x, y, x * x, x * y)
        n, sx, sy, sxx, sxy = (term.sum() - np.bincount(subjects, term) for term in terms)
        if (sxx - sx**2 / n <= 0).any():
            return None
        freedom = count - 1
        error = math.sqrt(freedom * np.var((sxy - sx * sy / n) / (sxx - sx**2 / n)))
    half = t_quantile(freedom) * error
    return Trend(
        slope=slope,
        intercept=gaps.mean() - slope * means.mean(),
        interval=(slope - half, slope + half),
        p_value=2 * special.stdtr(freedom, -abs(slope) / error) if error else 0,
    )
