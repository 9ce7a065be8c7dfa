"""Lines up the items of several logs, and joins a model's tasks into one run."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from audit.logs.log import EvalLog, same_figure
from harness.errors import InputError


def with_shared_ids(logs: list[EvalLog]) -> list[EvalLog]:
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


def pooled(logs: list[EvalLog], name: str) -> list[EvalLog]:
    """Each run's tasks as one, in which every item weighs the same."""
    return [pool(parts, name) for parts in _whole_runs(logs)]


def pool(parts: list[EvalLog], name: str) -> EvalLog:
    items = tuple(replace(i, id=f"{part.task}/{i.id}") for part in parts for i in part.items)
    sizes, last = [len(part.items) for part in parts], parts[-1]
    group = last.group if all(part.group == last.group for part in parts) else None
    headlines = [part.headline for part in parts if part.headline is not None]
    headline = fmean(headlines, sizes) if len(headlines) == len(parts) else None
    aggregation = next((part.aggregation for part in parts if part.aggregation), None)
    if last.class_metric:
        aggregation = "the mean of its tasks' scores, weighted by size"
    if group and group.headline is not None:
        weighted = headline is not None and same_figure(headline, group.headline)
        if headlines and not weighted and same_figure(fmean(headlines), group.headline):
            aggregation = f"the mean of its {len(parts):,} tasks' scores, whatever their sizes"
        headline = group.headline
    elif last.class_metric:
        headline = None
    keys = dict.fromkeys(key for part in parts for key in part.terms)
    values = {key: sorted({part.terms[key] for part in parts if key in part.terms}) for key in keys}
    return replace(
        last,
        task=name,
        items=items,
        headline=headline,
        size=max(sum(part.size or len(part.items) for part in parts), group.size if group else 0),
        cut_short=next((part.cut_short for part in parts if part.cut_short), None),
        terms={key: ", ".join(some) for key, some in values.items()},
        subtasks=tuple(part.task for part in parts),
        parts=tuple(parts),
        aggregation=aggregation,
        group=group,
    )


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
