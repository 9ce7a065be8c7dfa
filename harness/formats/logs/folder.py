"""Finds the logs at a path, and lines up their items."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from audit.findings import Notes
from audit.logs.checks import check_log
from audit.logs.log import EvalLog
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.dates import parse_dates
from harness.formats.limits import extension, peek, require_file
from harness.formats.logs import helm, inspect_ai, lm_eval, swebench
from harness.formats.logs.format import LogChoice, LogFormat, choose

FORMATS: tuple[LogFormat, ...] = (inspect_ai, lm_eval, helm, swebench)


def is_log(path: Path) -> bool:
    """Whether this is an evaluation log, or a folder with some anywhere inside."""
    if path.is_dir():
        return not (path / "submission.yaml").exists() and any(map(is_log, _candidates(path)))
    return path.is_file() and (bool(_format_of(path)) or lm_eval.samples_beside(path) is not None)


def read_logs(path: Path, choice: LogChoice, notes: Notes) -> list[EvalLog]:
    """Every run of the chosen task, oldest first. An id means the same item in all of them."""
    files, tasks = _log_files(path), {}
    for file, tool in files.items():
        with _well_formed(file, tool):
            tasks[file] = tool.task_of(file)
    with _well_formed(path, lm_eval):
        grouped = lm_eval.subtasks(files, choice.task) if choice.task else set()
    held = sorted(set(tasks.values()))
    wanted = grouped.intersection(held) or _chosen_tasks(path, held, choice.task)
    logs = [_read(file, files[file], choice) for file in files if tasks[file] in wanted]
    if choice.scored and len(metrics := sorted({log.metric for log in logs})) > 1:
        raise InputError(path, f"its logs have different metrics: {listed(metrics)}. Part them.")
    logs.sort(key=lambda log: log.date or "")
    known = list(dict.fromkeys(key for log in logs for key in log.ids))
    logs = _with_shared_ids([swebench.with_unlisted(log, known) for log in logs])
    for log in logs:
        check_log(log, notes, scored=choice.scored)
    return _pooled(logs, choice.task or "") if len(wanted) > 1 else logs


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
        files = lm_eval.samples_beside(path) or [path]
    if found := {file: tool for file in files if (tool := _format_of(file))}:
        return found
    if any(lm_eval.samples_beside(file) is not None for file in files):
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
        return replace(log, date=date, size=log.size and int(log.size))


def _chosen_tasks(path: Path, tasks: list[str], wanted: str | None) -> list[str]:
    if wanted and wanted not in tasks:
        for pattern in (wanted, f"*/{wanted}", f"{wanted}[_:]*"):
            if matching := [task for task in tasks if fnmatchcase(task, pattern)]:
                return matching
    return [choose(path, "task", tasks, wanted, True)]


def _with_shared_ids(logs: list[EvalLog]) -> list[EvalLog]:
    """Give each item the id that it first had, since a shuffle or a subset renumbers items."""
    first_id: dict[tuple[str, str, int], str] = {}
    taken: Counter[tuple[str, str]] = Counter()
    renamed = []
    for log in logs:
        copies: Counter[str] = Counter()
        items = []
        for item in log.items:
            if item.content is None:
                items.append(item)
                continue
            copies[item.content] += 1
            key = (log.task, item.content, copies[item.content])
            if key not in first_id:
                taken[log.task, item.id] += 1
                uses = taken[log.task, item.id]
                first_id[key] = item.id if uses == 1 else f"{item.id}~{uses}"
            items.append(replace(item, id=first_id[key]))
        if len({item.id for item in items}) < len(items):
            raise InputError(log.path, "lacks some samples, and numbers the rest unlike its peers.")
        renamed.append(replace(log, items=tuple(items)))
    return renamed


def _pooled(logs: list[EvalLog], name: str) -> list[EvalLog]:
    pooled = []
    for parts in _whole_runs(logs):
        items = tuple(replace(i, id=f"{part.task}/{i.id}") for part in parts for i in part.items)
        totals = [part.headline * len(part.items) for part in parts if part.headline is not None]
        pooled.append(
            replace(
                parts[-1],
                task=name,
                items=items,
                headline=sum(totals) / len(items) if len(totals) == len(parts) else None,
                size=sum(part.size or len(part.items) for part in parts),
                subtasks=tuple(part.task for part in parts),
            )
        )
    return pooled


def _whole_runs(logs: list[EvalLog]) -> list[list[EvalLog]]:
    """Tasks with one time stay together. They join the model's last run unless they repeat any."""
    batches: defaultdict[tuple[str, str], list[EvalLog]] = defaultdict(list)
    for log in logs:
        batches[log.model, f"{log.path.parent} {log.date or log.path}"].append(log)
    runs: list[list[EvalLog]] = []
    last: dict[str, list[EvalLog]] = {}
    for (model, _), batch in batches.items():
        tasks = {log.task for log in batch}
        if model not in last or any(log.task in tasks for log in last[model]):
            last[model] = []
            runs.append(last[model])
        last[model] += batch
    return runs


def run_names(logs: Sequence[EvalLog]) -> list[str]:
    """Runs of one model are numbered, oldest first."""
    runs, seen = Counter(log.model for log in logs), Counter[str]()
    names = []
    for log in logs:
        seen[log.model] += 1
        names.append(log.model if runs[log.model] == 1 else f"{log.model}#{seen[log.model]}")
    return names
