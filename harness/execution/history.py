"""The first answers that each fingerprint gave."""

from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from audit.data import Answers
from audit.metrics.predictions import Predictions
from audit.report.run import Manifest, RunRecord
from harness.execution.fingerprint import fingerprint
from harness.runners.workspace import Workspace, read_record, write_record


@dataclass(frozen=True)
class Earlier:
    answers: Answers
    record: RunRecord
    manifest: Manifest


def recall(workspace: Workspace, manifest: Manifest) -> Earlier | None:
    path = _path(workspace, manifest)
    if not path.exists():
        return None
    stored = read_record(path)
    answers = msgspec.convert(stored["answers"], dict[str, tuple[Predictions, ...]])
    record = RunRecord.model_validate(stored["record"])
    return Earlier(answers, record, Manifest.model_validate(stored["manifest"]))


def remember(workspace: Workspace, result: Earlier) -> Earlier | None:
    """Store the result if it is the first of its fingerprint. Otherwise return that first one."""
    path = _path(workspace, result.manifest)
    with workspace.exclusive(path.name):
        if first := recall(workspace, result.manifest):
            return first
        content = {
            "answers": {name: list(map(asdict, runs)) for name, runs in result.answers.items()},
            "record": result.record.model_dump(mode="json"),
            "manifest": result.manifest.model_dump(mode="json"),
        }
        write_record(path, content)
    return None


def _path(workspace: Workspace, manifest: Manifest) -> Path:
    return workspace.state / "runs" / f"{fingerprint(manifest)}.json"
