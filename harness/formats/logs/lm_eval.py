"""Reads the samples that lm-evaluation-harness writes with --log_samples."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from harness.errors import InputError
from harness.formats.cells import cell_text
from harness.formats.documents import read_json, read_json_lines
from harness.formats.limits import extension
from harness.formats.logs.log import EvalLog, LogChoice, LogItem, choose, number

SOURCE = "lm-eval"
_SAMPLES = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d:.-]*\d)\.jsonl")
_TOTALS = re.compile(r"results_(?P<time>\d{4}-.*)\.json")
_NOT_PER_ITEM = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte")
_ASKING = re.compile("question|problem|query|prompt|instruction", re.IGNORECASE)

Row = dict[str, Any]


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


def read(path: Path, choice: LogChoice) -> EvalLog:
    parts, task = _SAMPLES.match(path.name), task_of(path)
    totals_path = path.with_name(f"results_{parts['time']}.json") if parts else None
    totals = read_json(totals_path) if totals_path and totals_path.is_file() else {}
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
    fields = _text_fields(rows)
    sizes = totals.get("n-samples", {}).get(task, {})
    unnamed = path.absolute().parent.name if parts else path.name.rsplit(".jsonl", 1)[0]
    return EvalLog(
        path=path,
        source=SOURCE,
        model=cell_text(totals.get("model_name") or unnamed),
        task=task,
        metric=metric,
        items=tuple(_item(row, metric, fields) for row in rows),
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


def _requests(row: Row) -> list[list[Any]]:
    """Each request's arguments: the prompt, then a continuation or the generation settings."""
    given = row.get("arguments") or []
    return [list(one.values()) for one in given.values()] if isinstance(given, dict) else given


def _prompt(row: Row) -> str:
    prompt = next((request[0] for request in _requests(row)), "")
    prompt = cell_text(prompt[0] if isinstance(prompt, list) and len(prompt) == 1 else prompt)
    if prompt.startswith('[{"role"'):
        # Runs against an API hold their chat messages as JSON.
        return "\n".join(cell_text(message["content"]) for message in json.loads(prompt))
    return prompt


def _text_fields(rows: list[Row]) -> list[str]:
    """The fields that make up the question: the long ones, among those that the prompts show."""
    sample = rows[:: len(rows) // 200 + 1]
    docs = [row.get("doc") or {} for row in sample]
    prompts = [_prompt(row) for row in sample]
    targets = [cell_text(row.get("target")) for row in sample]
    cells = {
        key: [cell_text(doc.get(key)).strip() for doc in docs]
        for key, value in docs[0].items()
        if isinstance(value, str)
    }

    def mostly_within(key: str, wholes: list[str]) -> bool:
        found = sum(cell in whole for cell, whole in zip(cells[key], wholes, strict=True))
        return found >= 0.9 * len(sample)

    length = {key: median(map(len, texts)) for key, texts in cells.items()}
    varied = [key for key in cells if length[key] and len(set(cells[key])) > len(sample) / 20]
    longest_first = sorted(varied or cells, key=lambda key: -length[key])
    shown = [key for key in longest_first if mostly_within(key, prompts)]
    # Prompts can be absent or reworded, and the longest field is often a worked answer.
    likeliest = sorted(
        longest_first, key=lambda key: (mostly_within(key, targets), not _ASKING.search(key))
    )
    kept = shown[:1] or likeliest[:1]
    for key in shown[1:]:
        if length[key] >= 20 and not any(mostly_within(key, cells[other]) for other in kept):
            kept.append(key)
    return [key for key in cells if key in kept]


def _item(row: Row, metric: str, fields: list[str]) -> LogItem:
    doc = row.get("doc") or {}
    item = LogItem(
        id=cell_text(row["doc_id"]),
        score=number(row.get(metric)),
        text="\n".join(filter(None, (cell_text(doc.get(key)) for key in fields))),
        target=cell_text(row.get("target")),
        prompt=_prompt(row),
        content=row.get("doc_hash") or (json.dumps(doc, sort_keys=True) if doc else None),
    )
    requests, filtered = _requests(row), row.get("filtered_resps") or [None]
    if len(requests) > 1 and isinstance(requests[0][1], str):
        return _with_choice(item, row, metric, [request[1].strip() for request in requests])
    return replace(item, response=_first(row.get("resps") or filtered), answer=_first(filtered))


def _with_choice(item: LogItem, row: Row, metric: str, endings: list[str]) -> LogItem:
    """The model's choice is the likeliest continuation, per character under acc_norm."""
    likelihoods = [
        float(result[0]) / (max(len(ending), 1) if metric == "acc_norm" else 1)
        for result, ending in zip(row["filtered_resps"], endings, strict=True)
    ]
    spelt_out = (row.get("doc") or {}).get("choices")
    options = tuple(endings)
    if isinstance(spelt_out, list) and len(spelt_out) == len(endings):
        options = tuple(map(cell_text, spelt_out))
    target = item.target.strip()
    if target.isdecimal() and int(target) < len(options):
        target = options[int(target)]
    elif target in endings:
        target = options[endings.index(target)]
    chosen = options[likelihoods.index(max(likelihoods))]
    return replace(item, options=options, target=target, response=chosen, answer=chosen)


def _first(nested: Any) -> str | None:
    while isinstance(nested, list):
        nested = nested[0] if nested else None
    return None if nested is None else cell_text(nested)
