"""What a leaderboard knows of its submissions: the input of every saturation measure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]


@dataclass(frozen=True)
class Entry:
    """One submission. Names may repeat, as when a team submits again."""

    name: str
    team: str | None = None
    date: str | None = None
    """ISO 8601, in UTC."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """What it declared of extra data, tools and tries."""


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
    jackknife: Floats | None = None
    """Entries by groups: the score without that group. Needed where the score is no mean."""
    wrong_answers: NDArray[np.int32] | None = None
    """Entries by items. Equal wrong answers to an item share a code; -1 is right or unanswered."""
    metric: str = "score"
    higher_is_better: bool = True
    unit_range: bool = True
    """Whether every possible score lies between 0 and 1."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.entries)

    @property
    def merits(self) -> Floats:
        """The scores, signed so that more is better."""
        return self.scores if self.higher_is_better else -self.scores

    @cached_property
    def order(self) -> Integers:
        """Positions from best to worst. Among equals the earlier entry leads."""
        dates = [entry.date or "~" for entry in self.entries]
        return np.lexsort((dates, -tie_safe(self.merits)))

    @cached_property
    def binary(self) -> bool:
        """Whether each item is simply right or wrong."""
        cells = self.item_scores
        return cells is not None and bool(((cells == 0) | (cells == 1)).all())

    @cached_property
    def group_codes(self) -> Integers | None:
        """Each item's group as a number, or None where every item stands alone."""
        if self.groups is None:
            return None
        names, codes = np.unique(self.groups, return_inverse=True)
        return codes if len(names) < len(codes) else None


def tie_safe(scores: Floats) -> Floats:
    """Round away the last bits, so that equal sums taken in another order still tie."""
    fraction, exponent = np.frexp(scores)
    return np.ldexp(fraction.round(12), exponent)
