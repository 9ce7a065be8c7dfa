"""Finds the logs at a path, and reads the runs of one task."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from audit.findings import Notes
from audit.logs.checks import check_extent, check_headline, check_log
from audit.logs.log import EvalLog
from audit.metrics.rule import LabelError
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.dates import parse_dates
from harness.formats.limits import extension, peek, require_file
from harness.formats.logs import helm, inspect_ai, lm_eval, lm_eval_totals, swebench
from harness.formats.logs.format import LogChoice, LogFormat, choose
from harness.formats.logs.runs import pooled, with_shared_ids

FORMATS: tuple[LogFormat, ...] = (inspect_ai, lm_eval, helm, swebench)


def is_log(path: Path) -> bool:
    """Whether this is an evaluation log, or a folder with some anywhere inside."""
    if path.is_dir():
        return not (path / "submission.yaml").exists() and any(map(is_log, _candidates(path)))
    return path.is_file() and (
        bool(_format_of(path)) or lm_eval_totals.samples_beside(path) is not None
    )


def read_logs(path: Path, choice: LogChoice, notes: Notes) -> list[EvalLog]:
    """Every run of the chosen task, oldest first. An id means the same item in all of them."""
    files = _log_files(path)
    tasks, groups = _tasks_and_groups(path, files)
    held = sorted(set(tasks.values()))
    whole = [name for name, members in groups.items() if members.issuperset(held)]
    if choice.task is None and len(held) > 1 and len(whole) == 1:
        choice = replace(choice, task=whole[0])
    grouped = groups.get(choice.task or "", set()).intersection(held)
    wanted = grouped or _chosen_tasks(path, held, list(groups), choice.task)
    logs = [_read(file, files[file], choice) for file in files if tasks[file] in wanted]
    if choice.scored and len(metrics := sorted({log.metric for log in logs})) > 1:
        raise InputError(path, f"its logs have different metrics: {listed(metrics)}. Part them.")
    logs.sort(key=lambda log: log.date or "")
    known = list(dict.fromkeys(key for log in logs for key in log.ids))
    logs = with_shared_ids([swebench.with_unlisted(log, known) for log in logs])
    for log in logs:
        check_log(log, notes, scored=choice.scored)
    if len(wanted) == 1 and not grouped:
        return logs
    logs = pooled(logs, choice.task or "")
    for log in logs:
        if choice.scored and log.group:
            check_headline(log, notes)
            check_extent(log, notes)
    return logs


def log_tasks(path: Path) -> list[str]:
    """Those that the tool reports at the top: a group stands for its members."""
    tasks, groups = _tasks_and_groups(path, _log_files(path))
    held = set(tasks.values())
    top: dict[str, set[str]] = {}
    for name in sorted(groups, key=lambda name: -len(groups[name])):
        if (members := groups[name] & held) and all(map(members.isdisjoint, top.values())):
            top[name] = members
    return sorted([*top, *held.difference(*top.values())])


def _tasks_and_groups(
    path: Path, files: dict[Path, LogFormat]
) -> tuple[dict[Path, str], dict[str, set[str]]]:
    tasks = {}
    for file, tool in files.items():
        with _well_formed(file, tool):
            tasks[file] = tool.task_of(file)
    with _well_formed(path, lm_eval):
        return tasks, lm_eval_totals.groups(files)


def _candidates(folder: Path) -> list[Path]:
    # Links are not followed: one in a stranger's folder could lead to a private file.
    return sorted(
        file
        for file in folder.rglob("*")
        if extension(file) in (".eval", ".json", ".jsonl")
        and file.is_file()
        and not file.is_symlink()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )


def _format_of(path: Path) -> LogFormat | None:
    start = peek(path) if extension(path) in (".json", ".jsonl") else ""
    return next((tool for tool in FORMATS if tool.recognises(path, start)), None)


def _log_files(path: Path) -> dict[Path, LogFormat]:
    if path.is_dir():
        files = _candidates(path)
    else:
        require_file(path)
        files = lm_eval_totals.samples_beside(path) or [path]
    if found := {file: tool for file in files if (tool := _format_of(file))}:
        return found
    if any(lm_eval_totals.samples_beside(file) is not None for file in files):
        raise InputError(path, "holds only totals. Run lm_eval again with --log_samples.")
    raise InputError(path, "holds no lm-evaluation-harness, Inspect, HELM or SWE-bench log.")


@contextmanager
def _well_formed(path: Path, tool: LogFormat) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(path, f"is not laid out as {tool.SOURCE} logs are: {cause}.") from None


def _read(path: Path, tool: LogFormat, choice: LogChoice) -> EvalLog:
    with _well_formed(path, tool):
        log = tool.read(path, choice)
        if not log.items and not log.size:
            raise InputError(path, "holds no items.")
        date = parse_dates([log.date])[0].isoformat() if log.date else None
        higher = log.higher_is_better and not (choice.lower_is_better and not log.class_metric)
        log = replace(log, date=date, size=log.size and int(log.size), higher_is_better=higher)
    if choice.scored and log.class_metric and not _has_value(log):
        raise InputError(
            path, f"{log.metric} has no value on its classes. Choose another --metric."
        )
    return log


def _has_value(log: EvalLog) -> bool:
    try:
        return log.scored.defined
    except LabelError:
        return False


def _chosen_tasks(path: Path, tasks: list[str], groups: list[str], wanted: str | None) -> list[str]:
    if wanted and wanted not in tasks:
        for pattern in (wanted, f"*/{wanted}", f"{wanted}[_:]*"):
            if matching := [task for task in tasks if fnmatchcase(task, pattern)]:
                return matching
    return [choose(path, "task", [*groups, *tasks] if len(tasks) > 1 else tasks, wanted, True)]
