"""Metrics of agreement beyond chance.

Chance depends on how often each class is answered, so wrong answers differ in what they cost.
An unusable answer counts as the one that costs most.
"""

from functools import partial

import numpy as np

from audit.arrays import Codes, Floats
from audit.cells import Texts, numbers
from audit.metrics.classes import class_metric, grade_classes
from audit.metrics.grading import Graded
from audit.metrics.labels import Labels
from audit.metrics.rule import LabelError
from audit.statistics.confusion import Kappa, Matthews, QuadraticKappa, correlation

_ROUNDS = 20
_BATCHES = 64


def _grade_kappa(labels: Labels, answers: Texts, _: Texts | None) -> Graded:
    """The commonest other class raises the agreement that chance would give by the most."""
    graded = grade_classes(labels, answers, None)
    truth = graded.truth.astype(np.intp)
    first, second = np.argsort(-np.bincount(truth, minlength=2), kind="stable")[:2]
    worst = np.where(truth == first, second, first)
    return Graded(graded.truth, np.where(graded.failed, worst, graded.answer), graded.failed)


def _grade_matthews(labels: Labels, answers: Texts, _: Texts | None) -> Graded:
    """No one class is always the worst, so each batch of failures takes its worst in turn."""
    graded = grade_classes(labels, answers, None)
    truth, answer = graded.truth.astype(np.intp), graded.answer.astype(np.intp)
    if (width := max(truth.max(), answer.max()) + 1) <= 2 or not graded.failed.any():
        return graded
    rows = np.flatnonzero(graded.failed)
    batches = np.array_split(rows[np.argsort(truth[rows])], min(len(rows), _BATCHES))
    true, hits = np.bincount(truth, minlength=width) * 1.0, np.sum(truth == answer)
    for batch in batches * 3:
        named = np.bincount(np.delete(answer, batch), minlength=width) * 1.0
        both = true @ named + len(batch) * true
        squares = named @ named + len(batch) * (2 * named + len(batch))
        first, second = np.argsort(correlation(len(truth), hits, both, true @ true, squares))[:2]
        answer[batch] = np.where(truth[batch] == first, second, first)
    return Graded(graded.truth, answer.astype(float), graded.failed)


def _grade_quadratic(labels: Labels, answers: Texts, _: Texts | None) -> Graded:
    """Grades are as far apart as their numbers, whichever of them a subgroup or site has."""
    grades, given = numbers(labels.classes), numbers(answers)
    if isinstance(labels.rule.positive, tuple) or (len(grades) == 2 and labels.closed):
        return _grade_kappa(labels, answers, None)
    if np.isnan(grades).any():
        raise LabelError(
            f"{labels.rule.metric} needs grades that are numbers, to know their order, and one is "
            f"{labels.classes[np.isnan(grades).argmax()][:60]!r}. Number them, as 0, 1, 2."
        )
    low, high, truth = grades.min(), grades.max(), grades[labels.codes]
    between = (given % 1 == 0) & ((low <= given) & (given <= high) | (not labels.closed))
    failed = ~(np.isin(given, grades) | between)
    return Graded(truth, _worst_grades(truth, given, np.flatnonzero(failed), (low, high)), failed)


def _worst_grades(truth: Floats, given: Floats, rows: Codes, ends: tuple[float, float]) -> Floats:
    """Kappa is one less a ratio of two sums, which Dinkelbach's iteration makes greatest."""
    answer, ratio, centre = given.copy(), 0.0, truth.mean()
    for _ in range(_ROUNDS if len(rows) else 0):
        low, high = ((truth[rows] - end) ** 2 - ratio * (centre - end) ** 2 for end in ends)
        answer[rows] = np.where(low > high, *ends)
        expected = truth.var() + np.mean((answer - centre) ** 2)
        before, ratio = ratio, np.mean((truth - answer) ** 2) / (expected or 1)
        if ratio == before:
            break
    return answer


_metric = partial(class_metric, range=(-1.0, 1.0), known_chance=True, interval_scale="fisher")

METRICS = (
    _metric(name="mcc", title="Matthews correlation", statistic=Matthews, grade=_grade_matthews),
    _metric(name="kappa", title="Cohen's kappa", statistic=Kappa, grade=_grade_kappa),
    _metric(
        name="quadratic_kappa",
        title="quadratic weighted kappa",
        statistic=QuadraticKappa,
        grade=_grade_quadratic,
        if_missing="counts as the grade that lowers the score most",
    ),
)
