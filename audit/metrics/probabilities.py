"""Metrics of a probability, or any score, for the positive class."""

from functools import partial

import numpy as np

from audit.arrays import Codes, Floats
from audit.cells import Texts, numbers
from audit.metrics.definition import NOT_NEGATIVE, UNIT, Measure, Metric
from audit.metrics.grading import Graded
from audit.metrics.labels import NO_CLASS, Labels
from audit.metrics.parts import joined, part
from audit.metrics.rule import SPECIFICITY, Rule
from audit.statistics.ranking import Auprc, Auroc, SensitivityAt
from audit.statistics.ratios import mean_of

# scikit-learn's floor, so that a certain and wrong answer costs 36.04 and not infinity.
_LEAST = float(np.finfo(float).eps)


def grade_ranks(labels: Labels, answers: Texts, probabilities: Texts | None) -> Graded:
    given, truth = _read(labels, answers, probabilities), labels.is_positive.astype(float)
    failed = np.isnan(given)
    return Graded(truth, np.where(failed, np.where(truth, -np.inf, np.inf), given), failed)


def grade_probabilities(labels: Labels, answers: Texts, probabilities: Texts | None) -> Graded:
    given, truth = _read(labels, answers, probabilities), labels.is_positive.astype(float)
    failed = ~((given >= 0) & (given <= 1))
    return Graded(truth, np.where(failed, 1 - truth, given), failed)


def _grade_likelihoods(labels: Labels, answers: Texts, probabilities: Texts | None) -> Graded:
    """Each answer becomes the probability that it gave to the true class."""
    rule = labels.rule
    if not rule.per_class:
        graded = grade_probabilities(labels, answers, probabilities)
        given = np.where(graded.truth, graded.answer, 1 - graded.answer)
        return Graded(graded.truth, given, graded.failed)
    columns = (class_probabilities(rule, name, answers, probabilities) for name in labels.classes)
    table = np.column_stack([numbers(column) for column in columns])
    optional = np.isnan(table) & ~np.isin(labels.classes, rule.per_class)
    table[optional] = 0
    failed = np.asarray(~((table >= 0) & (table <= 1)).all(axis=1))
    # Without this, answering 1 for every class would be perfect.
    given = table[np.arange(len(table)), labels.codes] / np.maximum(table.sum(axis=1), 1)
    return Graded(labels.codes.astype(float), np.where(failed, 0, given), failed)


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
    if labels.rule.per_class:
        shares = np.bincount(labels.codes, weights, len(labels.classes))
        named = zip(labels.classes, map(str, shares / shares.sum()), strict=True)
        return [joined(dict(named)) or ""]
    return [str(np.average(labels.is_positive, weights=weights))]


def _at_specificity(rule: Rule) -> tuple[str, Measure]:
    title = f"sensitivity at {100 * rule.specificity:g}% specificity"
    return title, partial(SensitivityAt.of, specificity=rule.specificity)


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
    _ranking(
        name="sensitivity_at_specificity",
        title="sensitivity at a fixed specificity",
        statistic=partial(SensitivityAt.of, specificity=SPECIFICITY),
        tuned=_at_specificity,
    ),
    _metric(
        name="log_loss",
        title="log loss",
        higher_is_better=False,
        range=NOT_NEGATIVE,
        if_missing="takes the largest loss, 36.04, as a certain and wrong answer does",
        grade=_grade_likelihoods,
        statistic=lambda _, given, groups: mean_of(-np.log(given.clip(_LEAST, 1 - _LEAST)), groups),
        item_mean=True,
        interval_scale="log",
        heavy_tailed=True,
        multiclass="joint",
    ),
    _metric(
        name="brier",
        title="Brier score",
        higher_is_better=False,
        if_missing="takes the largest error, 1",
        grade=grade_probabilities,
        statistic=lambda truth, answer, groups: mean_of((answer - truth) ** 2, groups),
        item_mean=True,
    ),
)
