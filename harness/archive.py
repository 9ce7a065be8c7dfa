"""The shareable report of every audit, kept for the board."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from audit.logs.log import EvalLog
from audit.report.board import identity
from audit.report.model import Report
from harness.case import Case
from harness.config.project import Project, user_cache
from harness.hashing import digest
from harness.writing import write_together


def store_report(case: Case, report: Report) -> None:
    """Keep the report, in place of an earlier one that it repeats, whose date it keeps."""
    if case.log:
        path = _of_log(case.log.result)
    else:
        path = _folder(case.project, report.benchmark.name) / f"{identity(report)[:32]}.json"
        with suppress(FileNotFoundError, ValidationError):  # A damaged one is just replaced.
            earlier = Report.model_validate_json(path.read_bytes())
            first = earlier.first_audited or earlier.created
            report = report.model_copy(update={"first_audited": first})
    write_together([(path, report.model_dump_json().encode())])


def latest_audit(log: EvalLog) -> Report | None:
    """This user's, of a log with the same results, wherever the file was."""
    path = _of_log(log)
    return Report.model_validate_json(path.read_bytes()) if path.is_file() else None


def stored_reports(project: Project, benchmark_name: str) -> list[Report]:
    """Oldest first."""
    paths = _folder(project, benchmark_name).glob("*.json")
    reports = [Report.model_validate_json(path.read_bytes()) for path in paths]
    return sorted(reports, key=lambda report: report.created)


def _of_log(log: EvalLog) -> Path:
    results = [log.model, log.metric, log.date, log.headline, log.texts, log.scores]
    return user_cache() / "reports" / f"{digest(results)[:32]}.json"


def _folder(project: Project, benchmark_name: str) -> Path:
    return project.state / "reports" / digest([benchmark_name])[:32]
