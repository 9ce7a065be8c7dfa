"""Reads a HELM run from its per-instance statistics and the files beside them."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from audit.logs.log import EvalLog, LogItem
from audit.metrics.direction import names_an_error
from harness.formats.cells import cell_text
from harness.formats.documents import read_json
from harness.formats.limits import extension
from harness.formats.logs.format import LogChoice, choose, number, settings

SOURCE = "helm"
_BOOKKEEPING = re.compile(
    r"num_|finish_reason_|training_|inference_|batch_size|prompt_truncated|max_prob|logprob"
)
_LOWER_IS_BETTER = re.compile(
    r"(^|_)(mer|ece|toxic|toxicity|nsfw|nudity|watermark|blacked|imbalance|runtime|cost)(_|$)"
    r"|^(bias_metric|bbq_metric_\w+_bias|bits_per_byte|distance|longest_common_prefix_length)"
    r"|^fid$|_difference$|leakage_rate|inception_distance|expected_lpips|copyright_human"
)
"""A run does not say which way a metric goes. These follow the schemas of HELM's own site."""


def recognises(path: Path, start: str) -> bool:
    keys = '"instance_id"' in start and re.search(r'"stats"\s*:\s*\[', start)
    return extension(path) == ".json" and bool(keys)


def task_of(path: Path) -> str:
    """The run's name without its model, so that runs of one scenario share it."""
    name = cell_text(_beside(path, "run_spec.json", {}).get("name", "instances"))
    return re.sub(r"(?<=[:,])model(_deployment)?=[^,]*,?", "", name).rstrip(":,")


def read(path: Path, choice: LogChoice) -> EvalLog:
    entries = [entry for entry in read_json(path) if not entry.get("perturbation")]
    stats = [
        (cell_text(entry["instance_id"]), stat)
        for entry in entries
        for stat in entry["stats"]
        if not stat["name"].get("perturbation")
    ]
    splits = [stat["name"].get("split", "test") for _, stat in stats]
    usual = "test" if "test" in splits else None
    split = choose(path, "filter", splits, choice.filter or usual, True)
    stats = [stat for stat, its_split in zip(stats, splits, strict=True) if its_split == split]
    names = [stat["name"]["name"] for _, stat in stats if stat.get("count", 1)]
    graded = [name for name in names if name == choice.metric or not _BOOKKEEPING.match(name)]
    metric = choose(path, "metric", graded, choice.metric, choice.scored)
    trials: defaultdict[str, list[float]] = defaultdict(list)
    for key, stat in stats:
        if stat["name"]["name"] == metric and (mean := number(stat.get("mean"))) is not None:
            trials[key].append(mean)
    shown = _requests(path)
    adapter = _beside(path, "run_spec.json", {}).get("adapter_spec", {})
    cap = adapter.get("max_eval_instances")
    capped = cap is not None and len({entry["instance_id"] for entry in entries}) >= cap
    totals = _beside(path, "stats.json", [])
    whole = [stat for stat in totals if stat["name"] == {"name": metric, "split": split}]
    return EvalLog(
        path=path,
        source=SOURCE,
        model=cell_text(adapter.get("model") or path.absolute().parent.name),
        task=task_of(path),
        metric=metric,
        items=tuple(
            replace(shown.get(key, LogItem(key)), score=fmean(trials[key]) if trials[key] else None)
            for key in dict.fromkeys(key for key, _ in stats)
        ),
        headline=number(whole[0].get("mean")) if whole else None,
        higher_is_better=not lower_is_better(metric.partition("@")[0], task_of(path)),
        cut_short=f"it stopped at max_eval_instances, {cap:,}" if capped else None,
        terms=settings(
            shots=adapter.get("max_train_instances"),
            temperature=adapter.get("temperature"),
            max_tokens=adapter.get("max_tokens"),
        ),
        lacks=None if totals else "stats.json",
    )


def lower_is_better(metric: str, task: str) -> bool:
    if metric == "edit_similarity":
        # Likeness to a copyrighted text is a fault, and likeness to any other a merit.
        return "copyright" in task
    return names_an_error(metric) or bool(_LOWER_IS_BETTER.search(metric.partition("_given_")[0]))


def _beside(path: Path, name: str, absent: Any) -> Any:
    return read_json(path.with_name(name)) if path.with_name(name).is_file() else absent


def _requests(path: Path) -> dict[str, LogItem]:
    items: dict[str, LogItem] = {}
    for state in _beside(path, "scenario_state.json", {}).get("request_states", ()):
        instance = state["instance"]
        key = cell_text(instance["id"])
        if instance.get("perturbation") or key in items:
            continue
        right = [r["output"]["text"] for r in instance["references"] if "correct" in r["tags"]]
        completions = (state.get("result") or {}).get("completions") or []
        # Where each option is a request of its own, the completion is no answer.
        answered = completions and state.get("reference_index") is None
        response = cell_text(completions[0]["text"]) if answered else None
        options = state.get("output_mapping") or {}
        if state.get("reference_index") is not None:
            options = {at: r["output"]["text"] for at, r in enumerate(instance["references"])}
        items[key] = LogItem(
            id=key,
            fields=(cell_text(instance["input"].get("text")),),
            target=cell_text(right[0]) if right else "",
            response=response,
            answer=response and options.get(response.strip(), response),
            options=tuple(map(cell_text, options.values())),
            prompt=cell_text(state["request"].get("prompt")),
        )
    return items
