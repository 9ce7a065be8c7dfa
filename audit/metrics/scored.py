"""One set of predictions, scored, in a form that can be resampled by group."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.cells import each_distinct, extract, numbers
from audit.metrics import grading
from audit.metrics.catalogue import METRICS
from audit.metrics.labels import read_labels
from audit.metrics.predictions import Predictions
from audit.metrics.rule import MetricName, Rule
from audit.statistics.ranking import Auprc, Auroc
from audit.statistics.ratios import Ratios


@dataclass(frozen=True, eq=False)
class Scored:
    metric: MetricName
    value: float
    """NaN where the metric has no value, such as AUROC on one class. See `defined`."""
    n: int
    """The items scored: rows, or groups where their rows are pooled."""
    missing: int
    """Those of them with no usable answer."""
    item_scores: Floats | None
    """One score a row, where the value is their mean."""
    statistic: Ratios | Auroc | Auprc
    constant: bool = False
    """It stands for a constant prediction."""

    @property
    def defined(self) -> bool:
        return not math.isnan(self.value)

    @property
    def higher_is_better(self) -> bool:
        return METRICS[self.metric].higher_is_better

    @property
    def n_groups(self) -> int:
        """With no groups, each item is its own."""
        return self.statistic.n_groups

    @property
    def groups(self) -> Codes:
        """Each item's group, numbered in order of first appearance."""
        return self.statistic.groups[: self.n]

    @cached_property
    def unit_range(self) -> bool:
        """Whether the metric runs from 0 to 1. A scorer's own does if all its scores do."""
        if self.metric == "mean_score" and isinstance(self.statistic, Ratios):
            return bool(((self.statistic.above >= 0) & (self.statistic.above <= 1)).all())
        return METRICS[self.metric].unit_range

    @cached_property
    def successes(self) -> Floats | None:
        """1 for each success and else 0, where the value is a plain proportion."""
        terms = self.statistic
        if isinstance(terms, Ratios) and self.unit_range and self.metric not in _BY_CLASS:
            return terms.above if ((terms.above == 0) | (terms.above == 1)).all() else None
        return None

    def weighted(self, group_weights: Floats) -> Floats:
        """The value under each row of weights, one weight a group. NaN where it has none."""
        weights = np.asarray(group_weights, dtype=float)
        return self.statistic.weighted(np.atleast_2d(weights)).reshape(weights.shape[:-1])

    def jackknife(self) -> Floats:
        """The value with each group left out in turn. NaN where it has none."""
        return self._left_out

    @cached_property
    def _left_out(self) -> Floats:
        return self.statistic.jackknife()


_BY_CLASS = ("balanced_accuracy", "macro_f1")


def score(
    rule: Rule, labels: Sequence[str], predictions: Predictions, groups: Sequence[str] | None = None
) -> Scored:
    """Score predictions against labels. Raises LabelError if the labels do not suit the rule."""
    metric = rule.metric
    if predictions.item_scores is not None:
        metric, rule = "mean_score", replace(rule, metric="mean_score", prediction_pattern=None)
    reads = METRICS[metric].reads
    threshold = rule.threshold if reads == "class" else None
    graded = _graded(rule, tuple(labels), predictions)
    if rule.prediction_pattern is not None:
        silent = each_distinct(lambda text: not text.strip(), predictions.values, True)
        graded = replace(graded, failed=graded.failed & np.array(silent))
    codes = np.arange(len(labels)) if groups is None else _group_codes(tuple(groups))
    if rule.by_group:
        vote = reads == "class" and threshold is None
        graded = grading.pooled(graded, codes, one_label=reads != "quantity", vote=vote)
        codes = np.arange(len(graded.truth))
    if threshold is not None:
        graded = grading.at_threshold(graded, threshold)
    statistic = _statistic(metric, graded.truth, graded.answer, codes)
    is_mean = METRICS[metric].bounded_mean or metric in ("mae", "mean_score")
    per_row = isinstance(statistic, Ratios) and is_mean and len(codes) == len(labels)
    return Scored(
        metric=metric,
        value=statistic.value,
        n=len(codes),
        missing=int(graded.failed.sum()),
        item_scores=statistic.above if per_row and isinstance(statistic, Ratios) else None,
        statistic=statistic,
    )


