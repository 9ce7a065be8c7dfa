"""The shareable report of every audit, kept for the board."""

from pathlib import Path

from audit.report.board import identity
from audit.report.model import Report
from harness.config.project import Project
from harness.hashing import digest
from harness.writing import write_together


def store_report(project: Project, report: Report) -> None:
    """Keep the report, in place of an earlier one that it repeats."""
    path = _folder(project, report.benchmark.name) / f"{identity(report)[:32]}.json"
    write_together([(path, report.model_dump_json().encode())])


def stored_reports(project: Project, benchmark_name: str) -> list[Report]:
    """Oldest first."""
    paths = _folder(project, benchmark_name).glob("*.json")
    reports = [Report.model_validate_json(path.read_bytes()) for path in paths]
    return sorted(reports, key=lambda report: report.created)


def _folder(project: Project, benchmark_name: str) -> Path:
    return project.state / "reports" / digest([benchmark_name])[:32]
