"""One submission to one benchmark: what every step of an audit is given."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from audit.data import Answers
from audit.findings import Checked
from audit.logs.log import EvalLog
from audit.metrics.rule import Rule
from harness.config.benchmark import Benchmark
from harness.config.project import Project
from harness.config.submission import Submission
from harness.formats.logs import LogChoice
from harness.items.datasets import Splits, benchmark_rule
from harness.progress import Progress
from harness.rerun.options import RerunOptions

if TYPE_CHECKING:
    from harness.corpora.together import ScannedTogether


@dataclass(frozen=True)
class Case:
    project: Project
    benchmark: Benchmark
    data: Splits
    submission: Submission
    folder: Path
    """The submission's files on this machine."""
    team: str
    progress: Progress = field(default_factory=Progress)
    choice: LogChoice = field(default_factory=LogChoice)
    """Which part of a log is meant, where the submission's `predictions` is one."""
    hf_token: bool = False
    """Whoever runs the audit lets their Hugging Face token fetch the `model`."""
    send_private_items: bool = False
    """Whoever runs the audit lets a private benchmark's text go to an index on a server."""
    together: "ScannedTogether | None" = None
    """The scan that it shares with the other tasks of a suite."""
    tasks: int = 1
    """How many benchmarks this submission is audited on at once, as in a suite."""
    log: Checked[EvalLog] | None = None
    """The evaluation log that it was made from, with what reading it showed."""
    rerun: RerunOptions | None = None
    """Set where that log is to be run again."""
    by_name: bool = False
    """Its submission was made from a model's name on the command line."""

    @property
    def from_log(self) -> bool:
        """Whether nobody wrote its benchmark or its claim."""
        return self.log is not None

    @cached_property
    def rule(self) -> Rule:
        return benchmark_rule(self.benchmark, self.data)


@dataclass(frozen=True)
class Entrant:
    """A submission with its answers, lined up with today's data."""

    name: str
    team: str
    time: str
    """ISO 8601, in UTC."""
    answers: Answers
    submission: Submission
    deterministic: bool = False
    """A baseline that gave the same answers under another seed."""
