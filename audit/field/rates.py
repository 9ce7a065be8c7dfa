"""Rates and durations over a log's cases."""

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.field.result import Duration, Rate
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score
from audit.statistics.intervals import estimate


def rate(events: Floats | Mask, subjects: Codes) -> Rate | None:
    """The share of 1s among the cases that are not NaN, with an interval over subjects."""
    known = ~np.isnan(events)
    if not known.any():
        return None
    count, n = int(events[known].sum()), int(known.sum())
    scores = Predictions((None,) * n, item_scores=tuple(events[known].astype(float).tolist()))
    run = score(Rule("mean_score"), ("",) * n, scores, list(map(str, subjects[known].tolist())))
    return Rate(count=count, n=n, value=count / n, interval=estimate([run]).interval)


def duration(times: Floats) -> Duration | None:
    times = times[~np.isnan(times)]
    if not len(times):
        return None
    median, p95 = np.quantile(times, [0.5, 0.95])
    return Duration(n=len(times), median=median, p95=p95, longest=times.max())
