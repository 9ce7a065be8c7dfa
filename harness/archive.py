"""The shareable report of every audit, kept for the board."""

import tempfile
from pathlib import Path

from audit.report.board import identity
from audit.report.model import Report
from harness.config.project import Project
from harness.hashing import digest


def store_report(project: Project, report: Report) -> None:
    """Keep the report, in place of an earlier one that it repeats."""
    folder = _folder(project, report.benchmark.name)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
        draft.write(report.model_dump_json().encode())
    Path(draft.name).replace(folder / f"{identity(report)[:32]}.json")


def stored_reports(project: Project, benchmark_name: str) -> list[Report]:
    """Oldest first."""
    paths = _folder(project, benchmark_name).glob("*.json")
    reports = [Report.model_validate_json(path.read_bytes()) for path in paths]
    return sorted(reports, key=lambda report: report.created)


def _folder(project: Project, benchmark_name: str) -> Path:
    return project.state / "reports" / digest([benchmark_name])[:32]
