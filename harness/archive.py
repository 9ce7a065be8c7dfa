"""The shareable report of every audit, kept for the board."""

import hashlib
import json
import tempfile
from pathlib import Path

from audit.report.model import Report
from harness.config.project import Project


def store_report(project: Project, report: Report) -> None:
    """Keep the report, in place of an earlier one for the same submission and fingerprint."""
    folder = _folder(project, report.benchmark.name)
    folder.mkdir(parents=True, exist_ok=True)
    key = _digest(report.submission.team, report.submission.name, report.fingerprint)
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
        draft.write(report.model_dump_json().encode())
    Path(draft.name).replace(folder / f"{key}.json")


def stored_reports(project: Project, benchmark_name: str) -> list[Report]:
    """Oldest first."""
    paths = _folder(project, benchmark_name).glob("*.json")
    reports = [Report.model_validate_json(path.read_bytes()) for path in paths]
    return sorted(reports, key=lambda report: report.created)


def _folder(project: Project, benchmark_name: str) -> Path:
    return project.state / "reports" / _digest(benchmark_name)


def _digest(*names: str | None) -> str:
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32]
