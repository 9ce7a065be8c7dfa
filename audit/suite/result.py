"""A suite's tasks, as its report and its board show them."""

from typing import Literal

from audit.claims.result import Status
from audit.score.result import Score
from audit.values import Interval, Value

Average = Literal["macro", "micro", "above_chance"]
"""Each task counts alike; each item does; or each task from chance (0) to perfect (1)."""


class Task(Value):
    """One benchmark of a suite. Its own report has the rest."""

    name: str
    weight: float
    """Its share of the average."""
    score: Score | None = None
    """Null if it failed, or was not answered."""
    metric_name: str | None = None
    """A log's own name for its metric."""
    counted: float
    """What entered the average. With no score, that of leaving every item unanswered."""
    chance: float | None = None
    """Under `above_chance`: what guessing scores."""
    claimed: str | None = None
    verdicts: dict[str, Status]
    found: int | None = None
    """Its items in the training data that was scanned. Null if none was."""
    undecidable: int | None = None
    unchecked: int = 0
    """Items whose queries to an index failed."""
    complete: bool = True
    """False if part of a corpus could not be read."""
    consultations: int | None = None
    saturation: str | None = None
    """The verdict on its health, in words."""
    saturated: bool | None = None
    fingerprint: str | None = None


class TaskStanding(Value):
    """What one task adds to a suite's board."""

    name: str
    weight: float
    leader: str
    """The best on this task."""
    top_score: float
    lead: float | None = None
    """How far first place on the suite is ahead of second place on this task."""
    lead_interval: Interval | None = None
    separates_leaders: bool | None = None
    """Whether it tells any two of the suite's leaders apart. Null where that is unknown."""


class Variant(Value):
    """First place, had the suite been defined a little differently."""

    kind: Literal["without_task", "average"]
    name: str
    leader: str
    holds: bool
    """Whether first place is still that of the board."""


class SuiteStandings(Value):
    average: Average
    leaders: tuple[str, ...]
    """The submissions on which the tasks are tried: the first five."""
    could_be_best: tuple[str, ...] = ()
    tasks: tuple[TaskStanding, ...]
    variants: tuple[Variant, ...] = ()
