"""What every check is given, and what it does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from audit.data import Answers
from audit.findings import Checked
from audit.report.run import RunnerName
from harness.case import Case, Entrant
from harness.ledger.consultation import Receipt
from harness.ledger.entrants import Filed

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Record:
    """What the audit has obtained. It holds nothing that another check made."""

    receipt: Receipt | None = None
    """None if the submission failed, or the look was refused."""
    board: Sequence[Filed] = ()
    """Every submission on record, this one included, oldest first."""
    baselines: Mapping[str, Entrant] = field(default_factory=dict)
    files: Mapping[str, Path] = field(default_factory=dict)
    """The submission's own files that its run could read."""
    deterministic: bool = False
    """The submission gave the same answers under another seed."""
    runner: RunnerName = "docker"
    """For a check that runs the submission's model itself."""

    @property
    def answers(self) -> Answers:
        """Only those on record, so that no figure can escape the ledger."""
        return self.receipt.answers if self.receipt else {}


@dataclass(frozen=True)
class Check(ABC, Generic[T_co]):
    case: Case

    def validate(self) -> None:
        """Raise InputError for whatever would stop `run`. No look has been spent yet."""

    @abstractmethod
    def run(self, record: Record) -> Checked[T_co]: ...
