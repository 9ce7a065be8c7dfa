"""Plans the run of each task from the definition in lm-evaluation-harness's totals."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from audit.logs.log import EvalLog
from audit.rerun.conditions import Conditions
from audit.rerun.result import TakenFromLog
from harness.formats.documents import read_json_lines
from harness.formats.logs.lm_eval_items import requests_of
from harness.formats.logs.lm_eval_totals import Totals, read_totals
from harness.rerun.given import Given
from harness.rerun.supplies import LackingError, Supplies
from harness.rerun.tool import CannotRerunError, Plan, merged, shown, stated

Run = dict[str, Any]

_FUNCTION = re.compile(
    r"\s*(@[\w.]+.*\n\s*)*def \w+\(|<(function|class|bound method) |functools\.partial\("
)
_BUILDERS = ("json", "csv", "parquet", "arrow", "text")
_READING = ("field", "delimiter", "sep", "column_names", "names", "header", "encoding", "skiprows")
_SEEDS = {
    "random_seed": ("random_seed", 0),
    "numpy_seed": ("numpy_random_seed", 1234),
    "torch_seed": ("torch_random_seed", 1234),
    "fewshot_seed": ("fewshot_random_seed", 1234),
}
_LARGEST_TASK_FILE = 1 << 20


def plans(logs: Sequence[EvalLog], supplies: Supplies) -> Iterator[Plan]:
    """On the task's data, or failing that on the items that the log holds."""
    totals = [read_totals(log.path) for log in logs]
    runs = [_run(log, one, supplies) for log, one in zip(logs, totals, strict=True)]
    recorded, assumed = zip(*map(_settings, logs, totals), strict=True)
    generation = [run["config"].get("generation_kwargs") or {} for run in runs]
    conditions = Conditions(
        recorded=merged(recorded),
        assumed=merged(assumed),
        own_code=any(run["task_folder"] for run in runs),
        sampled=any(one.get("do_sample", bool(one.get("temperature"))) for one in generation),
        dated_template=any("strftime_now" in (run["chat_template"] or "") for run in runs),
    )
    try:
        data, origins = zip(*(_data(run["config"], supplies) for run in runs), strict=True)
    except LackingError as error:
        lacking = str(error)
    else:
        chosen = map(_selection, logs, totals)
        yield Plan(
            [run | {"data": one} | some for run, one, some in zip(runs, data, chosen, strict=True)],
            replace(conditions, assumed={**conditions.assumed, **merged(origins)}),
        )
        lacking = "the task could not be run on it"
    runs = [run | _logged_items(log, run["config"]) for log, run in zip(logs, runs, strict=True)]
    taken: tuple[TakenFromLog, ...] = (
        ("items", "prompts") if any(r["prompts"] for r in runs) else ("items",)
    )
    partial = any(
        _evaluated(log, one) > len(log.items) for log, one in zip(logs, totals, strict=True)
    )
    yield Plan(runs, replace(conditions, taken_from_log=taken, lacking=lacking, partial=partial))


def functions(value: Any) -> Iterator[str]:
    """The totals hold each function of a task as text, without what it imports."""
    if isinstance(value, dict | list):
        inner = value if isinstance(value, list) else _without(value, "metadata").values()
        yield from (found for one in inner for found in functions(one))
    elif isinstance(value, str) and _FUNCTION.match(value):
        yield value


def _run(log: EvalLog, totals: Totals, supplies: Supplies) -> Run:
    config = totals["configs"][log.task]
    if config.get("unsafe_code"):
        raise CannotRerunError(f"The task {shown(log.task)} runs the code that the model writes.")
    if config.get("use_prompt"):
        raise CannotRerunError(f"The task {shown(log.task)} takes its prompts from PromptSource.")
    named = sorted(set(functions(config)))
    own = _task_file(log.task, supplies.code) if named else None
    try:
        folder = own and supplies.beside(own).rpartition("/")[0]
    except LackingError as error:
        raise CannotRerunError(f"The task's folder cannot be used: {error}.") from None
    seeds = {ours: totals["config"].get(key, usual) for key, (ours, usual) in _SEEDS.items()}
    return {
        "config": config | {"task": log.task, "num_fewshot": _shots(log, totals)},
        "functions": named,
        "task_folder": folder,
        "chat_template": totals.get("chat_template"),
        "evaluate": seeds
        | {
            "system_instruction": totals.get("system_instruction"),
            "fewshot_as_multiturn": bool(totals.get("fewshot_as_multiturn")),
        },
    }


