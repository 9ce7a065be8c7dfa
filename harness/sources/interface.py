"""What every source of answers does. Each is a module."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from audit.data import Answers
from audit.findings import Checked
from audit.report.run import Manifest, RunnerName, RunRecord
from harness.case import Case
from harness.execution.fingerprint import fingerprint


@dataclass(frozen=True)
class Response:
    """A submission's answers, and how they were obtained."""

    answers: Answers
    """Empty if the submission failed. Further data on which it failed is left out."""
    record: RunRecord
    manifest: Manifest
    submitted: Answers = field(default_factory=dict)
    """The authors' own predictions, where there was a rerun too."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """The submission's own files that its run could read, by the names that it knew."""
    transcribed: bool = False
    """benchvet wrote the answers down, so an unusable one is wrong and no slip in the format."""

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.manifest)


class Source(Protocol):
    def applies(self, case: Case) -> bool: ...

    def validate(self, case: Case) -> None:
        """Refuse bad input now: in a suite, other tasks' looks are spent before `answer`."""

    def answer(self, case: Case, runner: RunnerName, *, reuse: bool) -> Checked[Response]:
        """A submission's fault is a finding. With `reuse`, a known fingerprint is not run again."""
