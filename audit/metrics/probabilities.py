"""Metrics of a probability, or any score, for the positive class."""

from functools import partial

import numpy as np

from audit.arrays import Codes, Floats
from audit.cells import Texts, numbers
from audit.metrics.definition import UNIT, Metric
from audit.metrics.grading import Graded
from audit.metrics.labels import NO_CLASS, Labels
from audit.metrics.parts import part
from audit.metrics.rule import Rule
from audit.statistics.ranking import Auprc, Auroc
from audit.statistics.ratios import mean_of


def grade_ranks(labels: Labels, answers: Texts, probabilities: Texts | None) -> Graded:
    given, truth = _read(labels, answers, probabilities), labels.is_positive.astype(float)
    failed = np.isnan(given)
    return Graded(truth, np.where(failed, np.where(truth, -np.inf, np.inf), given), failed)


def _grade_probabilities(labels: Labels, answers: Texts, probabilities: Texts | None) -> Graded:
    given, truth = _read(labels, answers, probabilities), labels.is_positive.astype(float)
    failed = ~((given >= 0) & (given <= 1))
    return Graded(truth, np.where(failed, 1 - truth, given), failed)


def class_probabilities(
    rule: Rule, name: str, answers: Texts, probabilities: Texts | None
) -> tuple[str | None, ...]:
    """Of one class among several. Where only classes were answered, they are certainties."""
    if probabilities and any(probabilities):
        return part(tuple(probabilities), name)
    known = Labels(rule, rule.per_class)
    codes, own = known.encode(answers).tolist(), int(known.encode([name])[0])
    return tuple(None if code == NO_CLASS else "01"[code == own] for code in codes)


def _read(labels: Labels, answers: Texts, probabilities: Texts | None) -> Floats:
    given = numbers(probabilities or answers)
    # Answers that all name a class are certainties, whatever numbers the classes are called by.
    if not probabilities and len(np.unique(given)) <= len(labels.classes) + 1:
        codes = labels.encode(answers)
        named = codes != NO_CLASS
        if (named | np.isnan(given)).all():
            return np.where(named, labels.are_positive(codes), np.nan)
    return given


def _prevalence(labels: Labels, groups: Codes | None) -> list[str]:
    weights = None if groups is None else 1 / np.bincount(groups)[groups]
    return [str(np.average(labels.is_positive, weights=weights))]


_metric = partial(Metric, range=UNIT, reads="probability", constants=_prevalence)
_ranking = partial(
    _metric,
    higher_is_better=True,
    if_missing="is ranked on the wrong side of every other item",
    grade=grade_ranks,
    multiclass="macro",
)

METRICS = (
    _ranking(
        name="auroc", title="AUROC", statistic=Auroc.of, known_chance=True, interval_scale="logit"
    ),
    _ranking(name="auprc", title="AUPRC", statistic=Auprc.of),
    _metric(
        name="brier",
        title="Brier score",
        higher_is_better=False,
        if_missing="takes the largest error, 1",
        grade=_grade_probabilities,
        statistic=lambda truth, answer, groups: mean_of((answer - truth) ** 2, groups),
        item_mean=True,
    ),
)
