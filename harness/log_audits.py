"""Audits a folder of logs: a report for each model, and an index of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from audit.findings import Notes
from audit.report.board import Board
from audit.report.model import Report
from audit.saturation.results import Standards
from harness.case import Case
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.logs import is_log
from harness.formats.logs.folder import log_tasks
from harness.formats.logs.runs import run_names
from harness.formats.results import Columns, read_results
from harness.intake.log_folder import LogFolder
from harness.intake.logs import log_case, run_case
from harness.intake.options import AuditOptions
from harness.intake.runs import all_runs, with_others
from harness.progress import Progress
from harness.publish.files import folder_names
from harness.publish.log_boards import folder_board, with_audits
from harness.publish.site import write_site
from harness.publish.standings import results_board
from harness.suite import SuiteCase

MAX_MODELS = 50
"""Each audit counts the others as looks, so the work grows with the square of their number."""


@dataclass(frozen=True)
class Audits:
    """What auditing one source gave."""

    reports: list[Report]
    """One, or for logs on several tasks one for each model, best first."""
    index: Board | None = None
    """Where logs hold several models, and their reports were written."""


def audit_logs(
    path: Path,
    options: AuditOptions,
    out: Path | None,
    audit: Callable[[Case | SuiteCase, Path | None], Report],
) -> Audits:
    tasks = log_tasks(path) if options.choice.task is None and is_log(path) else []
    if len(tasks) < 2:
        with log_case(path, options) as case:
            best = audit(case, out)
        indexed = out and options.model is None and is_log(path)
        return Audits(
            [best], _index_of_task(path, options, out, audit) if out and indexed else None
        )
    folder = LogFolder.read(path, tasks, options.choice)
    models = [model for model in folder.models if options.model in (None, model)]
    if not models:
        raise InputError(
            path, f"--model: it holds no {options.model!r}, only {listed(folder.models, 30)}."
        )
    if len(models) > MAX_MODELS:
        raise InputError(path, f"holds over {MAX_MODELS} models. Choose one with --model.")
    places, reports = dict(zip(models, folder_names(models), strict=True)), {}
    for model in models:
        with folder.case(model, options) as given:
            reports[model] = audit(
                given, out / "models" / places[model] if out and models[1:] else out
            )
    if len(models) == 1:
        return Audits(list(reports.values()))
    board = folder_board(folder, reports)
    by_name = {report.submission.name: report for report in reports.values()}
    index = (
        _written(board, {name[:200]: place for name, place in places.items()}, out) if out else None
    )
    return Audits([by_name[entry.name] for entry in board.entries], index)


def _index_of_task(
    path: Path, options: AuditOptions, out: Path, audit: Callable[[Case, Path | None], Report]
) -> Board | None:
    """Beside the report on the best run of one task."""
    runs = all_runs(path, options, Notes())
    if len({run.log.model for run in runs}) < 2:
        return None
    if len(runs) > MAX_MODELS:
        options.progress.tell(
            f"Only the best of {len(runs):,} runs was audited. Name another with --model."
        )
        return None
    names, reports = run_names([run.log for run in runs]), {}
    places = dict(zip(names, folder_names(names), strict=True))
    for name, run in zip(names, runs, strict=True):
        with run_case(run, with_others(run, runs, notes := Notes()), options, notes) as case:
            reports[name] = audit(case, out / "models" / places[name])
    columns, notes = Columns(lower_is_better=options.choice.lower_is_better), Notes()
    try:
        results = read_results(path, columns, options.choice, notes)
    except InputError as error:  # Runs that share no item have reports, and no ranking.
        options.progress.tell(f"No index was written. {error}")
        return None
    board = results_board(runs[0].log.task, results, Standards(), notes)
    return _written(with_audits(board, reports), places, out)


def _written(board: Board, places: Mapping[str, str], out: Path) -> Board:
    links = {
        name: {"report": f"models/{quote(place)}/report.html"} for name, place in places.items()
    }
    entries = tuple(entry.model_copy(update=links[entry.name]) for entry in board.entries)
    write_site(board := board.model_copy(update={"entries": entries}), [], out, None, Progress())
    return board
