"""Decides what the measures say of a board."""

import math
from dataclasses import dataclass

from audit.saturation.result import Remedy, Status

LEADERS = 5
MIN_SUBMISSIONS = 3
_MIN_ITEMS = 30
_AT_CEILING = 0.05
_CLOSE_TO_CEILING = 0.1
_LATE = 0.2
_EARLY = 1 / 3
_DOUBTFUL_SHARE = 0.1


@dataclass(frozen=True)
class Signs:
    """The measures on which the verdict rests."""

    leaders: int
    """How many distinct submissions there are, up to `LEADERS`."""
    contenders: int | None
    """How many of the leaders could be best."""
    span: float
    """The gap between the first and the last of the leaders."""
    n_items: int | None
    headroom: float | None
    to_ceiling: float | None
    """The ceiling less the top score, signed so that it falls as scores improve."""
    detectable: float | None
    wanted: float | None
    plateau: bool
    doubtful_items: int
    """Disputed or suspect."""


def judge(signs: Signs) -> tuple[Status, bool | None]:
    """The status, and whether it amounts to saturation."""
    if signs.leaders < MIN_SUBMISSIONS:
        return "too_few", None
    if signs.n_items is not None and signs.n_items < _MIN_ITEMS:
        return "too_small", None
    room = signs.headroom
    crowded = signs.contenders == signs.leaders and signs.span <= (signs.detectable or math.inf)
    if room is not None and room <= (_CLOSE_TO_CEILING if crowded else _AT_CEILING):
        return "near_ceiling", True
    if signs.contenders is not None and not crowded:
        return "not_saturated", False
    if crowded and signs.leaders < LEADERS:
        # Three or four alike may only be three or four variants of one idea.
        return "too_few", None
    if crowded and signs.detectable and signs.detectable > (signs.wanted or 0):
        return "too_small", None if room is None else room < _EARLY
    if signs.plateau:
        return "plateau", True if room is not None and room <= _LATE else None
    return ("not_saturated", False) if crowded else ("inconclusive", None)


def remedies(status: Status, saturated: bool | None, signs: Signs) -> tuple[Remedy, ...]:
    relabel: tuple[Remedy, ...] = ("relabel",) if _labels_in_the_way(signs) else ()
    if status == "too_small":
        return ("enlarge", *relabel)
    if saturated:
        spent = signs.plateau or (signs.to_ceiling or 0) <= (signs.detectable or 0)
        return (*relabel, "harden", "retire") if spent else (*relabel, "harden")
    return relabel if status == "not_saturated" else ()


def _labels_in_the_way(signs: Signs) -> bool:
    """Whether doubtful labels could make up a real share of what is left to gain."""
    if not (signs.doubtful_items and signs.n_items and signs.to_ceiling is not None):
        return False
    late = signs.headroom is not None and signs.headroom < _EARLY
    return late and signs.doubtful_items / signs.n_items >= _DOUBTFUL_SHARE * signs.to_ceiling
