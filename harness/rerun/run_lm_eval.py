"""A script for lm-eval's environment: runs the tasks of `plan.json`, and writes down their logs.

Each task is the log's own definition. A function in it is only text there, so it is taken from the
task's file instead: the one that was given, or lm-eval's own of that name.
"""

import dataclasses
import json
import os
import sys
import tempfile
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import datasets
import jinja2.sandbox
import torch
import transformers  # noqa: F401
from packaging.version import Version

# ruff: noqa: E402

# A metric that lm-eval does not know is loaded as code, from wherever the log's name for it points.
sys.modules["evaluate"] = Mock(
    __spec__=ModuleSpec("evaluate", None), load=Mock(side_effect=OSError("it is not available"))
)
if Version(version("lm-eval")) < Version("0.4.10"):
    # These versions import what only their cache and adapters use. transformers has looked already.
    for unused in ("peft", "peft.peft_model", "sqlitedict", "jsonlines"):
        sys.modules[unused] = Mock(__spec__=ModuleSpec(unused, None))

import lm_eval.utils
from lm_eval.api.task import ConfigurableTask, TaskConfig
from lm_eval.evaluator import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager

INPUT = os.environ["BENCHVET_INPUT"]
SPLITS = ("training_split", "validation_split", "test_split", "fewshot_split")


def mounted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: mounted(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(mounted, value))
    return value.replace("$BENCHVET_INPUT", INPUT, 1) if isinstance(value, str) else value


@cache
def manager(folder: str | None, *, own_tasks: bool = False) -> Any:
    return TaskManager(include_path=folder, include_defaults=own_tasks)


def task_file(name: str, folder: str | None) -> dict[str, Any]:
    entry = manager(folder, own_tasks=not folder).task_index.get(name)
    if entry is None:
        sys.exit(f"benchvet: the task {name} has functions of its own, and its file was not given")
    if isinstance(entry, dict):
        return dict(lm_eval.utils.load_yaml_config(entry["yaml_path"], mode="full"))
    from lm_eval.tasks._yaml_loader import load_yaml

    return dict(load_yaml(entry.yaml_path, resolve_func=True))


def with_functions(logged: Any, defined: Any, texts: list[str]) -> Any:
    if isinstance(logged, dict):
        known = defined if isinstance(defined, dict) else {}
        return {key: with_functions(one, known.get(key), texts) for key, one in logged.items()}
    if isinstance(logged, list):
        beside = [*(defined if isinstance(defined, list) else ()), *[None] * len(logged)]
        return [with_functions(*both, texts) for both in zip(logged, beside, strict=False)]
    if logged in texts and not callable(defined):
        sys.exit("benchvet: the task's file lacks a function that the log records")
    return defined if logged in texts else logged


def definition(run: dict[str, Any]) -> dict[str, Any]:
    known = {field.name for field in dataclasses.fields(TaskConfig)}
    config = {key: value for key, value in run["config"].items() if key in known}
    config.pop("custom_dataset", None)
    if "docs" in run:
        # The log's items have been through `process_docs` already.
        config = {k: v for k, v in config.items() if k not in (*SPLITS, "process_docs")}
        examples = {} if run["prompts"] or not config["num_fewshot"] else config["fewshot_config"]
        config["fewshot_config"] = examples and examples | {"process_docs": None}
        config |= {"test_split": "test"} | ({"num_fewshot": 0} if run["prompts"] else {})
    text = json.dumps(config)
    if needed := [one for one in run["functions"] if json.dumps(one) in text]:
        defined = task_file(config["task"], mounted(run["task_folder"]))
        if "class" in defined:
            sys.exit("benchvet: the task is a Python class, which its log does not define")
        # The examples' settings default to the task's.
        defined["fewshot_config"] = defined | (defined.get("fewshot_config") or {})
        config = with_functions(config, defined, needed)
    if isinstance(config.get("doc_to_choice"), dict):
        # JSON has turned the keys into text.
        choices = config["doc_to_choice"].items()
        config["doc_to_choice"] = {int(k) if k.isdecimal() else k: v for k, v in choices}
    return config


def make_task(run: dict[str, Any]) -> Any:
    class Task(ConfigurableTask):  # type: ignore[misc]
        def download(self, *_: object, **__: object) -> None:
            if "docs" in run:
                self.dataset = {"test": datasets.Dataset.from_list(run["docs"])}
            else:
                self.dataset = datasets.load_dataset(**mounted(run["data"]))

        def build_all_requests(self, **settings: Any) -> None:
            super().build_all_requests(**settings)
            asked: dict[int, int] = {}
            for request in self.instances if run.get("prompts") else ():
                turn = asked[request.doc_id] = asked.get(request.doc_id, -1) + 1
                request.arguments = (run["prompts"][request.doc_id][turn], *request.arguments[1:])

    return Task(config=definition(run))


def evaluate(model: Any, task: Any, run: dict[str, Any]) -> dict[str, Any]:
    name, folder = run["config"]["task"], Path(tempfile.mkdtemp())
    if run["chat_template"]:
        model.tokenizer.chat_template = run["chat_template"]
    tracker = EvaluationTracker(output_path=str(folder))
    results = simple_evaluate(
        model,
        model_args="pretrained=model",
        tasks=[task],
        task_manager=manager(None),
        evaluation_tracker=tracker,
        bootstrap_iters=0,
        apply_chat_template=run["chat_template"] is not None,
        **run["evaluate"],
        **run.get("selection", {}),
    )
    samples = results.pop("samples")
    tracker.save_results_aggregated(results=results, samples=samples)
    tracker.save_results_samples(task_name=name, samples=samples[name])
    [totals], [rows] = folder.rglob("results_*.json"), folder.rglob("samples_*.jsonl")
    return {"totals": json.loads(totals.read_bytes()), "samples": rows.read_text("utf-8")}


def main() -> None:
    plan = json.loads(Path(INPUT, "plan.json").read_bytes())
    # lm-eval's templates could otherwise run any code, and so write the results themselves.
    plain = lm_eval.utils.env
    lm_eval.utils.env = jinja2.sandbox.SandboxedEnvironment(
        undefined=plain.undefined, keep_trailing_newline=plain.keep_trailing_newline
    )
    lm_eval.utils.env.filters.update(regex_replace=plain.filters["regex_replace"])
    tasks = list(map(make_task, plan["runs"]))
    if plan["gpus"] and not torch.cuda.is_available():
        sys.exit(f"benchvet: PyTorch {torch.__version__} finds no GPU")
    model = HFLM(
        str(Path(os.environ["BENCHVET_ASSETS"], "model")),
        device="cuda" if plan["gpus"] else "cpu",
        parallelize=plan["gpus"] and torch.cuda.device_count() > 1,
        trust_remote_code=plan["trust_remote_code"],
        **plan["arguments"],
    )
    written = [evaluate(model, *both) for both in zip(tasks, plan["runs"], strict=True)]
    result = {"logs": written, "dtype": str(model.model.dtype)}
    Path(os.environ["BENCHVET_OUTPUT"], "logs.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
