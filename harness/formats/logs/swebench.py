"""Reads SWE-bench's run reports, and the results files of its leaderboard."""

import re
from dataclasses import replace
from pathlib import Path

from audit.logs.log import EvalLog, LogItem
from harness.errors import InputError
from harness.formats.cells import cell_text, listed
from harness.formats.documents import read_json
from harness.formats.limits import extension
from harness.formats.logs.format import LogChoice

SOURCE = "swe-bench"
_JUDGED = ("resolved_ids", "unresolved_ids", "completed_ids", "empty_patch_ids", "error_ids")


def recognises(path: Path, start: str) -> bool:
    keys = re.search(r'"(resolved_ids|no_generation|no_logs)"\s*:|"resolved"\s*:\s*\[\s*"', start)
    return extension(path) == ".json" and bool(keys)


def task_of(path: Path) -> str:
    return SOURCE


def read(path: Path, choice: LogChoice) -> EvalLog:
    report = read_json(path)
    if "resolved_ids" in report:
        resolved, size = set(report["resolved_ids"]), report.get("total_instances")
        # submitted_ids is left out: it can name instances of another data set.
        judged = {key for name in _JUDGED for key in report.get(name, ())}
        not_run = set(report.get("incomplete_ids", ())) - judged
        count = report.get("resolved_instances", len(resolved))
        model = path.name.rsplit(".json", 1)[0].rsplit(".", 1)[0]
    else:
        resolved, size, judged, not_run, count = set(report["resolved"]), None, set(), set(), 0
        folder = path.absolute().parent
        folder = folder.parent if folder.name == "results" else folder
        model = folder.name if path.name == "results.json" else path.stem
    if not size and not choice.items:
        raise InputError(
            path, "lists the successes but not the benchmark's instances. Name them with --items."
        )
    ids = choice.items or sorted(judged | not_run)
    if unknown := sorted(resolved.difference(ids)):
        raise InputError(path, f"resolves instances that the benchmark lacks: {listed(unknown)}.")
    day = re.match(r"(20\d\d)([01]\d)([0-3]\d)_", model)
    return EvalLog(
        path=path,
        source=SOURCE,
        model=model,
        task=SOURCE,
        metric="resolved",
        items=tuple(
            LogItem(cell_text(key), None if key in not_run else float(key in resolved))
            for key in ids
        ),
        date="-".join(day.groups()) if day else None,
        headline=count / size if size else None,
        size=size,
        cut_short=f"{len(not_run):,} instances were never run" if not_run else None,
    )


def with_unlisted(log: EvalLog, known: list[str]) -> EvalLog:
    """Add the instances that a report counts but does not list, named from `known` if it fits."""
    short = (log.size or 0) - len(log.items)
    if log.source != SOURCE or short <= 0:
        return log
    if short > 1_000_000:
        raise InputError(log.path, "total_instances is a million more than the instances listed.")
    own = set(log.ids)
    others = [key for key in known if key not in own]
    names = others if len(others) <= short else []
    names += [f"unlisted-{number}" for number in range(1, short - len(names) + 1)]
    return replace(log, items=(*log.items, *map(LogItem, names)))
