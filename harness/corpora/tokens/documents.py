"""Reads the documents of a tokenised shard, as ids or as text."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from audit.contamination.batch import Batch
from audit.contamination.compiled import Positions
from audit.contamination.items import MAX_ITEM_CHARACTERS
from harness.corpora.account import Account, UnreadableError
from harness.corpora.pieces import PIECE, Piece
from harness.corpora.shards import Shard
from harness.corpora.streams import breaking_off
from harness.corpora.tokens.layouts import Layout, beyond, read_layout
from harness.corpora.tokens.vocabulary import Ids

BLOCK = 1 << 18
_MOST_PIECES = 64
"""Each piece reads the whole index."""


def blocks(shard: Shard, layout: Layout, first: int, last: int) -> Iterator[tuple[Ids, Positions]]:
    """The tokens from `first` to `last`, a block at a time, with where documents end in each."""
    vocabulary, width = shard.vocabulary, layout.dtype.itemsize
    assert vocabulary is not None
    with breaking_off(), shard.open() as file:

        def read(start: int, count: int) -> Ids:
            file.seek(layout.byte(start))
            if len(raw := file.read(count * width)) < count * width:
                raise EOFError
            if not vocabulary.holds(ids := np.frombuffer(raw, layout.dtype)):
                raise beyond(vocabulary)
            return ids

        opens, closes = vocabulary.opens.copy(), vocabulary.closes.copy()
        if layout.count and closes[leading := read(0, 1)[0]] and not opens.any():
            # Some writers put the end-of-text token before each document.
            opens[leading], closes[leading] = True, False
        for start in range(first, last, BLOCK):
            size = min(BLOCK, last - start)
            ids = read(start, size + (start + size < last))
            if layout.ends is not None:
                low, high = np.searchsorted(layout.ends, [start, start + size], "right")
                ends = layout.ends[low if start else 0 : high] - start
            else:
                # A run of these tokens is padding, and ends only one document.
                closing, opening = closes[ids], opens[ids]
                edges = (closing[:-1] & ~closing[1:]) | (opening[1:] & ~opening[:-1])
                ends = np.flatnonzero(np.append(edges, len(ids) == size)) + 1
            yield ids[:size], ends


def read_tokens(piece: Piece, account: Account) -> Iterator[Batch]:
    """A document of many blocks is read in parts that overlap by the longest item."""
    layout, vocabulary = read_layout(piece.shard), piece.shard.vocabulary
    assert vocabulary is not None
    first, last = (
        max(0, byte - layout.offset) // layout.dtype.itemsize
        for byte in (piece.start, piece.end or layout.byte(layout.count))
    )
    carried, offset = np.empty(0, layout.dtype), 0

    def decoded(ids: Ids, ends: Positions, offset: int = 0) -> Batch:
        batch = vocabulary.decode(ids, ends, account.records, offset)
        account.size += int(batch.bounds[-1])
        account.has_text = account.has_text or bool(batch.decode(0, batch.bounds[-1]).strip())
        return batch

    for block, ends in blocks(piece.shard, layout, first, last):
        ids, ends = np.concatenate([carried, block]), ends + len(carried)
        # An offset holds for a whole batch, so the last part of a long document goes alone.
        for some in filter(len, np.split(ends, [1] if offset else [])):
            done = len(carried) + len(block) - len(ids)
            yield decoded(ids[: some[-1] - done], some - done, offset)
            account.records = account.documents = account.records + len(some)
            ids, offset = ids[some[-1] - done :], 0
        if len(ids) > BLOCK + MAX_ITEM_CHARACTERS:
            part = decoded(ids, np.array([len(ids)]), offset)
            yield part
            ids = ids[-MAX_ITEM_CHARACTERS:]
            again = vocabulary.text(ids)
            offset += len(part.document(0)) - len(again)
            account.size -= len(again.encode())
        carried = ids


def by_documents(shard: Shard) -> list[Piece]:
    starts = [0]
    # A damaged file stays whole, and its reader says what is wrong.
    with suppress(UnreadableError):
        layout = read_layout(shard)
        step = max(PIECE // layout.dtype.itemsize, layout.count // _MOST_PIECES)
        for nominal in range(step, layout.count - step // 2, step):
            _, ends = next(blocks(shard, layout, nominal, layout.count))
            if len(ends) and nominal + ends[0] < min(layout.count, nominal + step):
                starts.append(layout.byte(nominal + int(ends[0])))
    return [
        Piece(shard, start, end) for start, end in pairwise([*starts, None]) if start is not None
    ]
