"""The tokenizer that a stored index was made with. A wrong one would find nothing, silently."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import InputError
from harness.indexes.files import IndexShard

TOKENIZERS = {"gpt2": "gpt2", "llama": "meta-llama/Llama-2-7b-hf", "olmo": "allenai/OLMo-7B-hf"}
"""infini-gram's names for those that its indexer offers."""
_LLAMA_SIZE = 32_000
_SAMPLES, _SAMPLE_TOKENS = 40, 200
_AGREEMENT = 0.995
"""The share of neighbouring tokens that must come back when stored text is tokenised again.

The right tokenizer gives back all of them, and a wrong one as many as 98%.
"""


class Vocabulary:
    def __init__(self, tokenizer: Any | None) -> None:
        """With no tokenizer, the tokens are bytes."""
        self._tokenizer = tokenizer

    def encode(self, text: str) -> list[int]:
        """As the text stands after a space, if that makes a difference."""
        if self._tokenizer is None or not text:
            return list(text.encode())
        return self._ids(f"a {text}")[len(self._ids("a")) :]

    def decode(self, ids: list[int]) -> str:
        if self._tokenizer is None:
            return bytes(ids).decode(errors="ignore")
        return str(self._tokenizer.decode(ids, skip_special_tokens=False))

    def first_token(self, ids: Sequence[int]) -> list[str]:
        return [self._tokenizer.id_to_token(n) for n in ids[:1]] if self._tokenizer else []

    def made(self, samples: Sequence[list[int]]) -> bool:
        """Another tokenizer reads the ids as a jumble, which it would cut in other places."""
        # A tokenizer's slow and fast forms may cut a run of spaces differently.
        blank = {n for n in set().union(*samples) if self.decode([n]).isspace()}
        kept: list[bool] = []
        for ids in samples:
            again = set(pairwise(self._ids(self.decode(ids))))
            # A sample may end within a character.
            kept += [pair in again for pair in pairwise(ids[1:-3]) if blank.isdisjoint(pair)]
        return sum(kept) >= _AGREEMENT * len(kept)

    def _ids(self, text: str) -> list[int]:
        assert self._tokenizer is not None
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


def find_vocabulary(folder: Path, shard: IndexShard, named: str | None) -> Vocabulary:
    if shard.tokens.itemsize == 1:
        if named:
            raise InputError(folder, "is an index of bytes, which takes no tokenizer.")
        return Vocabulary(None)
    samples = list(_samples(shard))
    small = max(map(max, samples), default=0) < _LLAMA_SIZE
    hinted = [name for name in TOKENIZERS if name in folder.absolute().name.split("_")]
    tried = []
    for name in [named] if named else hinted or ["llama"] * small + ["gpt2", "olmo"]:
        try:
            vocabulary = Vocabulary(_load(name))
        except Exception as error:  # The Hub's errors and the parser's share no base class.
            tried.append(f"{name} could not be loaded ({type(error).__name__})")
            continue
        if vocabulary.made(samples):
            return vocabulary
        tried.append(f"it was not made with {name}")
    raise InputError(
        folder,
        f"its tokenizer is needed, and {', and '.join(tried)}. Name it after a #, as in "
        f"{folder}#gpt2: {', '.join(TOKENIZERS)}, a name on the Hugging Face Hub or a "
        "tokenizer.json.",
    )


def _samples(shard: IndexShard) -> Iterator[list[int]]:
    separator = np.iinfo(shard.tokens.dtype).max
    for start in shard.starts[:: max(1, len(shard.starts) // _SAMPLES)].tolist():
        first = start // shard.tokens.itemsize + 1
        ids = [*shard.tokens[first : first + _SAMPLE_TOKENS].tolist(), separator]
        if ids := ids[: ids.index(separator)]:
            yield ids


def _load(name: str) -> Any:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    path = Path(name) / "tokenizer.json" if Path(name).is_dir() else Path(name)
    if name in TOKENIZERS or not path.is_file():
        path = Path(hf_hub_download(TOKENIZERS.get(name, name), "tokenizer.json"))
    return Tokenizer.from_file(str(path))
