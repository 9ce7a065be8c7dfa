"""One model's run of one task, whichever tool recorded it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path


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

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.fields))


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

    @cached_property
    def targets(self) -> tuple[str, ...]:
        return tuple(item.target for item in self.items)

    @property
    def value(self) -> float:
        """The score over every item. One without a result is a failure."""
        known = [score for score in self.scores if score is not None]
        worst = min([0.0, *known]) if self.higher_is_better else max([1.0, *known])
        return math.fsum(worst if s is None else s for s in self.scores) / len(self.items)
