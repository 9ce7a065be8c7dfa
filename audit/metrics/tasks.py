"""Several labels, or each class against the rest, as one task of two classes each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from audit.cells import canonical, each_distinct, extract, is_gap
from audit.metrics.catalogue import METRICS
from audit.metrics.labels import read_labels
from audit.metrics.parts import part
from audit.metrics.predictions import Predictions
from audit.metrics.probabilities import class_probabilities
from audit.metrics.rule import Rule


@dataclass(frozen=True)
class Task:
    name: str
    rule: Rule
    rows: tuple[int, ...]
    """The items whose label is known."""
    labels: tuple[str, ...]

    def groups(self, groups: Sequence[str] | None) -> tuple[str, ...] | None:
        return None if groups is None else tuple(groups[row] for row in self.rows)


def is_macro(rule: Rule) -> bool:
    return bool(rule.labels or (rule.per_class and METRICS[rule.metric].multiclass == "macro"))


@lru_cache(maxsize=16)
def tasks_of(rule: Rule, labels: tuple[str, ...]) -> tuple[Task, ...]:
    """Empty where the metric is no mean over labels or classes."""
    one = replace(rule, labels=(), per_class=(), uncertain=())
    if rule.labels:
        return tuple(_label(name, one, part(labels, name), rule.uncertain) for name in rule.labels)
    if not is_macro(rule):
        return ()
    texts, rows = read_labels(rule, labels).texts, tuple(range(len(labels)))
    one = replace(one, classes=(), label_pattern=None, prediction_pattern=None)
    return tuple(
        Task(name, one, rows, tuple("01"[text == name] for text in texts))
        for name in rule.per_class
    )


def answers_to(rule: Rule, name: str, given: Predictions) -> Predictions:
    """Every item's answer for one label or class."""
    if rule.labels:
        return Predictions(part(given.values, name))
    answers = extract(rule.prediction_pattern, given.values)
    chances = class_probabilities(rule, name, answers, given.probabilities)
    return Predictions(chances, chances)


def is_unknown(cell: str, uncertain: Sequence[str]) -> bool:
    return is_gap(cell) or canonical(cell).casefold() in uncertain


def _label(name: str, rule: Rule, cells: Sequence[str | None], uncertain: Sequence[str]) -> Task:
    unknown = each_distinct(lambda cell: is_unknown(cell, uncertain), cells, True)
    rows = tuple(row for row, left_out in enumerate(unknown) if not left_out)
    return Task(name, rule, rows, tuple(cells[row] or "" for row in rows))
