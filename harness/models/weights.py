"""Gathers the files that load a model, and only those that the maintainer allows."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from audit.report.run import MountedAsset
from harness.config.model import Model
from harness.config.rebuild import MIB, Containers
from harness.execution.hub import HubModel
from harness.hashing import digest, file_digest
from harness.runners.interface import Fault, read_build_file, refusal
from harness.runners.staging import Exclusions, Staged, stage
from harness.runners.workspace import Workspace

NAME = "model"

_SETTINGS = ("*.json", "*.txt", "*.jinja", "*.model", "*.spm", "*.tiktoken", "*.codes", "*.vocab")
_SAFE, _PICKLED = "model*.safetensors", "pytorch_model*.bin"
_MAX_JSON = 64 * MIB


@dataclass(frozen=True)
class Weights:
    assets: Path
    """A job's assets: the run finds the model in `$BENCHVET_ASSETS/model`."""
    staged: Staged
    mounted: MountedAsset
    remote_code: bool
    """Whether to load it with `trust_remote_code`."""


def gather_weights(
    model: Model,
    policy: Containers,
    workspace: Workspace,
    max_bytes: int,
    *,
    token: bool = False,
    exclusions: Exclusions | None = None,
) -> Weights:
    """A model that is missing, too large or not allowed is a Fault."""
    assets = workspace.folder()
    (folder := assets / NAME).mkdir()
    folder.chmod(0o755)
    if model.path:
        if not model.path.is_dir():
            raise refusal(NAME, f"there is no folder {model.path.name}")
        entries = list(model.path.resolve().iterdir())
        small, heavy = _needed([path.name for path in entries if path.is_file()], model, policy)
        unused = {path: "not needed" for path in entries if path.name not in {*small, *heavy}}
        kept_out = exclusions or Exclusions()
        kept_out = Exclusions({**kept_out.paths, **unused}, kept_out.contents)
        staged = stage(model.path, folder, kept_out, max_bytes)
        if lost := [name for name in ("config.json", *heavy) if name not in staged.files]:
            raise refusal(NAME, f"{lost[0]} cannot be mounted, as it is {staged.left_out[lost[0]]}")
        remote_code = _inspect(folder, heavy, model, policy)
        source, commit = model.path.resolve().name, None
    else:
        hub = HubModel(str(model.name), model.revision, workspace, NAME, token=token)
        small, heavy = _needed([name for name in hub.sizes if "/" not in name], model, policy)
        size = hub.size_within([*small, *heavy], max_bytes, "Ask the maintainer")
        _link(hub, small, folder)
        # Before the weights, so that a refusal costs no long download.
        remote_code = _inspect(folder, heavy, model, policy)
        _link(hub, heavy, folder)
        staged = Staged(folder, {n: file_digest(folder / n) for n in (*small, *heavy)}, size, {})
        source, commit = f"huggingface:{model.name}", hub.commit
    hashed = digest(sorted(staged.files.items()))
    mounted = MountedAsset(
        name=NAME, source=source, revision=commit, sha256=hashed, size=staged.size
    )
    return Weights(assets, staged, mounted, remote_code)


def _needed(names: list[str], model: Model, policy: Containers) -> tuple[list[str], list[str]]:
    """The small files, and the weights. A repository often holds those in several formats."""

    def like(*patterns: str) -> list[str]:
        return sorted(name for name in names if any(fnmatchcase(name, one) for one in patterns))

    if "adapter_config.json" in names:
        raise refusal(NAME, "it is an adapter. Merge it into its base model, and submit that")
    if not like(_SAFE) and like(_PICKLED) and not policy.pickled_weights:
        raise _needs_consent(
            "its weights are pickled, and loading a pickle can run code",
            "Save them as safetensors",
            "pickled_weights",
        )
    if not (heavy := like(_SAFE) or like(_PICKLED)):
        raise refusal(NAME, "it has no weights that transformers loads, such as model.safetensors")
    if "config.json" not in names:
        raise refusal(NAME, "it has no config.json. Save it with transformers' `save_pretrained`")
    with_code = policy.trust_remote_code and model.trust_remote_code is not False
    # transformers would follow the index of a format that is left behind.
    other_index = "pytorch_model.bin.index.json" if like(_SAFE) else None
    small = like(*_SETTINGS, *(["*.py"] if with_code else []))
    return [name for name in small if name != other_index], heavy


def _inspect(folder: Path, heavy: Collection[str], model: Model, policy: Containers) -> bool:
    """Refuses what the configuration would have loaded, and says whether the model has code."""
    config = _json(folder, "config.json")
    indexes = [path.name for path in folder.glob("*.index.json")]
    named = [config.get("transformers_weights")]
    for name in indexes:
        shards = _json(folder, name).get("weight_map")
        named += shards.values() if isinstance(shards, dict) else ()
    if stray := [name for name in named if name and name not in [*heavy, *indexes]]:
        raise refusal(NAME, f"it names {str(stray[0])[:80]!r}, which is not among its weights")
    names_code = "auto_map" in config or "auto_map" in _json(folder, "tokenizer_config.json")
    remote_code = names_code if model.trust_remote_code is None else model.trust_remote_code
    if remote_code and not policy.trust_remote_code:
        raise _needs_consent(
            "it comes with code of its own",
            "If transformers knows its architecture, set `trust_remote_code: false` in `model`",
            "trust_remote_code",
        )
    return remote_code


def _needs_consent(why: str, otherwise: str, key: str) -> Fault:
    return refusal(NAME, f"{why}. {otherwise}, or ask the maintainer to set `containers.{key}`")


def consent_by_flag(fault: Fault) -> tuple[str, str] | None:
    """The reason and the advice, for a command that has flags in place of `containers`."""
    if consent := re.fullmatch(r"model: (.*?)\. .*`containers\.(\w+)`\.", fault.reason):
        flag = consent[2].replace("_", "-")
        return f"The model was not loaded: {consent[1]}.", f"Allow that with `--{flag}`."
    return None


def _json(folder: Path, name: str) -> dict[str, Any]:
    try:
        read = (
            json.loads(read_build_file(folder, name, _MAX_JSON)) if (folder / name).exists() else {}
        )
    except (ValueError, RecursionError):
        read = None
    if not isinstance(read, dict):
        raise refusal(NAME, f"{name} is not a JSON object")
    return read


def _link(hub: HubModel, names: list[str], folder: Path) -> None:
    """Weights are large, and every task of a suite mounts them again."""
    for name in names:
        (folder / name).hardlink_to(hub.fetch(name).resolve())
        (folder / name).chmod(0o644)


def may_be_needed(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in (*_SETTINGS, _SAFE, _PICKLED, "*.py"))
