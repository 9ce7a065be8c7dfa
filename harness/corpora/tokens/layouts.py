"""Where the ids lie in a shard, how wide they are, and where its documents end."""

import csv
import gzip
import io
import struct
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from audit.contamination.compiled import Positions
from harness.corpora.account import UnreadableError
from harness.corpora.shards import Shard
from harness.corpora.streams import breaking_off
from harness.corpora.tokens import megatron
from harness.corpora.tokens.vocabulary import Vocabulary

COMPANIONS = {
    ".bin": (".idx",),
    ".npy": (".csv.gz",),
    ".ds": (".ds.index", ".ds.loss", ".ds.metadata"),
}
"""The endings of shards, and of the files that Megatron, Dolma and datatrove write beside them."""
NUMPY_MAGIC = b"\x93NUMPY"
LLM_C = struct.Struct("<iii1012x")
"""The header of llm.c's shards: a magic number, a version and the count of tokens."""
_LLM_C_TYPES = {20240520: "<u2", 20240801: "<u4"}
_SAMPLE = 1 << 16


@dataclass(frozen=True)
class Layout:
    dtype: np.dtype[Any]
    offset: int
    """The bytes of its header."""
    count: int
    ends: Positions | None = None
    """In tokens. None where only the tokens themselves mark them."""
    row: int | None = None
    """The length of each row, in an array of two dimensions."""

    def byte(self, token: int) -> int:
        return self.offset + token * self.dtype.itemsize


def companion(shard: Shard, ending: str) -> Shard | None:
    return next((other for other in shard.companions if other.name.endswith(ending)), None)


def content(shard: Shard) -> bytes:
    with shard.open() as file:
        return file.read()


def read_layout(shard: Shard) -> Layout:
    assert shard.vocabulary is not None
    if shard.compressed:
        raise UnreadableError("The tokenised shard is compressed. Unpack it.")
    with breaking_off(), shard.open() as file:
        head, size = file.read(_SAMPLE), shard.size or file.seek(0, io.SEEK_END)
        if head.startswith(b"version https://git-lfs"):
            raise UnreadableError("The file is only a Git LFS pointer. Run `git lfs pull`.")
        if beside := companion(shard, ".idx"):
            index = megatron.read_index(content(beside))
            layout = Layout(index.dtype, 0, int(index.lengths.sum()), index.ends)
        else:
            layout = _with_ends(shard, _from_head(head, size, shard.vocabulary))
    if layout.byte(layout.count) > size:
        raise UnreadableError("The file is truncated.")
    if layout.byte(layout.count) < size:
        raise UnreadableError("The file is longer than its header or index says.")
    return layout


def _from_head(head: bytes, size: int, vocabulary: Vocabulary) -> Layout:
    if head.startswith(NUMPY_MAGIC):
        return _from_numpy(io.BytesIO(head))
    if len(head) >= LLM_C.size and (header := LLM_C.unpack_from(head))[0] in _LLM_C_TYPES:
        return Layout(np.dtype(_LLM_C_TYPES[header[0]]), LLM_C.size, header[2])
    # Read too wide, two ids make one that is far beyond the vocabulary.
    for dtype in map(np.dtype, ("<i8", "<u4", "<u2")):
        sample = np.frombuffer(head, dtype, len(head) // dtype.itemsize)
        if len(head) >= dtype.itemsize * bool(head) and vocabulary.holds(sample):
            return Layout(dtype, 0, -(-size // dtype.itemsize))
    raise beyond(vocabulary)


def beyond(vocabulary: Vocabulary) -> UnreadableError:
    return UnreadableError(
        f"The file holds numbers that are no ids of {vocabulary.name}, which has "
        f"{len(vocabulary):,}. Name the tokenizer that wrote it."
    )


def _from_numpy(head: io.BytesIO) -> Layout:
    formats = np.lib.format
    first = formats.read_magic(head) == (1, 0)
    read = formats.read_array_header_1_0 if first else formats.read_array_header_2_0
    shape, by_column, dtype = read(head)
    if dtype.kind not in "iu" or len(shape) not in (1, 2) or by_column:
        raise UnreadableError("The array is not a list, or rows, of whole numbers.")
    layout = Layout(dtype, head.tell(), int(np.prod(shape)))
    if len(shape) == 1:
        return layout
    return replace(layout, ends=np.arange(1, shape[0] + 1) * shape[1], row=shape[1])


def dolma_rows(beside: Shard) -> list[list[str]]:
    """Each document's start and end in tokens, and then its id and source."""
    text = gzip.decompress(content(beside)).decode(errors="surrogateescape")
    return list(filter(None, csv.reader(io.StringIO(text, newline=""))))


def _with_ends(shard: Shard, layout: Layout) -> Layout:
    if beside := companion(shard, ".ds.index"):
        ends = np.frombuffer(content(beside), "<i8")
    elif beside := companion(shard, ".csv.gz"):
        ends = np.array([row[1] for row in dolma_rows(beside)], np.int64)
    else:
        return layout
    if (np.diff(ends, prepend=0) < 0).any():
        raise UnreadableError(f"The documents that {beside.name} lists are out of order.")
    return replace(layout, count=int(ends.max(initial=0)), ends=ends)
