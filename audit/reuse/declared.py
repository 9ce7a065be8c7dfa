"""Looks that a team says it took. Nobody can check them."""

from collections.abc import Mapping

MAX_COUNT = 10**9
_ALWAYS_BELIEVED = 1000


def board_total(recorded: Mapping[str, int], declared: Mapping[str, int]) -> int:
    """Everyone's looks. A team is held to all that it declares, but the others are not."""
    on_record = sum(recorded.values())
    if len({*recorded, *declared}) < 2:
        return on_record + sum(declared.values())
    return on_record + sum(
        min(count, max(on_record, _ALWAYS_BELIEVED)) for count in declared.values()
    )
