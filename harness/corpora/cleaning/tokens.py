"""Copies a tokenised shard without some documents, and the files that describe it."""

import csv
import gzip
import io
from collections.abc import Collection, Iterator, Sequence
from typing import IO

import numpy as np

from audit.contamination.compiled import Flags, Positions
from harness.corpora.account import BATCH, UnreadableError
from harness.corpora.shards import Shard
from harness.corpora.tokens import megatron
from harness.corpora.tokens.documents import blocks
from harness.corpora.tokens.layouts import (
    LLM_C,
    NUMPY_MAGIC,
    Layout,
    content,
    dolma_rows,
    read_layout,
)


def write_tokens(shard: Shard, dropped: Collection[int], outs: Sequence[IO[bytes]]) -> None:
    """`outs` are for the shard, and then for each of its companions."""
    layout = read_layout(shard)
    ends = layout.ends if layout.ends is not None else _marked_ends(shard, layout)
    if layout.ends is None and len(ends) == 1:
        raise UnreadableError(
            "It holds an item, and no index or end-of-text token divides it into documents, so "
            "nothing would be left. Clean the text, and tokenise it again."
        )
    kept = np.ones(len(ends), bool)
    kept[list(dropped)] = False
    new_ends = np.cumsum(np.diff(ends, prepend=0)[kept])
    count = int(new_ends.max(initial=0))
    # Documents that are kept one after another are copied as one run.
    turns = np.flatnonzero(np.diff(kept, prepend=False, append=False))
    runs = np.append(0, ends)[turns].reshape(-1, 2)
    with shard.open() as file:
        outs[0].write(_header(file.read(layout.offset), layout, count))
        outs[0].writelines(_ranges(file, layout.offset + runs * layout.dtype.itemsize))
    for beside, out in zip(shard.companions, outs[1:], strict=True):
        if beside.name.endswith(".idx"):
            out.write(megatron.read_index(content(beside)).of(kept).saved())
        elif beside.name.endswith(".index"):
            out.write(new_ends.tobytes())
        elif beside.name.endswith(".loss"):
            with beside.open() as file:
                out.writelines(_ranges(file, runs))
        elif beside.name.endswith(".metadata"):
            # The tokenizer and the width of an id, the count, and the count for people.
            out.write(b"%s\n%d\n%d T" % (content(beside).partition(b"\n")[0], count, count))
        else:
            out.write(_dolma_index(beside, kept, new_ends))


def _marked_ends(shard: Shard, layout: Layout) -> Positions:
    found, start = [], 0
    for ids, ends in blocks(shard, layout, 0, layout.count):
        found.append(start + ends)
        start += len(ids)
    return np.concatenate(found)


def _header(old: bytes, layout: Layout, count: int) -> bytes:
    if not old.startswith(NUMPY_MAGIC):
        return old and LLM_C.pack(*LLM_C.unpack(old)[:2], count)
    shape = (count // layout.row, layout.row) if layout.row else (count,)
    about = {"descr": layout.dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header := io.BytesIO(), about)
    return header.getvalue()


def _ranges(file: IO[bytes], ranges: Positions) -> Iterator[bytes]:
    for start, end in ranges.tolist():
        file.seek(start)
        for at in range(start, end, BATCH):
            if len(chunk := file.read(wanted := min(BATCH, end - at))) < wanted:
                raise UnreadableError("The file, or its loss mask, is truncated.")
            yield chunk


def _dolma_index(beside: Shard, kept: Flags, ends: Positions) -> bytes:
    rows = (row for row, keep in zip(dolma_rows(beside), kept, strict=True) if keep)
    edges, text = [0, *ends.tolist()], io.StringIO()
    csv.writer(text).writerows([*edges[at : at + 2], *row[2:]] for at, row in enumerate(rows))
    return gzip.compress(text.getvalue().encode(errors="surrogateescape"), mtime=0)
