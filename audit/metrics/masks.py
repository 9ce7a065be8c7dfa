"""Metrics of a segmentation. A case scores the mean of its classes."""

from functools import partial

import numpy as np

from audit.cells import Texts
from audit.masks.cases import Measure, Pair, measure_cases, surfaces, volumes
from audit.masks.mask import EMPTY
from audit.metrics.definition import NOT_NEGATIVE, UNIT, Metric
from audit.metrics.grading import Graded
from audit.metrics.labels import Labels
from audit.statistics.ratios import mean_of


def _dice(pair: Pair) -> float:
    shared, total = volumes(pair)
    return 2 * shared / total


def _iou(pair: Pair) -> float:
    shared, total = volumes(pair)
    return shared / (total - shared)


MEASURES = {
    "dice": Measure(_dice),
    "iou": Measure(_iou),
    "hd95": Measure(lambda pair: surfaces(pair)[0], is_distance=True, on_surface=True),
    "surface_dice": Measure(lambda pair: surfaces(pair)[1], on_surface=True),
}


def _grade(measure: Measure, labels: Labels, answers: Texts, _: Texts | None) -> Graded:
    cases = measure_cases(measure, labels.rule, labels.texts, answers)
    return Graded(np.zeros(len(answers)), cases.scores, cases.failed)


def _metric(name: str, title: str) -> Metric:
    distance = MEASURES[name].is_distance
    worst = "takes the largest distance" if distance else "scores 0"
    return Metric(
        name=name,
        title=title,
        higher_is_better=not distance,
        range=NOT_NEGATIVE if distance else UNIT,
        reads="mask",
        if_missing=f"{worst} for every class, unless `masks.if_missing` makes it an empty mask",
        grade=partial(_grade, MEASURES[name]),
        statistic=lambda _, scores, groups: mean_of(scores, groups),
        # An empty mask's distance is only the penalty, beside which any model looks perfect.
        constants=lambda *_: [] if distance else [EMPTY],
        item_mean=True,
        interval_scale="log" if distance else "linear",
        heavy_tailed=distance,
        needs=("nibabel", "images"),
    )


METRICS = (
    _metric("dice", "Dice"),
    _metric("iou", "IoU"),
    _metric("hd95", "HD95"),
    _metric("surface_dice", "surface Dice"),
)
