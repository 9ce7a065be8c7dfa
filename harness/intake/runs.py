"""The finished runs that evaluation logs, or a table of per-item results, hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from audit.findings import Notes
from audit.logs.checks import check_log
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.limits import extension
from harness.formats.logs import EvalLog, LogItem, is_log, read_logs
from harness.formats.logs.runs import run_names
from harness.formats.results import read_results
from harness.intake.options import AuditOptions

AUTHORS = "authors"
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")


@dataclass(frozen=True)
class Run:
    log: EvalLog
    team: str
    groups: tuple[str, ...] | None = None


def holds_results(path: Path) -> bool:
    """Whether this is a log, a folder of logs or a table, and not a submission."""
    return is_log(path) or (path.is_file() and extension(path) in _TABLES)


def all_runs(path: Path, options: AuditOptions, notes: Notes) -> list[Run]:
    """Logs in one folder are one team's. A table's rows are separate teams, unless it says not."""
    if not is_log(path):
        return _table_runs(path, options, notes)
    return [Run(log, options.team or AUTHORS) for log in read_logs(path, options.choice, Notes())]


def with_others(audited: Run, runs: Sequence[Run], notes: Notes) -> list[Run]:
    """Checks the run's log, and gives the other runs on the same items."""
    check_log(audited.log, notes)
    items = set(audited.log.ids)
    others = [run for run in runs if run is not audited and set(run.log.ids) == items]
    if apart := len(runs) - 1 - len(others):
        reason = f"{apart:,} other runs cover different items, and are not counted as evaluations."
        notes.skip("reuse.other_runs", reason, "Include them in `--consultations`.")
    return others


def _table_runs(path: Path, options: AuditOptions, notes: Notes) -> list[Run]:
    columns = replace(options.columns, lower_is_better=options.choice.lower_is_better)
    results = read_results(path, columns, options.choice, notes)
    if results.item_scores is None:
        raise InputError(
            path,
            "holds only totals, and an audit needs a result for each item. "
            "`benchvet saturation` and `benchvet reuse` work from totals.",
        )
    return [
        Run(
            EvalLog(
                path=path,
                source="table",
                model=entry.name,
                task=path.name.partition(".")[0],
                metric=results.metric,
                items=tuple(map(LogItem, results.items, scores)),
                date=entry.date,
                higher_is_better=results.higher_is_better,
                terms=entry.terms,
            ),
            entry.team or entry.name,
            results.groups,
        )
        for entry, scores in zip(results.entries, results.item_scores.tolist(), strict=True)
    ]


def chosen_run(path: Path, runs: Sequence[Run], model: str | None) -> Run:
    """The named model's latest run. With none named, the best of the fullest runs."""
    if model is None:
        sign = 1 if runs[0].log.higher_is_better else -1
        return max(runs, key=lambda run: (len(run.log.items), sign * run.log.value))
    names = run_names([run.log for run in runs])
    for name, run in zip(reversed(names), reversed(runs), strict=True):
        if model in (name, run.log.model):
            return run
    raise InputError(path, f"--model: it holds no {model!r}, only {listed(names, 30)}.")
