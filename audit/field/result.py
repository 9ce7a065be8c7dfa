"""Evidence from deployment. It is a ladder of its own, and raises none of the three claims."""

from typing import Annotated, Literal

from audit.claims.result import Shift
from audit.metrics.catalogue import MetricName
from audit.statistics.agreement import Agreement
from audit.values import Interval, ItemLevel, Value

Stage = Literal["retrospective", "silent", "early_live", "rollout", "comparative"]
Decision = Literal["widen", "hold", "stop"]


class Rate(Value):
    count: int
    n: int
    value: float
    interval: Interval | None


class Duration(Value):
    """In the log's own unit, over the cases that were timed."""

    n: int
    median: float
    p95: float
    longest: float


class Performance(Value):
    """The score on the cases with a reference standard. One with no answer is a failure."""

    metric: MetricName
    n: int
    missing: int
    value: float | None
    interval: Interval | None


class Operation(Value):
    """How the system behaved on incoming cases. A null was not logged."""

    cases: int
    inputs_available: Rate | None = None
    """Cases with every input."""
    missing_inputs: dict[str, float] = {}
    """The share of cases without each input, for those that are ever absent."""
    no_answer: Rate | None = None
    latency: Duration | None = None
    late: Rate | None = None
    """Cases with no answer by the deadline, those never answered included."""
    verified: Rate | None = None
    """Cases with a reference standard. They may not be typical of the rest."""
    performance: Performance | None = None
    drift: tuple[Shift, ...] | None = None
    """From the benchmark's inputs, largest first. Empty when none was found."""


class Stratum(Value):
    """Operation on one device, firmware or site."""

    column: str
    name: str
    operation: Operation


class Use(Value):
    """What people did with the system."""

    overrides: Rate | None = None
    """Among the answered cases for which it was logged."""
    overrides_right: Rate | None = None
    """Overridden answers that the reference standard shows to be wrong."""
    alerts: Rate | None = None
    review_time: Duration | None = None
    failures: Rate | None = None
    failure_modes: Annotated[dict[str, int], ItemLevel] = {}
    """The commonest, in the log's own words."""


class Watched(Value):
    """One stopping rule at one stage."""

    event: str
    at_most: float
    count: int
    n: int
    unknown: int
    """Cases for which the event was not logged. Each limit takes the worse view of them."""
    interval: Interval
    """Holds at every look, for all stages and rules at once, at the plan's level."""
    decision: Decision


class RolloutStage(Value):
    name: str
    cases: int
    decision: Decision
    reason: str
    rules: tuple[Watched, ...]


class Arm(Value):
    name: str
    units: int
    cases: int
    lost: int
    """Cases with no outcome."""
    mean: float
    """The mean of the units' means."""


class Effect(Value):
    """The treated arm less the control arm, analysed by unit of allocation."""

    treated: Arm
    control: Arm
    unit: str | None
    """The column that was allocated. None where each case was taken to be its own unit."""
    crossover: bool
    """Every unit was in both arms, so each is its own control."""
    difference: float
    interval: Interval | None
    p_value: float | None
    worst_case_interval: Interval | None
    """With lost outcomes set to the extremes observed, either way round."""
    randomised: bool
    """As declared. A log cannot show it."""
    causal: bool
    benefit: Literal["operational", "clinical"] | None = None
    """Set only for a causal effect whose whole interval lies on the side declared better."""
    statement: str = ""


class FieldEvidence(Value):
    """One intervention at one stage."""

    name: str
    stage: Stage
    intervention: dict[str, str] = {}
    """The model version, interface and workflow, as far as they were logged."""
    cases: int
    shows: str
    cannot_establish: str
    operation: Operation | None = None
    strata: tuple[Stratum, ...] = ()
    agreement: Agreement | None = None
    use: Use | None = None
    rollout: tuple[RolloutStage, ...] = ()
    plan_registered: bool | None = None
    """Whether the rollout's rules are those in the ledger."""
    effect: Effect | None = None
