"""Reads the file of totals that lm-evaluation-harness writes beside its samples."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from audit.logs.log import GroupTotals
from harness.formats.documents import read_json
from harness.formats.limits import peek
from harness.formats.logs.format import number, settings

Totals = dict[str, Any]

_TIME = r"(?P<time>\d{4}-\d\d-\d\dT[\d:.-]*\d)"
SAMPLES = re.compile(rf"samples_(?P<task>.+)_{_TIME}\.jsonl")
_TOTALS = re.compile(rf"(?P<stem>.+)_{_TIME}\.json")
"""The stem is `results`, or `x` under `--output_path x.json`."""


def samples_beside(path: Path) -> list[Path] | None:
    """The samples of the run whose totals this file holds. None if it is no such file."""
    if not (time := _time_of_totals(path)):
        return None
    named = ((file, SAMPLES.match(file.name)) for file in sorted(path.parent.iterdir()))
    return [file for file, parts in named if parts and parts["time"] == time]


def read_totals(samples: Path) -> Totals:
    """Empty if they are not beside the samples."""
    path = _totals_of(samples)
    return dict(read_json(path)) if path else {}


def groups(samples: Iterable[Path]) -> dict[str, set[str]]:
    """The tasks of each group in these runs."""
    found = defaultdict[str, set[str]](set)
    for path in set(filter(None, map(_totals_of, samples))):
        totals = read_json(path)
        for group in totals.get("group_subtasks") or ():
            found[group] |= _tasks_under(totals, group)
    return {group: tasks for group, tasks in found.items() if tasks}


def headline(totals: Totals, name: str, metric: str, filter: str) -> float | None:
    reported = totals.get("results", {}).get(name, {})
    return number(reported.get(f"{metric},{filter}", reported.get(metric)))


def size(totals: Totals, task: str) -> int | None:
    original = totals.get("n-samples", {}).get(task, {}).get("original")
    return original and int(original)


def group_totals(totals: Totals, group: str | None, metric: str, filter: str) -> GroupTotals | None:
    if not group or not (tasks := _tasks_under(totals, group)):
        return None
    whole = sum(size(totals, task) or 0 for task in tasks)
    return GroupTotals(headline(totals, group, metric, filter), whole)


def terms(totals: Totals, task: str) -> dict[str, str]:
    config = totals.get("configs", {}).get(task, {})
    generation = config.get("generation_kwargs") or {}
    return settings(
        tries=config.get("repeats"),
        shots=totals.get("n-shot", {}).get(task, config.get("num_fewshot")),
        chat_template=totals["chat_template"] is not None if "chat_template" in totals else None,
        temperature=generation.get("temperature"),
        max_tokens=generation.get("max_gen_toks", generation.get("max_new_tokens")),
    )


def _time_of_totals(path: Path) -> str | None:
    if not (parts := _TOTALS.fullmatch(path.name)) or not path.is_file():
        return None
    known = parts["stem"] == "results" or re.search(r'"(group_subtasks|n-shot)"\s*:', peek(path))
    return parts["time"] if known else None


def _totals_of(samples: Path) -> Path | None:
    parts = SAMPLES.match(samples.name)
    named = sorted(samples.parent.glob(f"*_{parts['time']}.json")) if parts else []
    return next(filter(_time_of_totals, named), None)


def _tasks_under(totals: Totals, group: str) -> set[str]:
    """At any depth."""
    members = dict(totals.get("group_subtasks") or {})
    found: set[str] = set()
    waiting = list(members.pop(group, ()))
    while waiting:
        name = waiting.pop()
        waiting += (inner := members.pop(name, ()))
        if not inner:
            found.add(name)
    return found
