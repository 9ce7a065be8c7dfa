"""Reads the samples that lm-evaluation-harness writes with --log_samples."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from audit.cells import listed
from audit.logs.log import EvalLog
from audit.metrics.direction import names_an_error
from harness.errors import InputError
from harness.formats.cells import cell_text
from harness.formats.documents import read_json_lines
from harness.formats.layout import are_samples
from harness.formats.limits import extension
from harness.formats.logs.format import LogChoice, choose, number
from harness.formats.logs.lm_eval_items import Row, is_pair, read_items
from harness.formats.logs.lm_eval_totals import (
    SAMPLES,
    group_totals,
    headline,
    read_totals,
    size,
    terms,
)

SOURCE = "lm-eval"
_NOT_PER_ITEM = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte")
_MEANS = ("mean", "nanmean")
_PAIRED = {"f1": "f1", "mcc": "matthews_corrcoef", "brier_score": "brier_score"}
"""The usual aggregation of each metric that logs the true class beside the model's output."""
_CLASS_METRICS = {"f1": "f1", "matthews_corrcoef": "mcc"}
_REPRODUCED = (*_MEANS, *_PAIRED.values())


def recognises(path: Path, start: str) -> bool:
    return extension(path) == ".jsonl" and are_samples(start)


def task_of(path: Path) -> str:
    parts = SAMPLES.match(path.name)
    return parts["task"] if parts else "samples"


def read(path: Path, choice: LogChoice) -> EvalLog:
    parts, task, totals = SAMPLES.match(path.name), task_of(path), read_totals(path)
    rows = list(read_json_lines(path))
    reported = totals.get("results", {}).get(task, {})
    filters = _filters(rows, reported)
    kept = choose(path, "filter", filters, choice.filter, choice.scored)
    rows = [row for row, name in zip(rows, filters, strict=True) if name == kept]
    if len({row["doc_id"] for row in rows}) < len(rows):
        raise InputError(path, "lists some items more than once. Give one run's samples.")
    rows.sort(key=lambda row: row["doc_id"])
    config = totals.get("configs", {}).get(task, {})
    metric, aggregation = _metric(path, rows, config, choice)
    higher = totals.get("higher_is_better", {}).get(task, {}).get(metric)
    unnamed = path.absolute().parent.name if parts else path.name.rsplit(".jsonl", 1)[0]
    return EvalLog(
        path=path,
        source=SOURCE,
        model=cell_text(totals.get("model_name") or unnamed),
        task=task,
        metric=metric,
        items=read_items(rows, metric, config.get("target_delimiter", " ")),
        date=parts["time"][:11] + parts["time"][11:19].replace("-", ":") if parts else None,
        headline=headline(totals, task, metric, kept),
        higher_is_better=not names_an_error(metric) if higher is None else bool(higher),
        size=size(totals, task),
        terms=terms(totals, task),
        class_metric=_CLASS_METRICS.get(aggregation),
        aggregation=None if aggregation in _REPRODUCED else _in_words(aggregation),
        group=group_totals(totals, choice.task, metric, kept),
        lacks=None if totals else "the run's results file",
        filter=kept,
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


def _metric(path: Path, rows: list[Row], config: Row, choice: LogChoice) -> tuple[str, str]:
    """The metric that is meant, and its aggregation. A lone plain mean needs no choosing."""
    stated = {
        entry.get("metric"): entry.get("aggregation") for entry in config.get("metric_list") or ()
    }
    held: dict[str, str] = {}
    names = dict.fromkeys(name for row in rows for name in row.get("metrics", row))
    for name in (name for name in names if name not in ("doc_id", "target", *_NOT_PER_ITEM)):
        if any(number(row.get(name)) is not None for row in rows):
            held[name] = cell_text(stated.get(name) or "mean")
        elif all(is_pair(row.get(name)) for row in rows):
            aggregation = cell_text(stated.get(name) or _PAIRED.get(name))
            if aggregation in _PAIRED.values():
                held[name] = aggregation
    unread = (
        [name for name in rows[0].get("metrics", ()) if name not in {*held, "bypass"}]
        if rows
        else []
    )
    if choice.scored and (choice.metric in unread or (unread and not held)):
        raise InputError(
            path,
            f"benchvet cannot compute {listed(unread)} from the items. "
            + (f"Choose among {listed(list(held))}." if held else "`scan` can still read them."),
        )
    means = [name for name, aggregation in held.items() if aggregation in _MEANS]
    wanted = choice.metric or (means[0] if len(means) == 1 else None)
    metric = choose(path, "metric", held, wanted, choice.scored)
    return metric, held.get(metric, "mean")


def _in_words(aggregation: str) -> str:
    """The totals hold a custom aggregation's whole source."""
    named = re.match(r"(?:def |<function )?(\w+)", aggregation)
    return f"aggregated by {named[1][:80]!r}" if named else "aggregated in the task's own way"
