"""Plans the run of an Inspect task, from its file or from its log."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from audit.cells import listed
from audit.logs.log import EvalLog
from audit.rerun.conditions import Conditions
from harness.formats.limits import extension
from harness.formats.logs.inspect_ai import read_header, read_samples
from harness.rerun.supplies import LackingError, Supplies
from harness.rerun.tool import (
    CannotRerunError,
    Plan,
    merged,
    shown,
    stated,
)

Run = dict[str, Any]


_GENERATION = (
    *("max_tokens", "temperature", "top_p", "top_k", "seed", "stop_seqs", "system_message"),
    *("max_connections", "logprobs", "top_logprobs", "reasoning_history"),
)
_SELECTION = ("limit", "sample_id", "sample_shuffle")
_LIMITS = ("message_limit", "token_limit", "turn_limit")
_SOLVERS = (
    *("generate", "multiple_choice", "chain_of_thought", "prompt_template"),
    *("system_message", "user_message", "assistant_message"),
)
_SCORERS = ("match", "includes", "pattern", "answer", "choice", "exact", "f1")
_A_PATH = re.compile(r"[^\s{}]+\.\w{1,8}|\w+://\S+")


def plans(logs: Sequence[EvalLog], supplies: Supplies) -> Iterator[Plan]:
    """From the task's file, or failing that from the log's items, solvers and scorers."""
    headers = [read_header(log.path) for log in logs]
    runs = list(map(_run, headers))
    unseeded = any("seed" not in run["settings"] for run in runs)
    sampled = any(
        (h["eval"].get("model_args") or {}).get("do_sample") is not False for h in headers
    )
    conditions = Conditions(
        recorded=merged(list(map(_settings, headers))),
        assumed={"seed": "0"} if sampled and unseeded else {},
        sampled=sampled,
    )
    try:
        files = [_from_file(header["eval"], supplies) for header in headers]
    except LackingError as error:
        lacking = str(error)
    else:
        planned = [run | one for run, one in zip(runs, files, strict=True)]
        assumed = {**conditions.assumed, "task and data": "the files that were given"}
        yield Plan(planned, replace(conditions, own_code=True, assumed=assumed))
        lacking = "the task's file could not be run offline"
    parts = zip(runs, logs, headers, strict=True)
    planned = [run | _from_log(log, header, lacking) for run, log, header in parts]
    yield Plan(planned, replace(conditions, taken_from_log=("items",), lacking=lacking))


def _generation(header: Any) -> Run:
    own = header["eval"].get("model_generate_config") or {}
    config = own | ((header.get("plan") or {}).get("config") or {})
    return {key: config[key] for key in _GENERATION if config.get(key) is not None}


def _run(header: Any) -> Run:
    run, config = header["eval"], header["eval"].get("config") or {}
    return {
        # The provider loads from `model_path`. The name decides only how it lays out messages.
        "model": "hf/" + re.sub(r"[^\w.-]+", "-", str(run["model"]).removeprefix("hf/"))[-200:],
        "settings": _generation(header) | {key: config[key] for key in _LIMITS if config.get(key)},
        "epochs": int(config.get("epochs") or 1),
        "reducers": config.get("epochs_reducer"),
    }


def _settings(header: Any) -> dict[str, str]:
    run, config = header["eval"], header["eval"].get("config") or {}
    return stated(
        task=run["task"],
        task_version=run.get("task_version"),
        task_arguments=run.get("task_args"),
        data_set=run["dataset"].get("name"),
        solvers=solver_names(header),
        generation=_generation(header),
        epochs=config.get("epochs"),
        **{key: config.get(key) for key in _SELECTION},
    )


def _from_file(run: Run, supplies: Supplies) -> Run:
    if not run.get("task_file") or run.get("solver"):
        raise LackingError("the log names no file that defines its task")
    if not (path := supplies.code.one(str(run["task_file"]))) or path.suffix != ".py":
        raise LackingError(f"the task's file, {shown(Path(run['task_file']).name)}, was not given")
    arguments = dict(run.get("task_args_passed", run.get("task_args")) or {})
    for key, value in arguments.items():
        if (
            isinstance(value, str)
            and _A_PATH.fullmatch(value)
            and (one := supplies.given.one(value))
        ):
            arguments[key] = supplies.file(one)
    config = run.get("config") or {}
    return {
        "file": supplies.beside(path),
        "task": short_name(run.get("task_registry_name") or run["task"]),
        "task_args": arguments,
        "selection": {key: config[key] for key in _SELECTION if config.get(key) is not None},
    }


def _from_log(log: EvalLog, header: Any, lacking: str) -> Run:
    """Each item as the data set gave it, and never a response or a score."""
    steps, scorers = _steps(header), header["eval"].get("scorers") or []
    solvers = [(_own(s["solver"]), s.get("params_passed", s.get("params")) or {}) for s in steps]
    scoring = [(_own(one["name"]), one.get("options") or {}) for one in scorers]
    other = [name for name, _ in solvers if name not in _SOLVERS]
    other += [name for name, _ in scoring if name not in _SCORERS]
    other += [one for _, given in solvers if _A_PATH.fullmatch(one := str(given.get("template")))]
    if other or not (solvers and scoring):
        needed = shown(listed(other)) if other else "solvers and scorers that the log does not name"
        why = f"The task needs {needed}, and {lacking}."
        raise CannotRerunError(why, "Name the task's folder, with its data, in `--rerun-with`.")
    if any(given.get("shuffle") for _, given in solvers):
        raise CannotRerunError("The task shuffles its options, in an order that is not recorded.")
    records = read_samples(log.path) if extension(log.path) == ".eval" else header["samples"]
    samples = {json.dumps(record["id"]): _sample(record) for record in records}
    order = map(json.dumps, header["eval"]["dataset"].get("sample_ids") or ())
    return {
        "task": log.task,
        "version": header["eval"].get("task_version", 0),
        "samples": [samples[key] for key in dict.fromkeys([*order, *samples]) if key in samples],
        "solvers": solvers,
        "scorers": scoring,
    }


def _sample(record: Run) -> Run:
    def text(content: Any) -> str:
        if isinstance(content, list):
            if any(part.get("type") != "text" for part in content):
                raise CannotRerunError("The task's items hold more than text.")
            return "\n".join(text(part["text"]) for part in content)
        attached = record.get("attachments") or {}
        return str(attached.get(content.removeprefix("attachment://"), content))

    asked = record["input"]
    if isinstance(asked, list):
        asked = [
            {"role": message["role"], "content": text(message["content"])} for message in asked
        ]
    kept = {key: record[key] for key in ("id", "choices", "target", "metadata") if key in record}
    return kept | {"input": asked if isinstance(asked, list) else text(asked)}


def solver_names(header: Any) -> str:
    return ", ".join(short_name(step["solver"]) for step in _steps(header))


def _steps(header: Any) -> list[Run]:
    return list((header.get("plan") or {}).get("steps") or ())


def _own(name: str) -> str:
    return name.removeprefix("inspect_ai/")


def short_name(name: str) -> str:
    return name.rpartition("/")[2]
