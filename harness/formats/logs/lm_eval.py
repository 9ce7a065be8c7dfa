"""Reads the samples that lm-evaluation-harness writes with --log_samples."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from audit.logs.log import EvalLog
from harness.errors import InputError
from harness.formats.cells import cell_text
from harness.formats.documents import read_json, read_json_lines
from harness.formats.limits import extension
from harness.formats.logs.format import LogChoice, choose, number
from harness.formats.logs.lm_eval_items import Row, read_items

SOURCE = "lm-eval"
_SAMPLES = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d:.-]*\d)\.jsonl")
_TOTALS = re.compile(r"results_(?P<time>\d{4}-.*)\.json")
_NOT_PER_ITEM = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte")


def recognises(path: Path, start: str) -> bool:
    keys = '"doc_id"' in start and re.search(r'"(filtered_resps|resps|doc_hash)"', start)
    return extension(path) == ".jsonl" and bool(keys)


def samples_beside(path: Path) -> list[Path] | None:
    """The samples of the run whose totals this file holds. None if it is no such file."""
    if not (totals := _TOTALS.fullmatch(path.name)):
        return None
    named = ((file, _SAMPLES.match(file.name)) for file in sorted(path.parent.iterdir()))
    return [file for file, parts in named if parts and parts["time"] == totals["time"]]


def task_of(path: Path) -> str:
    parts = _SAMPLES.match(path.name)
    return parts["task"] if parts else "samples"


def subtasks(samples: Iterable[Path], group: str) -> set[str]:
    """The tasks that the runs' totals list under this group, at any depth."""
    found: set[str] = set()
    for path in set(filter(None, map(_totals_of, samples))):
        members = read_json(path).get("group_subtasks") or {}
        waiting = [group]
        while waiting:
            inner = members.pop(waiting.pop(), ())
            waiting += inner
            found.update(inner)
    return found


def _totals_of(samples: Path) -> Path | None:
    parts = _SAMPLES.match(samples.name)
    path = samples.with_name(f"results_{parts['time']}.json") if parts else None
    return path if path and path.is_file() else None


def read(path: Path, choice: LogChoice) -> EvalLog:
    parts, task = _SAMPLES.match(path.name), task_of(path)
    totals = read_json(totals_path) if (totals_path := _totals_of(path)) else {}
    rows = list(read_json_lines(path))
    reported = totals.get("results", {}).get(task, {})
    filters = _filters(rows, reported)
    kept = choose(path, "filter", filters, choice.filter, choice.scored)
    rows = [row for row, name in zip(rows, filters, strict=True) if name == kept]
    if len({row["doc_id"] for row in rows}) < len(rows):
        raise InputError(path, "lists some items more than once. Give one run's samples.")
    rows.sort(key=lambda row: row["doc_id"])
    config = totals.get("configs", {}).get(task, {})
    metric = choose(path, "metric", _metrics(rows, config), choice.metric, choice.scored)
    sizes = totals.get("n-samples", {}).get(task, {})
    unnamed = path.absolute().parent.name if parts else path.name.rsplit(".jsonl", 1)[0]
    return EvalLog(
        path=path,
        source=SOURCE,
        model=cell_text(totals.get("model_name") or unnamed),
        task=task,
        metric=metric,
        items=read_items(rows, metric),
        date=parts["time"][:11] + parts["time"][11:19].replace("-", ":") if parts else None,
        headline=number(reported.get(f"{metric},{kept}", reported.get(metric))),
        higher_is_better=totals.get("higher_is_better", {}).get(task, {}).get(metric) is not False,
        size=sizes.get("original"),
        terms={"tries": str(config["repeats"])} if "repeats" in config else {},
    )


def _filters(rows: list[Row], reported: Row) -> list[str]:
    """Old samples name no filter. They list every item once for each, in the totals' order."""
    names = dict(enumerate(dict.fromkeys(k.partition(",")[2] for k in reported if "," in k), 1))
    passes: Counter[Any] = Counter()
    filters = []
    for row in rows:
        passes[row["doc_id"]] += 1
        turn = passes[row["doc_id"]]
        filters.append(row.get("filter") or names.get(turn, "none" if turn == 1 else f"pass{turn}"))
    return filters


def _metrics(rows: list[Row], config: Row) -> list[str]:
    """The metrics that are means over items, which BLEU and perplexity are not."""
    pooled = {
        entry.get("metric")
        for entry in config.get("metric_list") or ()
        if entry.get("aggregation", "mean") not in ("mean", "nanmean")
    }
    names = dict.fromkeys(name for row in rows for name in row.get("metrics", row))
    return [
        name
        for name in names
        if name not in {"doc_id", "target", *_NOT_PER_ITEM, *pooled}
        and any(number(row.get(name)) is not None for row in rows)
    ]
