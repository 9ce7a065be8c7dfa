"""A script for Inspect's environment: runs the tasks of `plan.json`, and writes down their logs."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import inspect_ai
import torch
from inspect_ai import scorer, solver
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model

INPUT = os.environ["BENCHVET_INPUT"]


def mounted(value: Any) -> Any:
    return value.replace("$BENCHVET_INPUT", INPUT, 1) if isinstance(value, str) else value


def literal(parameters: dict[str, Any]) -> dict[str, Any]:
    """Inspect opens a template that names a file, so each is put in a file of its own."""
    if not isinstance(parameters.get("template"), str):
        return parameters
    path = Path(tempfile.mkdtemp(), "template.txt")
    path.write_text(parameters["template"], "utf-8", newline="")
    return parameters | {"template": str(path)}


def task_of(run: dict[str, Any]) -> dict[str, Any]:
    if "file" in run:
        path = Path(mounted(run["file"]))
        os.chdir(path.parent)
        selection = {
            k: tuple(v) if k == "limit" and isinstance(v, list) else v
            for k, v in run["selection"].items()
        }
        arguments = {key: mounted(value) for key, value in run["task_args"].items()}
        return {"tasks": f"{path.name}@{run['task']}", "task_args": arguments, **selection}
    task = inspect_ai.Task(
        [Sample(**sample) for sample in run["samples"]],
        solver=[getattr(solver, name)(**literal(given)) for name, given in run["solvers"]],
        scorer=[getattr(scorer, name)(**given) for name, given in run["scorers"]],
        name=run["task"],
        version=run["version"],
    )
    return {"tasks": task}


def evaluate(plan: dict[str, Any], run: dict[str, Any]) -> tuple[Any, str]:
    settings = {"seed": 0} | run["settings"]
    model = get_model(
        run["model"],
        config=GenerateConfig(seed=settings["seed"]),
        memoize=False,
        model_path=str(Path(os.environ["BENCHVET_ASSETS"], "model")),
        device="auto" if plan["gpus"] else "cpu",
        trust_remote_code=plan["trust_remote_code"],
        **plan["arguments"],
    )
    dtype = str(model.api.model.dtype)
    [log] = inspect_ai.eval(
        model=model,
        epochs=inspect_ai.Epochs(run["epochs"], run["reducers"]),
        fail_on_error=False,
        log_dir=tempfile.mkdtemp(),
        log_format="json",
        display="plain",
        **task_of(run),
        **settings,
    )
    written = json.loads(Path(log.location).read_bytes())
    samples = written.get("samples") or []
    errors = [one["error"]["message"] for one in (written, *samples) if one.get("error")]
    if log.status != "success" or len(errors) >= len(samples):
        sys.exit(f"Inspect ended in an error: {errors[:1]}")
    if not all(sample.get("error") or sample.get("model_usage") for sample in samples):
        sys.exit("benchvet: the task answers some items without asking the model")
    return written, dtype


def main() -> None:
    plan = json.loads(Path(INPUT, "plan.json").read_bytes())
    if plan["gpus"] and not torch.cuda.is_available():
        sys.exit(f"benchvet: PyTorch {torch.__version__} finds no GPU")
    logs, dtypes = zip(*(evaluate(plan, run) for run in plan["runs"]), strict=True)
    result = {"logs": logs, "dtype": dtypes[0]}
    Path(os.environ["BENCHVET_OUTPUT"], "logs.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
