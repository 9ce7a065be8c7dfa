"""Boards of evaluation logs that show the audits made of them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from audit.findings import Notes
from audit.logs.log import EvalLog
from audit.report.board import Board, Entry
from audit.report.model import Report
from audit.saturation.ranks import plain_ranks
from audit.statistics.summary import summarise
from audit.suite.logs import on_items
from audit.suite.standings import rank_suite
from audit.values import NotChecked
from harness.archive import latest_audit
from harness.formats.logs import LogChoice, read_logs
from harness.formats.logs.runs import run_names
from harness.intake.log_folder import LogFolder
from harness.publish.entries import audited_entry, plain_entry


def audits_made(path: Path, choice: LogChoice) -> dict[str, Report]:
    """By the names of the board's rows."""
    logs = read_logs(path, choice, Notes())
    found = zip(run_names(logs), map(latest_audit, logs), strict=True)
    return {name: report for name, report in found if report}


def with_audits(board: Board, reports: Mapping[str, Report]) -> Board:
    """`reports` are by the rows' names."""
    entries = (audited_entry(entry, reports.get(entry.name), ()) for entry in board.entries)
    return board.model_copy(update={"entries": tuple(entries)})


def folder_board(folder: LogFolder, reports: Mapping[str, Report]) -> Board:
    """Models by tasks. `reports` are by model, and give every figure but the ranges of ranks."""
    suite, models = folder.suite, list(reports)
    totals = np.array([report.score.value for report in reports.values() if report.score])
    higher = suite.weighting.higher_is_better
    ranks, ranges, ranking = plain_ranks(totals if higher else -totals), None, None
    runs = [[folder.latest(model, task) for model in models] for task in folder.logs]
    skipped = list(suite.not_checked)
    if all(map(_same_items, runs)):
        scored = (
            [summarise([on_items(log, next(filter(None, logs)))]) for log in logs] for logs in runs
        )
        ranking = rank_suite(suite, models, scored)
        ranges = ranking.ranges
    if ranges is None:
        reason = "The models were not all run on the same items, or a task has too few."
        skipped.append(
            NotChecked(check="entries.rank_range", reason=reason, supply="Run every item.")
        )
    entries: list[Entry] = []
    for at in np.argsort(ranks, kind="stable"):
        report = reports[models[at]]
        row = {
            "task_scores": tuple(task.score and task.score.value for task in report.tasks),
            "rank_range": None if ranges is None else tuple(ranges[at].tolist()),
            "interval": report.score and report.score.interval,
            "date": None,
        }
        entry = plain_entry(report, int(ranks[at]), float(totals[at])).model_copy(update=row)
        entries.append(audited_entry(entry, report, ()))
    return Board(
        title=suite.name,
        metric=suite.metric,
        higher_is_better=higher,
        percent=False,
        n_items=sum(one.n for one in suite.strata),
        entries=tuple(entries),
        tasks=tuple(one.name for one in suite.strata),
        suite=ranking.summary if ranking else None,
        head_to_head=ranking.head_to_head if ranking else None,
        not_checked=tuple(skipped),
    )


def _same_items(logs: Sequence[EvalLog | None]) -> bool:
    return len({frozenset(log.ids) for log in logs if log}) == 1
