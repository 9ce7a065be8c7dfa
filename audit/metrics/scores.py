"""The mean of scores that something else gave: a benchmark's own scorer, or an evaluation log."""

from functools import partial

import numpy as np

from audit.arrays import Floats
from audit.cells import LARGEST, numbers
from audit.metrics.definition import ANY, Metric
from audit.metrics.grading import Graded
from audit.statistics.ratios import mean_of


def grade_scores(scores: Floats) -> Graded:
    failed = ~(np.abs(scores) <= LARGEST)
    worst = scores[~failed].min(initial=0)
    return Graded(np.zeros(len(scores)), np.where(failed, worst, scores), failed)


def grade_errors(errors: Floats, at_least: Floats | float = 1) -> Graded:
    """`at_least` keeps a submission from gaining by answering only what it gets right."""
    failed = ~(np.abs(errors) <= LARGEST)
    worst = np.maximum(errors[~failed].max(initial=0), at_least)
    return Graded(np.zeros(len(errors)), np.where(failed, worst, errors), failed)


_metric = partial(
    Metric,
    range=ANY,
    reads="score",
    statistic=lambda _, scores, groups: mean_of(scores, groups),
    constants=lambda *_: [],
    item_mean=True,
)

MEAN_SCORE = _metric(
    name="mean_score",
    title="mean score",
    higher_is_better=True,
    if_missing="scores 0, or the lowest score given if less",
    grade=lambda _, answers, __: grade_scores(numbers(answers)),
)
MEAN_ERROR = _metric(
    name="mean_error",
    title="mean error",
    higher_is_better=False,
    if_missing="takes the largest error made, and no less than a wholly wrong answer would",
    grade=lambda _, answers, __: grade_errors(numbers(answers)),
)

METRICS = (MEAN_SCORE, MEAN_ERROR)
