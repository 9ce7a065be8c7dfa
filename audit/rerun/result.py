"""What came of rerunning a log."""

from typing import Annotated, Literal

from audit.claims.result import Status
from audit.values import ItemLevel, Value

Part = Literal["item", "result", "prompt", "target", "output", "score"]
Cause = Literal[
    "items",
    "size",
    "subset",
    "no_result",
    "definition",
    "shots",
    "examples",
    "date",
    "prompts",
    "targets",
    "scoring",
    "sampling",
    "model",
    "outputs",
    "dtype",
    "rounding",
    "versions",
    "headline",
]
TakenFromLog = Literal["items", "prompts"]


class DifferingItem(Value):
    id: str
    part: Part
    """The first that differs, in the order in which a run makes them."""
    logged: str
    rerun: str
    """Each is an excerpt, from just before the difference."""
    logged_score: float | None
    rerun_score: float | None


class LogRerun(Value):
    status: Status
    """`not_assessed` where benchvet could not rerun it, which says nothing against the log."""
    reason: str
    recorded: dict[str, str] = {}
    """The settings that the log records, and the rerun followed."""
    assumed: dict[str, str] = {}
    """Those that it does not record, or that could not be had, with what was used."""
    taken_from_log: tuple[TakenFromLog, ...] = ()
    """What came from the log itself, because the data set could not be had."""
    leaves_open: str | None = None
    claimed: float | None = None
    obtained: float | None = None
    items: int | None = None
    differing: int | None = None
    """Items that differ in any part, by more than the last digits of a likelihood."""
    differing_scores: int | None = None
    cause: Cause | None = None
    """The likeliest, if anything differs."""
    changed: dict[str, tuple[str, str]] = {}
    """Facts that the two logs state differently: the log's, then the rerun's."""
    examples: Annotated[tuple[DifferingItem, ...], ItemLevel] = ()
