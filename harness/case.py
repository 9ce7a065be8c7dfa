"""One submission to one benchmark: what every stage of an audit is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from audit.findings import Notes
from audit.metrics.predictions import Predictions
from harness.config.benchmark import Benchmark
from harness.config.project import Project
from harness.config.submission import Submission
from harness.formats.logs import LogChoice
from harness.items.datasets import Splits
from harness.progress import Progress

Answers = Mapping[str, tuple[Predictions, ...]]
"""For each data set that was answered, by name: one set of predictions a seed."""


@dataclass(frozen=True)
class Case:
    project: Project
    benchmark: Benchmark
    data: Splits
    submission: Submission
    folder: Path
    """The submission's files on this machine."""
    team: str
    notes: Notes = field(default_factory=Notes)
    progress: Progress = field(default_factory=Progress)
    choice: LogChoice = field(default_factory=LogChoice)
    """Which part of a log is meant, where the submission's `predictions` is one."""
    from_log: bool = False
    """It was made from an evaluation log, so nobody wrote its benchmark or its claim."""


@dataclass(frozen=True)
class Entrant:
    """A submission whose answers are on record, lined up with today's data."""

    name: str
    team: str
    time: str
    """ISO 8601, in UTC."""
    answers: Answers
    submission: Submission | None = None
    """What it declared. None for a baseline that is only a file of predictions."""
