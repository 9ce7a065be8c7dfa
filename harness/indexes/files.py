"""The files of an index, checked before the engine maps them: it aborts on any that are amiss."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from harness.errors import HarnessError, InputError

MANIFEST = "benchvet-index.json"
_FORMAT = 1
_KINDS = ("tokenized", "table", "offset", "metadata", "metaoff")
_AGAIN = "Build or download the index again."


class Manifest(msgspec.Struct, kw_only=True):
    """What `benchvet index` leaves beside infini-gram's own files."""

    format: int = _FORMAT
    tokenizer: str | None
    """Null where the tokens are bytes."""
    corpora: list[str]
    files: int
    documents: int
    bytes: int
    bad_records: int
    shards: int
    index_bytes: int


@dataclass(frozen=True)
class IndexShard:
    files: list[Path]
    tokens: NDArray[np.unsignedinteger]
    starts: NDArray[np.uint64]
    """The byte at which each document's separator stands."""


def require_engine(asked_by: str) -> None:
    if not all(map(find_spec, ("infini_gram", "transformers"))):
        raise InputError(asked_by, "needs `pip install 'benchvet[index]'`.")


def read_manifest(folder: Path) -> Manifest | None:
    if not (path := folder / MANIFEST).exists():
        return None
    try:
        keys = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict)
        if msgspec.convert(keys.get("format"), int) > _FORMAT:
            raise InputError(path, "was written by a newer benchvet. Upgrade it.")
        return msgspec.convert(keys, Manifest)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(path, f"is damaged: {error}. {_AGAIN}") from None


def read_shards(folder: Path) -> list[IndexShard]:
    if not folder.is_dir():
        raise InputError(folder, "there is no such folder. Give an index's folder, or URL#NAME.")
    names = (re.fullmatch(rf"(?:{'|'.join(_KINDS)})\.(\d+)", p.name) for p in folder.iterdir())
    # In the engine's own order, which is that of the names.
    numbers = sorted({name[1] for name in names if name})
    if not numbers:
        raise InputError(folder, "holds no infini-gram index. Make one with `benchvet index`.")
    manifest = read_manifest(folder)
    expected = max(1 + max(map(int, numbers)), manifest.shards if manifest else 0)
    if len(numbers) < expected:
        raise InputError(folder, f"has {len(numbers)} of the index's {expected} shards. {_AGAIN}")
    kinds = _KINDS if any(folder.glob("meta*.[0-9]*")) else _KINDS[:3]
    return [_shard([folder / f"{kind}.{number}" for kind in kinds]) for number in numbers]


def _shard(files: list[Path]) -> IndexShard:
    for path in files:
        if not path.is_file() or not path.stat().st_size:
            raise InputError(path, f"is missing or empty. {_AGAIN}")
    text, table, offsets, *about = (np.memmap(path, np.uint8, "r") for path in files)

    def require(holds: object, number: int) -> None:
        if not holds:
            raise InputError(files[number], f"does not fit the index's other files. {_AGAIN}")

    require(len(offsets) % 8 == 0, 2)
    starts = offsets.view("<u8")
    require(starts[-1] < len(text), 0)
    # The table holds a pointer for each token, in as few bytes as will reach the end of the text.
    pointer = -(-(len(text) - 1).bit_length() // 8)
    width = next((n for n in (1, 2, 4) if len(table) * n == len(text) * pointer), 0)
    require(width and len(text) % width == 0, 1)
    require(all(bytes(text[at : at + width]) == b"\xff" * width for at in starts[[0, -1]]), 1)
    if about:
        require(len(about[1]) == len(offsets), 4)
        require(about[1].view("<u8")[-1] < len(about[0]), 3)
    return IndexShard(files, text.view(f"<u{width}"), starts)


@contextmanager
def plain_folder() -> Iterator[Path]:
    """A place for links to the user's files, under a name that infini-gram cannot misread.

    It tells its files apart by words anywhere in their paths, and hands paths to a shell unquoted.
    """
    with tempfile.TemporaryDirectory(prefix="benchvet-") as made:
        if not re.fullmatch(r"[\w/.-]+", made) or re.search("|".join([*_KINDS, "unigram"]), made):
            raise HarnessError(f"infini-gram cannot work under {made}. Set TMPDIR to /tmp.")
        yield Path(made)
