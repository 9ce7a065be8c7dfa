"""Keys that describe evidence from deployment."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from audit.field.result import Stage
from harness.config.fields import FilePath, Name, Names, Number, Section, shorthand

Positive = Annotated[Number, Field(gt=0)]


class PlannedStage(Section):
    """One step of a rollout."""

    name: Name
    """As the log's `stage` column spells it."""
    cases: PositiveInt = 1
    """The fewest cases on which the rollout may widen."""


class Rollout(Section):
    """The stopping rules of a staged rollout, as a plan registers them."""

    stages: Annotated[
        tuple[Annotated[PlannedStage, shorthand("name", PlannedStage)], ...], Field(min_length=1)
    ]
    at_most: Annotated[dict[Name, Annotated[Number, Field(gt=0, lt=1)]], Field(min_length=1)]
    """The highest tolerable rate of each event: `no_answer`, `late`, `error`, `override`,
    `failure`, or a yes-or-no column of the log."""
    alpha: Annotated[Number, Field(gt=0, le=0.2)] = 0.05
    """The chance of any wrong decision, over all stages, rules and looks."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({stage.name.casefold() for stage in self.stages}) < len(self.stages):
            raise ValueError("stages: a name is used twice. Give each stage its own.")
        return self


class LogColumns(Section):
    """The log's column for each role. The default is a column named after the role, if any."""

    prediction: str | None = None
    """The system's answer. Empty means that it gave none."""
    probability: str | None = None
    reference: str | None = None
    """The reference standard, for the cases that have one."""
    subject: str | None = None
    latency: str | None = None
    device: str | None = None
    firmware: str | None = None
    site: str | None = None
    model_version: str | None = None
    interface: str | None = None
    workflow: str | None = None
    override: str | None = None
    """Whether the user set the answer aside."""
    alert: str | None = None
    """Whether the case asked for someone's attention."""
    review_time: str | None = None
    failure: str | None = None
    """What went wrong, if anything did."""
    stage: str | None = None
    arm: str | None = None
    unit: str | None = None
    """What was allocated to an arm, such as a ward or a patient."""
    outcome: str | None = None


class FieldStudy(Section):
    """A deployment log offered as evidence."""

    kind: Literal["field"]
    log: FilePath
    """A table with one row for every incoming case, answered or not."""
    name: Name | None = None
    stage: Stage = "silent"
    columns: LogColumns = LogColumns()
    inputs: Names = ()
    """The columns that the model needs. The default is the benchmark's inputs."""
    deadline: Positive | None = None
    """The longest useful latency, in the log's unit."""
    tolerable_error: Positive | None = None
    """For measured quantities: how far an answer may lie from the reference standard."""
    control: str = "control"
    """The arm without the intervention."""
    randomised: bool = False
    """Units were assigned to arms at random."""
    better: Literal["higher", "lower"] | None = None
    """Which way the outcome is good. Without it, no difference is called a benefit."""
    clinical: bool = False
    """The outcome is one that patients experience, unlike time or workload."""
