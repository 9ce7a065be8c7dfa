"""What each token id spells. A table decodes far faster than a tokenizer, and needs no library."""

import hashlib
import re
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.contamination.batch import PADDING, Batch
from audit.contamination.compiled import Bytes, Flags, Positions
from audit.contamination.kernel.spelling import spell
from harness.corpora.embedding import TOKENISER, hub_folder
from harness.errors import InputError

Ids = NDArray[Any]

_OPENS = re.compile(r"\W*(s|bos|cls|(begin|start).?of.?(text|sentence))\W*", re.IGNORECASE)
_CLOSES = re.compile(r"</s>|\W*(eos|eod|sep|end.?of.?(text|sentence))\W*", re.IGNORECASE)
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_TRIAL = "Unquestionably 1,234 naïve readers chose the 2nd answer 你好"


@dataclass(frozen=True)
class Vocabulary:
    name: str
    identity: str
    spellings: Bytes = field(compare=False, repr=False)
    bounds: Positions = field(compare=False, repr=False)
    """Token `i` is `spellings[bounds[i]:bounds[i + 1]]`."""
    opens: Flags = field(compare=False, repr=False)
    closes: Flags = field(compare=False, repr=False)
    """By id: whether it marks the beginning, or the end, of a document."""

    def __len__(self) -> int:
        return len(self.opens)

    def holds(self, ids: Ids) -> bool:
        return not len(ids) or bool(ids.min() >= 0 and ids.max() < len(self))

    def decode(self, ids: Ids, ends: Positions, first: int = 0, offset: int = 0) -> Batch:
        """The documents that end at those positions, numbered from `first`."""
        wide, bounds = ids.astype(np.int64), np.zeros(len(ends) + 1, np.int64)
        text = np.zeros(int((self.bounds[wide + 1] - self.bounds[wide]).sum()) + PADDING, np.uint8)
        spell(wide, ends, self.spellings, self.bounds, text, bounds)
        text[bounds[-1] :] = 0
        return Batch(text, bounds, range(first, first + len(ends)), offset)

    def text(self, ids: Ids) -> str:
        return self.decode(ids, np.array([len(ids)])).document(0)


def load_tokenizer(name: str) -> Any:
    """From a `tokenizer.json`, a folder that holds one, or a model on the Hugging Face Hub."""
    if not all(map(find_spec, ("tokenizers", "huggingface_hub"))):
        raise InputError("--tokenizer", "needs `pip install 'benchvet[tokens]'`.")
    from tokenizers import Tokenizer

    path = Path(name) if Path(name).exists() else hub_folder(name)
    try:
        tokenizer = Tokenizer.from_file(str(path / TOKENISER if path.is_dir() else path))
    except Exception as error:  # The library raises no narrower class.
        raise InputError(
            name, f"is not a Hugging Face {TOKENISER}, nor a folder with one: {error}."
        ) from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def vocabulary_of(tokenizer: Any, name: str) -> Vocabulary:
    names = {number: token for token, number in tokenizer.get_vocab().items()}
    special = {n for n, token in tokenizer.get_added_tokens_decoder().items() if token.special}
    numbers = range(max(names) + 1)
    # Whether a token brings a space before it shows only after another.
    anchor = tokenizer.encode("a", add_special_tokens=False).ids
    skipped = len(tokenizer.decode(anchor))
    texts = tokenizer.decode_batch([[*anchor, number] for number in numbers])
    pieces = [
        b"\n" if number in special else _bytes(text[skipped:], names.get(number, ""))
        for number, text in zip(numbers, texts, strict=True)
    ]
    table = Batch.of(pieces, numbers)
    opens, closes = np.zeros((2, len(numbers)), bool)
    for number in special:
        opens[number] = bool(_OPENS.fullmatch(names[number])) and "/" not in names[number]
        closes[number] = bool(_CLOSES.fullmatch(names[number]))
    parts = table.text, table.bounds, opens, closes
    identity = hashlib.sha256(b"".join(part.tobytes() for part in parts))
    vocabulary = Vocabulary(name, identity.hexdigest(), table.text, table.bounds, opens, closes)
    trial = [number for number in tokenizer.encode(_TRIAL).ids if number not in special]
    ours, theirs = vocabulary.text(np.array(trial, np.int64)), tokenizer.decode(trial)
    if re.findall(r"\w+", ours) != re.findall(r"\w+", theirs):
        raise InputError(name, "does not decode token by token. Decode the corpus to text first.")
    return vocabulary


def _bytes(text: str, token: str) -> bytes:
    """A token may hold only part of a character, which no string can show."""
    if "\ufffd" not in text or "\ufffd" in token:
        return text.encode()
    if byte := _BYTE.fullmatch(token):
        return bytes.fromhex(byte[1])
    # Byte-level tokenizers write the bytes that do not print as the characters from 256 on.
    unprinted = [*range(33), *range(127, 161), 173]
    return token.translate(dict(enumerate(unprinted, 256))).encode("latin-1", "replace")
