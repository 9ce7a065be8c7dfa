"""Metrics of answers that name a class."""

import heapq
from dataclasses import replace
from functools import partial

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.cells import Texts
from audit.metrics.definition import UNIT, Metric
from audit.metrics.grading import Graded
from audit.metrics.labels import NO_CLASS, Labels
from audit.statistics.confusion import F1, Precision
from audit.statistics.ratios import Ratios, mean_of


def grade_classes(labels: Labels, answers: Texts, _: Texts | None) -> Graded:
    if isinstance(labels.rule.positive, tuple):
        return _grade_positive(labels, answers, None)
    given = labels.encode(answers, closed=labels.closed)
    return _graded(labels.codes, given, given == NO_CLASS, max(len(labels.classes), 2))


def _grade_positive(labels: Labels, answers: Texts, _: Texts | None) -> Graded:
    """The positive class against all others."""
    given = labels.encode(answers)
    return _graded(labels.is_positive * 1, labels.are_positive(given) * 1, given == NO_CLASS, 2)


def _graded(truth: Codes, given: Codes, failed: Mask, classes: int) -> Graded:
    # Naming a wrong class, and not just none, keeps silence from sparing a false alarm.
    answer = np.where(failed, (truth + 1) % classes, given)
    return Graded(truth.astype(float), answer.astype(float), failed)


def _grade_macro_f1(labels: Labels, answers: Texts, _: Texts | None) -> Graded:
    """Failures name the wrong classes that cost most, of those that are true or answered."""
    graded = grade_classes(labels, answers, None)
    truth, given = graded.truth.astype(np.intp), graded.answer[~graded.failed].astype(np.intp)
    seen = np.bincount(np.append(truth, given))
    if np.count_nonzero(seen) < 2 or not graded.failed.any():
        return graded
    rows = np.flatnonzero(graded.failed)
    rows = rows[np.argsort(truth[rows], kind="stable")]
    hits = np.bincount(given[given == truth[~graded.failed]], minlength=len(seen))
    own = np.bincount(truth[rows], minlength=len(seen))
    alarms = _costliest_alarms(hits, seen, (len(rows) - own) * (seen > 0), len(rows))
    # Both are in order of class, and this turn moves each class's alarms past its own rows.
    turn = np.max(np.cumsum(own) - np.cumsum(alarms) + alarms)
    answer = graded.answer.copy()
    answer[rows] = np.roll(np.repeat(np.arange(len(seen)), alarms), turn)
    return replace(graded, answer=answer)


def _costliest_alarms(hits: Codes, seen: Codes, room: Codes, total: int) -> Codes:
    """Each false alarm costs a class less than the one before, so the greedy choice is exact."""
    alarms = np.zeros_like(seen)

    def step(code: int) -> tuple[float, int]:
        below = int(seen[code] + alarms[code])
        return -int(hits[code]) / (below * (below + 1)), code

    queue = sorted(map(step, np.flatnonzero(room).tolist()))
    for _ in range(total):
        code = heapq.heappop(queue)[1]
        alarms[code] += 1
        if alarms[code] < room[code]:
            heapq.heappush(queue, step(code))
    return alarms


def _ballots(labels: Labels, answers: Texts) -> list[int | None]:
    """An answer that names no class votes too: the classes may be known only from the labels."""
    codes = labels.encode(answers, closed=False).tolist()
    return [None if code == NO_CLASS else code for code in codes]


def _commonest(labels: Labels, _: Codes | None) -> list[str]:
    if (threshold := labels.rule.threshold) is not None:
        return [str(threshold - 1), str(threshold)]
    return list(labels.classes) if isinstance(labels.rule.positive, tuple) else labels.commonest


def _either_side(labels: Labels, groups: Codes | None) -> list[str]:
    sides = labels.classes[: len(labels.rule.positives) + 2]
    sides += labels.classes[labels.positive :][:1]
    return [*_commonest(labels, groups), *(sides if labels.rule.threshold is None else ())]


def _accuracy(truth: Floats, answer: Floats, groups: Codes) -> Ratios:
    return mean_of((truth == answer).astype(float), groups)


def _balanced_accuracy(truth: Floats, answer: Floats, groups: Codes) -> Ratios:
    return replace(_accuracy(truth, answer, groups), classes=truth.astype(np.intp))


def _macro_f1(truth: Floats, answer: Floats, groups: Codes) -> Ratios:
    """F1 is twice the hits, over the times that a class is true plus those it is named."""
    twice = _accuracy(np.tile(truth, 2), np.tile(answer, 2), np.tile(groups, 2))
    return replace(twice, classes=np.append(truth, answer).astype(np.intp))


def _recall(side: int, truth: Floats, answer: Floats, groups: Codes) -> Ratios:
    counted = (truth == side).astype(float)
    return replace(mean_of(counted * (answer == side), groups), below=counted)


class_metric = partial(
    Metric,
    higher_is_better=True,
    range=UNIT,
    reads="class",
    if_missing="counts as a wrong answer",
    grade=grade_classes,
    constants=_commonest,
    ballots=_ballots,
)
_binary = partial(class_metric, grade=_grade_positive, constants=_either_side)
_one_sided = partial(_binary, one_sided=True)

METRICS = (
    class_metric(name="accuracy", title="accuracy", statistic=_accuracy, item_mean=True),
    class_metric(
        name="balanced_accuracy",
        title="balanced accuracy",
        statistic=_balanced_accuracy,
        by_class=True,
        known_chance=True,
    ),
    class_metric(
        name="macro_f1", title="macro F1", statistic=_macro_f1, grade=_grade_macro_f1, by_class=True
    ),
    _binary(name="f1", title="F1", statistic=F1),
    _binary(name="ppv", title="positive predictive value", statistic=Precision),
    _binary(
        name="npv",
        title="negative predictive value",
        statistic=lambda truth, answer, groups: Precision(1 - truth, 1 - answer, groups),
    ),
    _one_sided(name="sensitivity", title="sensitivity", statistic=partial(_recall, 1)),
    _one_sided(name="specificity", title="specificity", statistic=partial(_recall, 0)),
)
