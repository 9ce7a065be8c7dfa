"""One model's run of one task, whichever tool recorded it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean

from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored, score


@dataclass(frozen=True)
class Epoch:
    """One of several attempts at an item. Its fields mean what the item's do."""

    score: float | None = None
    response: str | None = None
    answer: str | None = None


@dataclass(frozen=True)
class LogItem:
    id: str
    score: float | None = None
    """None where the item ended in an error or was never run."""
    fields: tuple[str, ...] = ()
    """The item itself, such as a passage and a question, without the prompt's template."""
    target: str = ""
    """For multiple choice, the right option's text."""
    response: str | None = None
    """All that the model wrote."""
    answer: str | None = None
    """What the tool took from the response. For multiple choice, the chosen option's text."""
    options: tuple[str, ...] = ()
    prompt: str = ""
    content: str | None = None
    """Identifies the item across runs, where its id may be only a position."""
    epochs: tuple[Epoch, ...] = ()
    """Every attempt, where the run makes several. `score` is then their reduction."""
    classes: tuple[str, str] | None = None
    """The true and the predicted class, under a metric such as F1. `score` says if they agree."""
    likelihoods: tuple[float, ...] = ()
    """The log-likelihood of each continuation, where the model was asked for those."""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.fields))


@dataclass(frozen=True)
class GroupTotals:
    """What a run reports of a whole group of tasks."""

    headline: float | None
    size: int


@dataclass(frozen=True)
class EvalLog:
    path: Path
    source: str
    """`lm-eval`, `inspect`, `helm` or `swe-bench`."""
    model: str
    task: str
    metric: str
    items: tuple[LogItem, ...]
    """Every item of the denominator."""
    date: str | None = None
    headline: float | None = None
    """The figure that the log itself reports."""
    higher_is_better: bool = True
    size: int | None = None
    """The number of items in the whole benchmark, where the log says."""
    cut_short: str | None = None
    """Why the run is known to be partial, where its size does not show it."""
    terms: Mapping[str, str] = field(default_factory=dict)
    subtasks: tuple[str, ...] = ()
    """The tasks that were pooled into this one."""
    title: str | None = None
    """The metric's name for readers, where `metric` names only a scorer."""
    class_metric: str | None = None
    """The metric that scores the items' `classes`, where the score is no mean over items."""
    aggregation: str | None = None
    """What the headline is, where it is not meant to equal `value`: `the median`, say."""
    reducer: str | None = None
    """What makes one score of an item's epochs, unless it is their mean."""
    group: GroupTotals | None = None
    """Of the group that was asked for."""
    lacks: str | None = None
    """The file that would hold the headline, if it is absent."""
    filter: str | None = None
    """The filter or reducer that was chosen."""
    parts: tuple["EvalLog", ...] = ()
    """The logs of `subtasks`."""

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(item.id for item in self.items)

    @cached_property
    def scores(self) -> tuple[float | None, ...]:
        return tuple(item.score for item in self.items)

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return tuple(item.text for item in self.items)

    @cached_property
    def choices(self) -> tuple[tuple[str, ...], ...]:
        """Each item's own options. Those that all share, such as yes and no, are no part of it."""
        shared = len(self.items) > 1 and len({item.options for item in self.items}) == 1
        return tuple(() if shared else item.options for item in self.items)

    @property
    def name(self) -> str:
        return f"{self.model} on {self.task}"

    @property
    def metric_name(self) -> str:
        return self.title or self.metric

    @property
    def right_or_wrong(self) -> bool:
        """Whether its score is the share of items that are right."""
        plain = self.higher_is_better and not (self.class_metric or self.reducer)
        return plain and set(self.scores) <= {0, 1, None}

    @property
    def rule(self) -> Rule:
        return Rule(self.class_metric or ("mean_score" if self.higher_is_better else "mean_error"))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(item.classes[0] if item.classes else item.target for item in self.items)

    def predictions(self, ids: Sequence[str]) -> Predictions:
        """What `rule` reads of these items: their predicted classes, or else their scores."""
        given = {
            item.id: item.classes[1] if item.classes else str(item.score)
            for item in self.items
            if item.score is not None
        }
        return Predictions(tuple(map(given.get, ids)))

    @cached_property
    def scored(self) -> Scored:
        """Over every item. One without a result is a failure."""
        return score(self.rule, self.labels, self.predictions(self.ids))

    @property
    def value(self) -> float:
        return self.scored.value

    @property
    def chance(self) -> float | None:
        """What one guess among each item's options scores."""
        plain = self.higher_is_better and not (self.class_metric or self.reducer)
        if plain and self.scored.unit_range and all(item.options for item in self.items):
            return fmean(1 / len(item.options) for item in self.items)
        return None

    @property
    def coverage(self) -> tuple[int, int] | None:
        """The items with a result and those of the whole task, where the log holds only part."""
        if self.size is None or self.size <= len(self.items):
            return None
        return len(self.items) - self.scores.count(None), self.size


def same_figure(one: float, other: float) -> bool:
    """Tools may keep their totals in single precision."""
    return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-6)
