"""A sentence-embedding model in ONNX form, from a folder or the Hugging Face Hub."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.errors import HarnessError, InputError

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
TOKENISER, _POOLING = "tokenizer.json", "1_Pooling/config.json"
_LONGEST, _AT_ONCE = 256, 8


@dataclass(frozen=True)
class Embedder:
    """Holds only paths, so that it can be sent to a worker, which loads the model once."""

    weights: Path
    tokeniser: Path
    first_token: bool
    """The model puts a text's meaning in its first token, not in the mean of all."""
    identity: str

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        session, tokeniser = _loaded(self)
        wanted = [given.name for given in session.get_inputs()]
        encoded = [tokeniser.encode(text).ids for text in texts]
        # Texts of like length waste least on padding.
        order = np.argsort([len(ids) for ids in encoded], kind="stable")
        vectors = []
        for start in range(0, len(order), _AT_ONCE):
            group = [encoded[i] for i in order[start : start + _AT_ONCE]]
            mask = np.arange(len(group[-1])) < np.array([[len(ids)] for ids in group])
            ids = np.zeros(mask.shape, np.int64)
            ids[mask] = np.concatenate(group)
            inputs = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
            states = session.run(None, {name: inputs.get(name, 0 * ids) for name in wanted})[0]
            vectors.append(states[:, 0] if self.first_token else (states * mask[..., None]).sum(1))
        pooled = np.concatenate(vectors or [np.empty((0, 1), np.float32)])[np.argsort(order)]
        unit: NDArray[np.float32] = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        return unit


def find_embedder(model: str) -> Embedder:
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise InputError("--paraphrase", "needs `pip install 'benchvet[paraphrase]'`.")
    folder = Path(model).absolute() if Path(model).is_dir() else _download(model)
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    tokeniser, pooling = folder / TOKENISER, folder / _POOLING
    if weights is None or not tokeniser.is_file():
        raise InputError(model, f"needs {TOKENISER} and {_WEIGHTS[0]}. Name an ONNX export.")
    try:
        first = pooling.is_file() and json.loads(pooling.read_bytes())["pooling_mode_cls_token"]
        content = hashlib.sha256(weights.read_bytes() + tokeniser.read_bytes()).hexdigest()
        embedder = Embedder(weights, tokeniser, first, f"{content} {first}")
        embedder(["A trial."])
    except Exception as error:  # The runtime's errors share no base class.
        raise InputError(model, f"is not a sentence-embedding model: {error}") from None
    return embedder


def hub_folder(name: str) -> Path:
    """Where the Hub's client keeps a model, once its tokeniser has been fetched."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, TOKENISER)).parent
    except errors.LocalEntryNotFoundError:
        raise HarnessError(f"{name} is not cached, and the Hub does not answer.") from None
    except (ValueError, errors.HfHubHTTPError):
        raise InputError(name, "is neither a folder nor a model on the Hugging Face Hub.") from None


def _download(name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    folder = hub_folder(name)
    for file in (*_WEIGHTS, _POOLING):
        if file in _WEIGHTS and (folder / _WEIGHTS[0]).exists():
            continue
        with suppress(errors.EntryNotFoundError):
            hf_hub_download(name, file, revision=folder.name)
    return folder


@cache
def _loaded(embedder: Embedder) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    # Workers are the unit of parallelism, as in the rest of the scan.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(embedder.weights, options, ["CPUExecutionProvider"])
    tokeniser = Tokenizer.from_file(str(embedder.tokeniser))
    tokeniser.no_padding()
    tokeniser.enable_truncation(_LONGEST)
    return session, tokeniser
