"""What a leaderboard knows of its submissions: the input of every saturation measure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from audit.arrays import Codes, Floats
from audit.metrics.scored import Scored
from audit.saturation.result import Raters
from audit.statistics.ratios import Ratios
from audit.statistics.summary import Summary, summarise


@dataclass(frozen=True)
class Entry:
    """One submission. Names may repeat, as when a team submits again."""

    name: str
    team: str | None = None
    date: str | None = None
    """ISO 8601, in UTC."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """Its settings that bear on the score, such as extra data, tools, tries and shots."""
    coverage: tuple[int, int] | None = None
    """The items that it has a result for, and the task's items. None if it has them all."""


class WrongAnswers(Protocol):
    """Entries by items. Equal wrong answers to an item share a code; -1 is right or unanswered."""

    def __getitem__(self, entries: list[int], /) -> NDArray[np.int32]: ...


@dataclass(frozen=True)
class OnRecord:
    """Entries that were measured before, and can be scored again one at a time."""

    summaries: Sequence[Summary]
    scored: Callable[[int], tuple[Scored, ...]]


@dataclass(frozen=True)
class Results:
    """Submissions by items, or only each submission's score."""

    entries: tuple[Entry, ...]
    scores: Floats
    """One for each entry."""
    n_items: int | None = None
    items: tuple[str, ...] = ()
    """Empty when only scores are known."""
    item_scores: Floats | None = None
    """Entries by items, where the score is their mean. A missing result is a failure."""
    groups: tuple[str, ...] | None = None
    """For each item, the unit of resampling."""
    runs: tuple[tuple[Scored, ...], ...] | None = None
    """Each entry's seeds, scored. Needed where the score is no mean of item scores."""
    on_record: OnRecord | None = None
    """In place of `runs`."""
    wrong_answers: WrongAnswers | None = None
    metric: str = "score"
    higher_is_better: bool = True
    unit_range: bool = True
    """Whether every possible score lies between 0 and 1."""
    chance: float | None = None
    """What guessing scores, where the source shows it."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.entries)

    @property
    def merits(self) -> Floats:
        """The scores, signed so that more is better."""
        return self.scores if self.higher_is_better else -self.scores

    @cached_property
    def order(self) -> Codes:
        """Positions from best to worst. Among equals the earlier entry leads."""
        dates = np.array([entry.date or "~" for entry in self.entries])
        return np.lexsort((dates, -tie_safe(self.merits)))

    @cached_property
    def binary(self) -> bool:
        """Whether each item is simply right or wrong."""
        cells = self.item_scores
        return cells is not None and bool(((cells == 0) | (cells == 1)).all())

    @property
    def perfect(self) -> float | None:
        """The best possible score, where there is one."""
        if self.unit_range:
            return float(self.higher_is_better)
        metric = self.scored(0)[0].definition if self.runs or self.on_record else None
        return metric.range[self.higher_is_better] if metric and metric.bounded else None

    @property
    def per_item(self) -> bool:
        return any(part is not None for part in (self.item_scores, self.runs, self.on_record))

    @cached_property
    def group_codes(self) -> Codes:
        """Each item's group as a number. Without groups, each item is its own."""
        if self.groups is None:
            return np.arange(len(self.items))
        return np.unique(self.groups, return_inverse=True)[1]

    def summaries(self) -> Iterator[Summary]:
        if self.on_record:
            return iter(self.on_record.summaries)
        return (summarise(self.scored(at)) for at in range(len(self.entries)))

    def scored(self, position: int) -> tuple[Scored, ...]:
        """One entry's runs. They are made afresh, since a large board's would fill the memory."""
        if self.on_record:
            return self.on_record.scored(position)
        if self.runs is not None:
            return self.runs[position]
        assert self.item_scores is not None
        cells, groups = self.item_scores[position], self.group_codes
        one_class, ones = np.zeros_like(groups), np.ones(len(cells))
        mean = Ratios(groups, int(groups.max()) + 1, one_class, cells, ones)
        value = float(self.scores[position])
        return (Scored("mean_score", value, len(cells), 0, cells, mean),)


@dataclass(frozen=True)
class Rescoring:
    """Every entry's score under other, defensible terms."""

    kind: Literal["disputed", "convention"]
    name: str
    scores: Floats
    higher_is_better: bool


@dataclass(frozen=True)
class Standards:
    """What is known of a benchmark beyond its results."""

    ceiling: float | None = None
    """The default is a perfect score, where the metric has one."""
    chance: float | None = None
    difference: float | None = None
    """The smallest gap between leaders that should be detectable."""
    disputed: frozenset[str] = frozenset()
    rescorings: Sequence[Rescoring] = ()
    raters: Raters | None = None
    percent: bool = True
    """Whether its readers are shown scores from 0 to 1 as percentages."""


def tie_safe(scores: Floats) -> Floats:
    """Round away the last bits, so that equal sums taken in another order still tie."""
    fraction, exponent = np.frexp(scores)
    return np.ldexp(fraction.round(12), exponent)
