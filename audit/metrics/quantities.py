"""Metrics of a measured quantity."""

from collections.abc import Callable
from functools import partial

import numpy as np

from audit.arrays import Codes, Floats
from audit.cells import Texts, numbers
from audit.metrics.definition import NOT_NEGATIVE, Metric
from audit.metrics.grading import Graded
from audit.metrics.labels import Labels
from audit.statistics.ratios import mean_of


def _grade(labels: Labels, answers: Texts, _: Texts | None) -> Graded:
    truth, given = labels.quantities, numbers(answers)
    failed = np.isnan(given)
    far = np.maximum(truth - truth.min(), truth.max() - truth)
    if not far.any():
        far = np.maximum(np.abs(truth), 1)
    worst = np.maximum(far, np.abs(given - truth)[~failed].max(initial=0))
    return Graded(truth, np.where(failed, truth + worst, given), failed)


def _centre(centre: Callable[[Floats], object], labels: Labels, groups: Codes | None) -> list[str]:
    values = labels.quantities
    pooled = values if groups is None else np.bincount(groups, values) / np.bincount(groups)
    return [str(centre(pooled))]


_metric = partial(
    Metric,
    higher_is_better=False,
    range=NOT_NEGATIVE,
    reads="quantity",
    if_missing="takes the distance to the far end of the labels' range, "
    "or the largest error made if more",
    grade=_grade,
    interval_scale="log",
)

METRICS = (
    _metric(
        name="rmse",
        title="RMSE",
        statistic=lambda truth, answer, groups: mean_of((answer - truth) ** 2, groups, power=0.5),
        constants=partial(_centre, np.mean),
        heavy_tailed=True,
    ),
    _metric(
        name="mae",
        title="MAE",
        statistic=lambda truth, answer, groups: mean_of(np.abs(answer - truth), groups),
        constants=partial(_centre, np.median),
        item_mean=True,
    ),
)
