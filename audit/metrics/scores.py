"""The mean of scores that something else gave: a benchmark's own scorer, or an evaluation log."""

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


MEAN_SCORE = Metric(
    name="mean_score",
    title="mean score",
    higher_is_better=True,
    range=ANY,
    reads="score",
    if_missing="scores 0, or the lowest score given if less",
    grade=lambda _, answers, __: grade_scores(numbers(answers)),
    statistic=lambda _, scores, groups: mean_of(scores, groups),
    constants=lambda *_: [],
    item_mean=True,
)

METRICS = (MEAN_SCORE,)
