"""What the reference model learns for each kind of label, and how its output becomes answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.metrics.catalogue import METRICS
from audit.metrics.labels import read_labels
from audit.metrics.parts import joined
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.tasks import Task, tasks_of

MAX_CLASSES = 100


def targets(rule: Rule, labels: tuple[str, ...]) -> NDArray[Any] | None:
    """Texts for a classifier, or else numbers. Several labels or classes take a column each."""
    metric = METRICS[rule.metric]
    if rule.labels:
        columns = [_filled(task, len(labels)) for task in tasks_of(rule, labels)]
        usable = [column for column in columns if column is not None]
        return np.column_stack(usable) if len(usable) == len(columns) else None
    known = read_labels(rule, labels)
    if metric.reads == "risk":
        return _log_rank_scores(metric.grade(known, (None,) * len(labels), None).truth)
    if metric.reads == "quantity":
        return known.quantities
    if len(known.classes) > MAX_CLASSES:
        return None
    if metric.reads == "class" and rule.threshold is None:
        return np.array(known.texts, dtype=object)
    if rule.per_class:
        return np.array([[text == name for name in rule.per_class] for text in known.texts], float)
    return known.is_positive.astype(float)


def as_answers(rule: Rule, outputs: Sequence[Any]) -> Predictions:
    if not np.ndim(outputs[0]):
        return Predictions(tuple(map(str, outputs)))
    names = rule.labels or rule.per_class
    cells = tuple(joined(dict(zip(names, map(str, row), strict=True))) for row in outputs)
    return Predictions(cells, None if rule.labels else cells)


def _filled(task: Task, rows: int) -> NDArray[Any] | None:
    """A row without this label learns the commonest value."""
    if not task.rows or (known := targets(task.rule, task.labels)) is None:
        return None
    column = np.full(rows, Counter(known.tolist()).most_common(1)[0][0], dtype=known.dtype)
    column[list(task.rows)] = known
    return column


def _log_rank_scores(ends: NDArray[Any]) -> NDArray[Any]:
    """The event, less the hazard that had built up by then. An early event scores highest."""
    times, events = (ends // 2).astype(np.intp), ends % 2 == 0
    at_risk = np.cumsum(np.bincount(times)[::-1])[::-1]
    scores: NDArray[Any] = events - np.cumsum(np.bincount(times, events) / at_risk)[times]
    return scores
