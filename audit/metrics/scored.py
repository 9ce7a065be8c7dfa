"""One set of predictions, scored, in a form that can be resampled by group."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.cells import each_distinct, extract
from audit.metrics import grading
from audit.metrics.catalogue import METRICS
from audit.metrics.definition import Metric, Statistic
from audit.metrics.labels import Labels, read_labels
from audit.metrics.parts import joined
from audit.metrics.predictions import Predictions
from audit.metrics.probabilities import grade_ranks
from audit.metrics.rule import LabelError, Rule
from audit.metrics.samples import Samples
from audit.metrics.scores import MEAN_ERROR, MEAN_SCORE, grade_errors, grade_scores
from audit.metrics.tasks import Task, answers_to, is_macro, tasks_of
from audit.statistics.macro import Macro
from audit.statistics.ratios import Ratios


@dataclass(frozen=True, eq=False)
class Scored:
    metric: str
    value: float
    """NaN where the metric has no value, such as AUROC on one class. See `defined`."""
    n: int
    """The items scored: rows, or groups where their rows are pooled."""
    missing: int
    """Those of them with no usable answer."""
    item_scores: Floats | None
    """One score a row, where the value is their mean."""
    statistic: Statistic
    constant: bool = False
    """It stands for a constant prediction."""
    inflation: float = 1
    """The factor on the variance of a comparison, where folds shared their training rows."""

    @property
    def defined(self) -> bool:
        return not math.isnan(self.value)

    @property
    def definition(self) -> Metric:
        return METRICS[self.metric]

    @property
    def higher_is_better(self) -> bool:
        return self.definition.higher_is_better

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
        if self.definition.reads == "score" and isinstance(self.statistic, Ratios):
            return bool(((self.statistic.above >= 0) & (self.statistic.above <= 1)).all())
        return self.definition.unit_range

    @cached_property
    def successes(self) -> Floats | None:
        """1 for each success and else 0, where the value is a plain proportion."""
        terms = self.statistic
        if isinstance(terms, Ratios) and self.unit_range and not self.definition.by_class:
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


def score(
    rule: Rule, labels: Sequence[str], predictions: Predictions, groups: Sequence[str] | None = None
) -> Scored:
    """Score predictions against labels. Raises LabelError if the labels do not suit the rule."""
    metric = METRICS[rule.metric]
    if (predictions.item_scores or predictions.sample_scores) and not metric.samples:
        metric = MEAN_SCORE if metric.higher_is_better else MEAN_ERROR
    codes = np.arange(len(labels)) if groups is None else _group_codes(tuple(groups))
    measure = _macro if is_macro(rule) and metric.reads != "score" else _measured
    statistic, failed = measure(rule, metric, tuple(labels), predictions, codes)
    per_row = metric.item_mean and len(failed) == len(labels)
    return Scored(
        metric=metric.name,
        value=statistic.value,
        n=len(failed),
        missing=int(failed.sum()),
        item_scores=statistic.above if per_row and isinstance(statistic, Ratios) else None,
        statistic=statistic,
    )


def _measured(
    rule: Rule, metric: Metric, labels: tuple[str, ...], predictions: Predictions, codes: Codes
) -> tuple[Statistic, Mask]:
    """The statistic, and which of its items failed."""
    if samples := _samples(rule, predictions):
        graded, form = _of_samples(rule, metric, labels, samples)
    else:
        graded, form = _answered(rule, labels, predictions), metric
    reads, threshold = form.reads, rule.threshold if form.reads == "class" else None
    if rule.by_group:
        vote = reads == "class" and threshold is None
        graded = grading.pooled(graded, codes, one_label=reads != "quantity", vote=vote)
        codes = np.arange(len(graded.truth))
    if threshold is not None:
        graded = grading.at_threshold(graded, threshold)
    return form.under(rule)[1](graded.truth, graded.answer, codes), graded.failed


def _macro(
    rule: Rule, metric: Metric, labels: tuple[str, ...], predictions: Predictions, codes: Codes
) -> tuple[Statistic, Mask]:
    """An item has failed if any label that it has is unanswered."""
    items = np.arange(codes.max() + 1) if rule.by_group else codes
    failed, parts, members = np.zeros(len(items), dtype=bool), [], []
    for task in tasks_of(rule, labels):
        rows, statistic = np.array(task.rows, dtype=np.intp), None
        present, own = np.unique(codes[rows], return_inverse=True)
        if task.rows:
            given = answers_to(rule, task.name, predictions).take(task.rows)
            statistic, wrong = _measured(task.rule, metric, task.labels, given, own)
            failed[present if rule.by_group else rows] |= wrong
        parts.append(statistic)
        members.append(present)
    return Macro(items, tuple(parts), tuple(members)), failed


def unusable(rule: Rule, labels: Sequence[str], predictions: Predictions) -> Mask:
    """Which rows hold nothing that the metric can take for an answer."""
    if predictions.item_scores is None and (tasks := tasks_of(rule, tuple(labels))):
        # Any label will do, and the answer must not show which items have one.
        anything = (tasks[0].rule.classes[:1] or ("0",)) * len(labels)
        each_task = [
            unusable(t.rule, anything, answers_to(rule, t.name, predictions)) for t in tasks
        ]
        return np.array(np.all(each_task, axis=0))
    if samples := _samples(rule, predictions):
        each = tuple(labels[item] for item in samples.items.tolist())
        return samples.failed(_graded(rule, each, samples.rows).failed)
    return _graded(rule, tuple(labels), predictions).failed


def for_metric(metric: str, predictions: Predictions) -> Predictions:
    """For a second metric, without the scores that were given for the benchmark's own."""
    other = METRICS[metric]
    return predictions if other.reads == "score" or other.samples else predictions.unscored