def _shots(log: EvalLog, totals: Totals) -> int:
    own = totals["configs"][log.task].get("num_fewshot")
    return int((totals.get("n-shot", {}).get(log.task) if own is None else own) or 0)


def _settings(log: EvalLog, totals: Totals) -> tuple[dict[str, str], dict[str, str]]:
    config, task = totals["config"], totals["configs"][log.task]
    chat = totals["chat_template"] is not None if "chat_template" in totals else None
    recorded = stated(
        task=log.task,
        task_version=totals.get("versions", {}).get(log.task),
        data_set=" ".join(
            str(task[key]) for key in ("dataset_path", "dataset_name") if task.get(key)
        ),
        shots=_shots(log, totals),
        chat_template=chat,
        system_instruction=totals.get("system_instruction"),
        generation=task.get("generation_kwargs"),
        limit=config.get("limit"),
        **{key: config.get(key) for key in _SEEDS},
    )
    assumed = stated(
        chat_template=False if chat is None else None,
        **{key: usual for key, (_, usual) in _SEEDS.items() if key not in config},
    )
    return recorded, assumed


def _task_file(task: str, given: Given) -> Path | None:
    line = re.compile(rf"""^["']?task["']?: *["']?{re.escape(task)}["']?\s*(#.*)?$""", re.M)
    for path in given.find("*.y*ml"):
        small = path.stat().st_size <= _LARGEST_TASK_FILE
        if small and line.search(path.read_text("utf-8", "replace")):
            return path
    return None


def _data(config: Run, supplies: Supplies) -> tuple[Run, dict[str, str]]:
    """The arguments of `load_dataset`, and where the data came from."""
    path, given = str(config.get("dataset_path")), config.get("dataset_kwargs") or {}
    if config.get("custom_dataset"):
        raise LackingError("the task makes it with a function of its own")
    arguments = {key: given[key] for key in _READING if key in given}
    if path in _BUILDERS:
        files = _files(given.get("data_files"), str(given.get("data_dir") or ""), supplies)
        return arguments | {"path": path, "data_files": files}, {
            "data": "the files that were given"
        }
    for key in ("data_files", "data_dir"):
        if re.search(r"""\.\.|:/|::|(^|['"])[/~$]""", str(given.get(key, ""))):
            raise LackingError(f"its `{key}` lies outside the data set")
        arguments |= {key: given[key]} if key in given else {}
    arguments["name"] = config.get("dataset_name")
    if folder := supplies.data_folder(path):
        return arguments | {"path": supplies.tree(folder)}, {"data": f"the folder {folder.name}"}
    revision = given.get("revision")
    place, commit = supplies.data_set(path, str(revision) if revision else None)
    return arguments | {"path": place}, {} if revision == commit else {"data revision": commit}


def _files(named: Any, within: str, supplies: Supplies) -> Any:
    if isinstance(named, dict):
        return {split: _files(some, within, supplies) for split, some in named.items()}
    if isinstance(named, list):
        return [place for one in named for place in _files(one, within, supplies)]
    name = f"{within}/{named}"
    found = supplies.given.find(name) if "*" in name else [supplies.given.one(name)]
    if not (named and found and all(found)):
        raise LackingError(f"no one file like {shown(Path(name).name)} was given")
    return [supplies.file(path) for path in found if path]


def _evaluated(log: EvalLog, totals: Totals) -> int:
    return int(totals.get("n-samples", {}).get(log.task, {}).get("effective") or 0)


def _rows(log: EvalLog) -> list[Run]:
    rows = {row["doc_id"]: row for row in read_json_lines(log.path)}
    return [rows[key] for key in sorted(rows)]


def _selection(log: EvalLog, totals: Totals) -> Run:
    """The totals record `--limit`, but only the samples show a choice made with `--samples`."""
    limit = totals["config"].get("limit")
    if limit is None and _evaluated(log, totals) == len(log.items) < (log.size or 0):
        return {"selection": {"samples": {log.task: [int(row["doc_id"]) for row in _rows(log)]}}}
    return {"selection": {"limit": limit}}


def _logged_items(log: EvalLog, config: Run) -> Run:
    """Never the log's responses or scores. Prompts only where their examples cannot be drawn."""
    rows, examples = _rows(log), config.get("fewshot_config") or {}
    listed = examples.get("samples") and not (examples.get("split") or config.get("fewshot_split"))
    needed = config["num_fewshot"] and not listed
    prompts = [[request[0] for request in requests_of(row)] for row in rows] if needed else None
    return {"docs": [row["doc"] for row in rows], "prompts": prompts}


def _without(mapping: Run, key: str) -> Run:
    return {name: value for name, value in mapping.items() if name != key}
