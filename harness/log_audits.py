"""Audits a folder of logs: a report for each model, and an index of them."""

from collections.abc import Callable, Mapping
from copy import deepcopy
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
from harness.intake.logs import run_case
from harness.intake.options import AuditOptions
from harness.intake.runs import Run, all_runs, chosen_run, with_others
from harness.progress import Progress
from harness.publish.files import folder_names
from harness.publish.log_boards import folder_board, with_audits
from harness.publish.site import INDEX, write_site
from harness.publish.standings import results_board
from harness.suite import SuiteCase

MAX_MODELS = 50
"""Each audit counts the others as looks, so the work grows with the square of their number."""

Places = dict[Path, str | None]
"""The folders in which to write a report, each with the address of the board that lists it."""
Auditor = Callable[[Case | SuiteCase, Places], Report]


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
    audit: Auditor,
) -> Audits:
    tasks = log_tasks(path) if options.choice.task is None and is_log(path) else []
    if len(tasks) < 2:
        return _audit_task(path, options, out, audit)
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
                given, _in_index(out, places[model]) if out and models[1:] else alone(out)
            )
    if len(models) == 1:
        return Audits(list(reports.values()))
    board = folder_board(folder, reports)
    by_name = {report.submission.name: report for report in reports.values()}
    index = (
        _written(board, {name[:200]: place for name, place in places.items()}, out) if out else None
    )
    return Audits([by_name[entry.name] for entry in board.entries], index)


def _audit_task(path: Path, options: AuditOptions, out: Path | None, audit: Auditor) -> Audits:
    """The report on the best run, and where logs hold several models, an index of them all."""
    runs = all_runs(path, options, notes := Notes())
    best = chosen_run(path, runs, options.model)

    def audited(run: Run, places: Places) -> Report:
        own = deepcopy(notes)
        with run_case(run, with_others(run, runs, own), options, own) as case:
            return audit(case, places)

    several = is_log(path) and options.model is None and len({r.log.model for r in runs}) > 1
    if out and several and len(runs) > MAX_MODELS:
        options.progress.tell(
            f"Only the best of {len(runs):,} runs was audited. Name another with --model."
        )
    if not (out and several) or len(runs) > MAX_MODELS:
        return Audits([audited(best, alone(out))])
    columns, read = Columns(lower_is_better=options.choice.lower_is_better), Notes()
    try:
        results = read_results(path, columns, options.choice, read)
    except InputError as error:  # Runs that share no item have reports, and no ranking.
        options.progress.tell(f"No index was written. {error}")
        results = None
    names = run_names([run.log for run in runs])
    places = dict(zip(names, folder_names(names), strict=True))
    reports, first = {}, []
    for name, run in zip(names, runs, strict=True):
        folders = _in_index(out, places[name]) | ({out: INDEX} if run is best else {})
        reports[name] = audited(run, folders if results else dict.fromkeys(folders))
        first += [reports[name]] * (run is best)
    if results is None:
        return Audits(first)
    board = results_board(runs[0].log.task, results, Standards(), read)
    return Audits(first, _written(with_audits(board, reports), places, out))


def alone(out: Path | None) -> Places:
    return {out: None} if out else {}


def _in_index(out: Path, place: str) -> Places:
    return {out / "models" / place: f"../../{INDEX}"}


def _written(board: Board, places: Mapping[str, str], out: Path) -> Board:
    links = {
        name: {"report": f"models/{quote(place)}/report.html"} for name, place in places.items()
    }
    entries = tuple(entry.model_copy(update=links[entry.name]) for entry in board.entries)
    write_site(board := board.model_copy(update={"entries": entries}), [], out, None, Progress())
    return board
