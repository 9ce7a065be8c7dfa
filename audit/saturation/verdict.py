"""Decides two things of a board: whether it separates its leaders, and whether headroom is left.

A set can fail either alone. One that is only small needs more items, and is not saturated.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.saturation.result import Measures, Remedy, Standing, Status
from audit.saturation.trend import still_rising

LEADERS = 5
FRONT = 2 * LEADERS
"""How many of the best show the usual gap between neighbours."""
MIN_SUBMISSIONS = 3
_MIN_ITEMS = 30
_AT_CEILING = 0.05
_CLOSE_TO_CEILING = 0.1
_LATE = 0.2
_EARLY = 1 / 3
_DOUBTFUL_SHARE = 0.1
_DECISIVE_ITEMS = 6
"""The smallest lead that a two-sided 5% sign test can find: 2 × 2⁻⁶ < 0.05 < 2 × 2⁻⁵."""
_ROUNDING = 0.0005


@dataclass(frozen=True)
class Judgement:
    """What the measures say of a board."""

    found: Measures
    front: Sequence[Standing]
    """The best distinct submissions, up to `FRONT`."""
    doubtful_items: int
    """Disputed or suspect."""
    percent: bool = False
    """How scores are written beside the verdict."""

    @cached_property
    def separates_leaders(self) -> bool | None:
        if len(self.front) < MIN_SUBMISSIONS:
            return None
        if self.found.could_be_best is None:
            return False if self._within_a_few_items() else None
        contenders = sum(1 for each in self.front if each.rank_range and each.rank_range[0] == 1)
        return contenders < min(LEADERS, len(self.front)) and not self._closely_packed()

    @property
    def needs_more_items(self) -> bool:
        """The leaders are not separated, and that is the test set's doing."""
        # Three or four alike may only be three or four variants of one idea.
        if self.separates_leaders is not False or len(self.front) < LEADERS:
            return False
        detectable = self.found.min_detectable_difference
        return detectable is None or detectable > (self.found.wanted_difference or 0)

    @property
    def may_be_luck(self) -> bool:
        """The top score is close to the ceiling, but the best true score need not be."""
        room, bound = self.found.headroom, self.found.headroom_bound
        return room is not None and bound is not None and room <= _CLOSE_TO_CEILING < bound

    @property
    def plateau(self) -> bool:
        return self.found.trend is not None and self.found.trend.plateau

    @cached_property
    def status(self) -> Status:
        found, crowded = self.found, self.separates_leaders is False
        if len(self.front) < MIN_SUBMISSIONS:
            return "too_few"
        if self._tiny:
            return "too_small"
        if self._near_ceiling():
            return "near_ceiling"
        if self.needs_more_items or (self.may_be_luck and (found.headroom or 0) <= _AT_CEILING):
            return "too_small"
        if self.separates_leaders:
            return "not_saturated"
        if crowded and len(self.front) < LEADERS:
            return "too_few"
        if self.plateau:
            return "plateau"
        return "not_saturated" if crowded else "inconclusive"

    @property
    def saturated(self) -> bool | None:
        """Whether the headroom is used up. None where the evidence cannot say."""
        if self.status in ("near_ceiling", "not_saturated"):
            return self.status == "near_ceiling"
        if (room := self.found.headroom) is None or self._tiny:
            return None
        if room > _CLOSE_TO_CEILING:
            return False if self.status == "too_small" else None
        stalled = self.status == "plateau" and (self.found.headroom_bound or room) <= _LATE
        return True if stalled else None

    @property
    def remedies(self) -> tuple[Remedy, ...]:
        relabel: tuple[Remedy, ...] = ("relabel",) if self._labels_in_the_way() else ()
        if self.status == "too_small":
            return ("enlarge", *relabel)
        if self.saturated:
            left, detectable = self.found.to_ceiling, self.found.min_detectable_difference
            spent = self.plateau or (left or 0) <= (detectable or 0)
            return (*relabel, "harden", "retire") if spent else (*relabel, "harden")
        return relabel if self.status == "not_saturated" else ()

    @property
    def _tiny(self) -> bool:
        return (self.found.n_items or math.inf) < _MIN_ITEMS

    def _near_ceiling(self) -> bool:
        room, bound = self.found.headroom, self.found.headroom_bound
        if room is None or self.may_be_luck:
            return False
        if (room if bound is None else bound) <= _AT_CEILING:
            return True
        limit = _CLOSE_TO_CEILING if self.separates_leaders is False else _AT_CEILING
        return room <= limit and not still_rising(self.found.trend)

    def _closely_packed(self) -> bool:
        """Whether five neighbours usually fit within the detectable difference.

        How many could be best swings with every record, while the test set stays what it was.
        The usual gap does not, so only a step that the set reliably shows ends the crowding.
        """
        detectable = self.found.min_detectable_difference
        if len(self.front) < FRONT or detectable is None:
            return False
        gaps = np.abs(np.diff([each.score for each in self.front]))
        steps = LEADERS - 1
        return bool(steps * np.median(gaps) <= detectable and gaps[:steps].max() <= detectable)

    def _within_a_few_items(self) -> bool:
        """From counts of right answers alone: whether no test could separate the leaders."""
        n, wanted = self.found.n_items, self.found.wanted_difference
        if not (n and wanted and self.found.unit_range) or wanted * n >= _DECISIVE_ITEMS:
            return False
        counts = np.array([each.score for each in self.front[:LEADERS]]) * n
        whole = np.abs(counts - counts.round()).max() <= _ROUNDING * n
        return bool(whole and np.ptp(counts.round()) < _DECISIVE_ITEMS)

    def _labels_in_the_way(self) -> bool:
        """Whether doubtful labels could make up a real share of what is left to gain."""
        found, left = self.found, self.found.to_ceiling
        if not (self.doubtful_items and found.n_items) or left is None or found.headroom is None:
            return False
        share = self.doubtful_items / found.n_items
        return found.headroom < _EARLY and share >= _DOUBTFUL_SHARE * left
