"""Decides what the measures say of a board."""

import math
from collections.abc import Sequence

from audit.saturation.result import Measures, Remedy, Standing, Status

LEADERS = 5
MIN_SUBMISSIONS = 3
_MIN_ITEMS = 30
_AT_CEILING = 0.05
_CLOSE_TO_CEILING = 0.1
_LATE = 0.2
_EARLY = 1 / 3
_DOUBTFUL_SHARE = 0.1


def judge(found: Measures, leaders: Sequence[Standing]) -> tuple[Status, bool | None]:
    """The status, and whether it amounts to saturation."""
    if len(leaders) < MIN_SUBMISSIONS:
        return "too_few", None
    if found.n_items is not None and found.n_items < _MIN_ITEMS:
        return "too_small", None
    room, detectable = found.headroom, found.min_detectable_difference
    close = abs(leaders[0].score - leaders[-1].score) <= (detectable or math.inf)
    crowded = close and all(each.rank_range and each.rank_range[0] == 1 for each in leaders)
    if room is not None and room <= (_CLOSE_TO_CEILING if crowded else _AT_CEILING):
        return "near_ceiling", True
    if found.could_be_best is not None and not crowded:
        return "not_saturated", False
    if crowded and len(leaders) < LEADERS:
        # Three or four alike may only be three or four variants of one idea.
        return "too_few", None
    if crowded and detectable and detectable > (found.wanted_difference or 0):
        return "too_small", None if room is None else room < _EARLY
    if found.trend and found.trend.plateau:
        return "plateau", True if room is not None and room <= _LATE else None
    return ("not_saturated", False) if crowded else ("inconclusive", None)


def remedies(
    status: Status, saturated: bool | None, found: Measures, doubtful: int
) -> tuple[Remedy, ...]:
    """`doubtful` counts the disputed and suspect items."""
    relabel: tuple[Remedy, ...] = ("relabel",) if _labels_in_the_way(found, doubtful) else ()
    if status == "too_small":
        return ("enlarge", *relabel)
    if saturated:
        plateau = found.trend and found.trend.plateau
        spent = plateau or (found.to_ceiling or 0) <= (found.min_detectable_difference or 0)
        return (*relabel, "harden", "retire") if spent else (*relabel, "harden")
    return relabel if status == "not_saturated" else ()


def _labels_in_the_way(found: Measures, doubtful: int) -> bool:
    """Whether doubtful labels could make up a real share of what is left to gain."""
    if not (doubtful and found.n_items) or found.to_ceiling is None or found.headroom is None:
        return False
    late = found.headroom < _EARLY
    return late and doubtful / found.n_items >= _DOUBTFUL_SHARE * found.to_ceiling