def constant_score(
    rule: Rule, labels: Sequence[str], groups: Sequence[str] | None = None
) -> Scored | None:
    """The best that one answer to every item does. None where there is no such score."""
    best = _best_constant(rule, tuple(labels), groups)
    return replace(best[1], constant=True) if best and best[1].defined else None


def _best_constant(
    rule: Rule, labels: tuple[str, ...], groups: Sequence[str] | None
) -> tuple[str, Scored] | None:
    def for_task(task: Task) -> str | None:
        best = _best_constant(task.rule, task.labels, task.groups(groups)) if task.rows else None
        return best[0] if best else None

    metric = METRICS[rule.metric]
    if metric.reads != "score" and (tasks := tasks_of(rule, labels)):
        answers = list(filter(None, [joined({task.name: for_task(task) for task in tasks})]))
    else:
        pooled = _group_codes(tuple(groups)) if rule.by_group and groups is not None else None
        answers = metric.constants(_labels(rule, labels), pooled)
    plain, n = replace(rule.one_answer, prediction_pattern=None), len(labels)
    tried = [
        (answer, score(plain, labels, Predictions((answer,) * n, (answer,) * n), groups))
        for answer in dict.fromkeys(answers)
    ]
    best = max if metric.higher_is_better else min
    return best(tried, key=lambda one: one[1].value) if tried else None


@lru_cache(maxsize=16)
def _group_codes(groups: tuple[str, ...]) -> Codes:
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(group, len(codes)) for group in groups], dtype=np.intp)


def _labels(rule: Rule, labels: tuple[str, ...]) -> Labels:
    unread = METRICS[rule.metric].reads == "score"
    return read_labels(replace(rule, prediction_pattern=None), () if unread else labels)


def _as_given(rule: Rule, labels: tuple[str, ...], scores: Floats) -> grading.Graded:
    """Item scores run the way of the benchmark's metric."""
    metric = METRICS[rule.metric]
    if metric.higher_is_better:
        return grade_scores(scores)
    if metric.reads == "quantity":
        with suppress(LabelError):  # A scorer may read labels that the metric cannot.
            unanswered = metric.grade(_labels(rule, labels), (None,) * len(labels), None)
            return grade_errors(scores, np.abs(unanswered.answer - unanswered.truth))
    return grade_errors(scores)


def _samples(rule: Rule, given: Predictions) -> Samples | None:
    sampled = given.samples or given.sample_scores or (rule.samples == "pass_at_k")
    return Samples(rule, given) if sampled and given.item_scores is None else None


def _of_samples(
    rule: Rule, metric: Metric, labels: tuple[str, ...], samples: Samples
) -> tuple[grading.Graded, Metric]:
    """One result for each item, and the metric whose statistic takes such results."""
    each = tuple(labels[item] for item in samples.items.tolist())
    graded = _answered(rule, each, samples.rows)
    if rule.samples in ("mean", "pass_at_k"):
        terms = metric.statistic(graded.truth, graded.answer, np.arange(len(each)))
        assert metric.item_mean and isinstance(terms, Ratios)
        return samples.averaged(terms.above, graded.failed), MEAN_SCORE
    answers = extract(rule.prediction_pattern, samples.rows.values)
    ballots = METRICS[rule.metric].ballots(_labels(rule, each), answers)
    right = (graded.truth == graded.answer) * 1.0 if metric.reads == "class" else graded.answer
    return samples.voted(graded, ballots, right if metric.higher_is_better else -right), metric


def _answered(rule: Rule, labels: tuple[str, ...], predictions: Predictions) -> grading.Graded:
    """An answer in which the pattern finds nothing is wrong, and not missing."""
    graded = _graded(rule, labels, predictions)
    if rule.prediction_pattern is None or predictions.item_scores is not None:
        return graded
    silent = each_distinct(lambda text: not text.strip(), predictions.values, True)
    return replace(graded, failed=graded.failed & np.array(silent))


def _graded(rule: Rule, labels: tuple[str, ...], predictions: Predictions) -> grading.Graded:
    if predictions.item_scores is not None:
        return _as_given(rule, labels, np.array(predictions.item_scores, dtype=float))
    metric, given = METRICS[rule.metric], predictions.probabilities
    grade = grade_ranks if metric.reads == "class" and rule.threshold is not None else metric.grade
    return grade(
        _labels(rule, labels),
        extract(rule.prediction_pattern, predictions.values),
        given if given and any(given) else None,
    )
