"""Stopping rules that stay valid however often a rollout is looked at."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from audit.arrays import Codes, Floats
from audit.field.result import Decision, Watched
from audit.values import Interval

# The mixture weighs as this many cases. It affects only how soon a decision comes.
_PRIOR_CASES = 20


def log_evidence(events: Floats | float, n: Floats | float, rate: float, limit: float) -> Floats:
    """The log of a beta-binomial mixture's likelihood ratio against `rate` (Robbins, 1970).

    At the true rate, the ratio ever exceeds 1/α with probability at most α.
    """
    a, b = _PRIOR_CASES * limit + 0.5, _PRIOR_CASES * (1 - limit) + 0.5
    mixture = special.betaln(a + events, b + n - events) - special.betaln(a, b)
    ratio: Floats = mixture - special.xlogy(events, rate) - special.xlog1py(n - events, -rate)
    return ratio


def confidence_sequence(events: float, n: float, limit: float, alpha: float) -> Interval:
    """The rates that the cases so far do not rule out."""
    from scipy.optimize import brentq

    def excess(rate: float) -> float:
        return float(log_evidence(events, n, rate, limit)) + math.log(alpha)

    if not n:
        return 0, 1
    low, high = (
        brentq(excess, edge, events / n) if excess(edge) > 0 else round(edge)
        for edge in (1e-12, 1 - 1e-12)
    )
    return float(low), float(high)


def watch(event: str, happened: Floats, subjects: Codes, limit: float, alpha: float) -> Watched:
    """Judge one rule. `happened` is 1, 0 or NaN for each case, and each subject counts once."""
    _, subjects, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    fewest, most = (
        float((np.bincount(subjects, np.nan_to_num(happened, nan=unknown)) / sizes).sum())
        for unknown in (0, 1)
    )
    low = confidence_sequence(fewest, len(sizes), limit, alpha)[0]
    high = confidence_sequence(most, len(sizes), limit, alpha)[1]
    return Watched(
        event=event,
        at_most=limit,
        count=int(np.nansum(happened)),
        n=len(happened),
        unknown=int(np.isnan(happened).sum()),
        interval=(low, high),
        decision="stop" if low > limit else "widen" if high <= limit else "hold",
    )


def strictest(decisions: Sequence[Decision]) -> Decision:
    return min(decisions, key=("stop", "hold", "widen").index)
