"""Reads the model and the libraries from lm-evaluation-harness's totals."""

import json
import re
from pathlib import Path
from typing import Any

from audit.logs.log import EvalLog
from audit.rerun.conditions import FUNCTIONS
from harness.formats.logs.lm_eval import task_of
from harness.formats.logs.lm_eval_totals import SAMPLES, read_totals
from harness.hashing import digest
from harness.models.environment import requirements
from harness.rerun.lm_eval_tasks import functions, plans
from harness.rerun.tool import (
    CannotRerunError,
    Setup,
    behind_an_api,
    loading_arguments,
    shown,
    stated,
)

__all__ = ["SCRIPT", "VERSIONS", "facts", "plans", "save", "setup"]

SCRIPT = Path(__file__).with_name("run_lm_eval.py")
_SHIPPED = dict(line.split("==") for line in requirements())
VERSIONS = {name: _SHIPPED[name] for name in ("lm-eval", "transformers", "torch")}

_TRANSFORMERS, _OTHER_ENGINES = ("hf", "hf-auto", "huggingface"), ("vllm", "sglang")
_API = re.compile("completions|chat|openai|anthropic|textsynth|gguf|ggml|watsonx|litellm|generate")
_PASSED_ON = {
    *("backend", "truncation", "logits_cache", "max_length", "dtype", "softmax_dtype"),
    *("mixed_precision_dtype", "use_fast_tokenizer", "add_bos_token", "prefix_token_id"),
    *("think_end_token", "enable_thinking", "chat_template_args", "attn_implementation"),
}
_IGNORED = {
    *("pretrained", "revision", "trust_remote_code", "token", "cache_dir", "local_files_only"),
    *("device", "device_map", "parallelize", "max_memory_per_gpu", "max_cpu_memory", "tp_plan"),
    *("offload_folder", "low_cpu_mem_usage", "batch_size", "max_batch_size", "use_safetensors"),
    *("tensor_parallel_size", "data_parallel_size", "gpu_memory_utilization", "enforce_eager"),
    *("dp_size", "tp_size", "mem_fraction_static", "swap_space", "seed", "max_num_seqs"),
}
_RENAMED = {"max_model_len": "max_length", "torch_dtype": "dtype"}


def setup(log: EvalLog) -> Setup:
    totals = read_totals(log.path)
    if not (config := totals.get("config")):
        why = "The samples alone do not say how the run was set up."
        raise CannotRerunError(why, "Put the run's results file beside them.")
    kind = str(config["model"])
    if kind not in (*_TRANSFORMERS, *_OTHER_ENGINES):
        why = f"benchvet cannot rebuild lm-eval's model type {shown(kind)}."
        raise behind_an_api(kind) if _API.search(kind) else CannotRerunError(why)
    given = {_RENAMED.get(k, k): v for k, v in _arguments(config.get("model_args")).items()}
    if not given.get("pretrained"):
        raise CannotRerunError("The log does not name its model.")
    if given.get("tokenizer") == given["pretrained"]:
        del given["tokenizer"]
    arguments = loading_arguments(given, _PASSED_ON, _IGNORED)
    if dtype := str(config.get("model_dtype") or "").removeprefix("torch."):
        arguments["dtype"] = dtype
    torch = re.search(r"PyTorch version: (\S+)", str(totals.get("pretty_env_info")))
    versions = {
        "lm-eval": totals.get("lm_eval_version"),
        "transformers": totals.get("transformers_version"),
        "torch": torch and torch[1],
    }
    revision = config.get("model_sha") or given.get("revision")
    return Setup(
        model=str(given["pretrained"]),
        revision=str(revision) if revision else None,
        remote_code=bool(given.get("trust_remote_code")),
        arguments=arguments | {"batch_size": _batch_size(config)},
        versions={name: str(version) if version else None for name, version in versions.items()},
        engine=kind if kind in _OTHER_ENGINES else None,
    )


def save(log: EvalLog, written: Any, folder: Path) -> Path:
    named = SAMPLES.match(log.path.name)
    assert named, "its totals were found by its name"
    (folder / f"results_{named['time']}.json").write_text(json.dumps(written["totals"]))
    (samples := folder / named[0]).write_text(written["samples"], "utf-8")
    return samples


def facts(path: Path) -> dict[str, str]:
    totals = read_totals(path)
    config, task = totals["config"], totals["configs"][task_of(path)]
    # A function's address in memory says nothing, and lm-eval adds a copy for the examples.
    sources = sorted({one for one in functions(task) if one.lstrip().startswith("def ")})
    count = config.get("model_num_parameters")
    return stated(
        parameters=f"{count:,}" if isinstance(count, int) and count > 0 else None,
        dtype=config.get("model_dtype"),
        context_length=totals.get("max_length"),
        end_token=totals.get("eot_token_id"),
    ) | ({FUNCTIONS: digest(sources)[:12]} if sources else {})


def _arguments(given: Any) -> dict[str, Any]:
    """Older versions keep them as they were typed."""
    if not isinstance(given, str):
        return dict(given or {})
    pairs = (pair.partition("=") for pair in given.split(",") if pair.strip())
    return {key.strip(): _typed(key.strip(), value.strip()) for key, _, value in pairs}


def _typed(key: str, text: str) -> Any:
    if key in ("pretrained", "revision", "tokenizer"):
        return text
    words = {"true": True, "false": False, "none": None}
    return words.get(text.lower(), int(text) if text.isdecimal() else text)


def _batch_size(config: dict[str, Any]) -> int:
    """`auto` fills the memory of another machine."""
    size = str(config.get("batch_size"))
    return min(max(int(size), 1), 4096) if size.isdecimal() else 1
