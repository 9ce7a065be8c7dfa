"""Reads how an Inspect run was set up."""

import json
from pathlib import Path
from typing import Any

from audit.logs.log import EvalLog
from harness.formats.logs.inspect_ai import read_header
from harness.rerun import lm_eval
from harness.rerun.inspect_tasks import plans, short_name, solver_names
from harness.rerun.tool import (
    CannotRerunError,
    Setup,
    behind_an_api,
    loading_arguments,
    shown,
    stated,
)

__all__ = ["SCRIPT", "VERSIONS", "facts", "plans", "save", "setup"]

SCRIPT = Path(__file__).with_name("run_inspect.py")
VERSIONS = {"inspect-ai": "0.3.298"} | {n: lm_eval.VERSIONS[n] for n in ("transformers", "torch")}

_NO_API = ("mockllm", "none", "vllm", "sglang", "transformer_lens", "nnterp")
_PASSED_ON = {
    *("dtype", "torch_dtype", "do_sample", "batch_size", "chat_template", "use_chat_template"),
    *("tokenizer_call_args", "enable_thinking", "auto_model_class", "attn_implementation"),
}
_IGNORED = {"device", "model_path", "revision", "trust_remote_code", "cache_dir", "token"}


def setup(log: EvalLog) -> Setup:
    run = read_header(log.path)["eval"]
    provider, _, name = str(run["model"]).partition("/")
    if provider != "hf":
        why = f"benchvet reruns only Inspect's hf provider, and this log's is {shown(provider)}."
        raise CannotRerunError(why) if provider in _NO_API else behind_an_api(provider)
    if run.get("sandbox"):
        raise CannotRerunError("The task starts a sandbox of its own, which a rerun cannot.")
    if run.get("model_roles"):
        raise CannotRerunError("The task calls further models, such as a grader.")
    given = dict(run.get("model_args") or {})
    model = given.get("model_path") or name
    given = {
        k: v for k, v in given.items() if not (k in ("tokenizer", "tokenizer_path") and v == model)
    }
    version = (run.get("packages") or {}).get("inspect_ai")
    return Setup(
        model=str(model),
        revision=str(given["revision"]) if given.get("revision") else None,
        remote_code=bool(given.get("trust_remote_code")),
        arguments=loading_arguments(given, _PASSED_ON, _IGNORED),
        versions={"inspect-ai": version and str(version), "transformers": None, "torch": None},
    )


def save(log: EvalLog, written: Any, folder: Path) -> Path:
    (path := folder / "rerun.json").write_text(json.dumps(written))
    return path


def facts(path: Path) -> dict[str, str]:
    header = read_header(path)
    return stated(
        task_version=header["eval"].get("task_version"),
        solvers=solver_names(header),
        scorers=", ".join(short_name(one["name"]) for one in header["eval"].get("scorers") or ()),
    )