def unusable(rule: Rule, labels: Sequence[str], predictions: Predictions) -> Mask:
    """Which rows hold nothing that the metric can take for an answer."""
    return _graded(rule, tuple(labels), predictions).failed


def constant_score(
    rule: Rule, labels: Sequence[str], groups: Sequence[str] | None = None
) -> Scored | None:
    """The best that one answer to every item does. None where there is no such score."""
    if rule.metric == "mean_score":
        return None
    known = read_labels(rule, tuple(labels))
    reads = METRICS[rule.metric].reads
    weights = np.ones(len(labels))
    if rule.by_group and groups is not None:
        codes = _group_codes(tuple(groups))
        weights /= np.bincount(codes)[codes]
    if reads == "quantity":
        values = known.quantities
        if rule.by_group and groups is not None:
            values = np.bincount(codes, values * weights).astype(float)
        answers = [str(np.mean(values) if rule.metric == "rmse" else np.median(values))]
    elif reads == "probability":
        answers = [str(np.average(known.is_positive, weights=weights))]
    elif reads == "class" and rule.threshold is not None:
        answers = [str(rule.threshold - 1), str(rule.threshold)]
    else:
        answers = [name for name, _ in Counter(known.texts).most_common(3)]
        if rule.metric in ("sensitivity", "specificity"):
            answers += known.classes[:2] + known.classes[known.positive :][:1]
    plain = replace(rule, prediction_pattern=None)
    tried = [
        score(plain, labels, Predictions((answer,) * len(labels), (answer,) * len(labels)), groups)
        for answer in dict.fromkeys(answers)
    ]
    best = (max if METRICS[rule.metric].higher_is_better else min)(tried, key=lambda s: s.value)
    return replace(best, constant=True) if best.defined else None


@lru_cache(maxsize=16)
def _group_codes(groups: tuple[str, ...]) -> Codes:
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(group, len(codes)) for group in groups], dtype=np.intp)


def _graded(rule: Rule, labels: tuple[str, ...], predictions: Predictions) -> grading.Graded:
    if predictions.item_scores is not None:
        return grading.grade_scores(np.array(predictions.item_scores, dtype=float))
    answers = extract(rule.prediction_pattern, predictions.values)
    reads = METRICS[rule.metric].reads
    if reads == "score":
        return grading.grade_scores(numbers(answers))
    known = read_labels(replace(rule, prediction_pattern=None), labels)
    if reads == "text":
        return grading.grade_texts(known, answers)
    if reads == "quantity":
        return grading.grade_quantities(known, answers)
    if reads == "class" and rule.threshold is None:
        return grading.grade_classes(known, answers)
    given = predictions.probabilities
    return grading.grade_probabilities(known, answers, given if given and any(given) else None)


def _statistic(
    metric: MetricName, truth: Floats, answer: Floats, groups: Codes
) -> Ratios | Auroc | Auprc:
    n_groups = int(groups.max()) + 1
    if metric in ("auroc", "auprc"):
        return (Auroc if metric == "auroc" else Auprc)(groups, n_groups, truth == 1, answer)
    ones, right = np.ones(len(truth)), (truth == answer).astype(float)
    mean = Ratios(groups, n_groups, np.zeros(len(truth), dtype=np.intp), answer, ones)
    match metric:
        case "accuracy":
            return replace(mean, above=right)
        case "sensitivity" | "specificity":
            counted = truth if metric == "sensitivity" else 1 - truth
            return replace(mean, above=right * counted, below=counted)
        case "balanced_accuracy":
            return replace(mean, classes=truth.astype(np.intp), above=right)
        case "macro_f1":
            # F1 is twice the hits, over the times that a class is true plus those it is named.
            classes = np.append(truth, answer).astype(np.intp)
            return Ratios(
                np.tile(groups, 2), n_groups, classes, np.tile(right, 2), np.tile(ones, 2)
            )
        case "brier" | "rmse":
            return replace(mean, above=(answer - truth) ** 2, power=0.5 if metric == "rmse" else 1)
        case "mae":
            return replace(mean, above=np.abs(answer - truth))
        case _:
            return mean
