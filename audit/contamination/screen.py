"""The pass over a corpus: hash each shingle, probe the sketches, align where hits gather."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audit.contamination.alignment import Trellis, align, slack
from audit.contamination.alphabet import Alphabet, alphabet
from audit.contamination.batch import Batch
from audit.contamination.machine import Bytes, Hashes, Positions, compiled, inlined, prefetch
from audit.contamination.passages import Passages
from audit.contamination.sketches import (
    FEWEST,
    SHINGLE,
    Sketches,
    agree,
    context,
    filter_bits,
    shingle,
)
from audit.contamination.tokens import ONE, Tokens, read_tokens
from audit.contamination.verdicts import NOTHING, PARTIAL, STAMPS, judge, within_reach

STRETCH = np.dtype(
    [
        ("document", "i8"),
        ("passage", "i8"),
        ("verdict", "i8"),
        ("overlap", "f8"),
        ("matched", "i8"),
        ("start", "i8"),
        ("end", "i8"),
    ]
)
"""An aligned stretch of a batch, in bytes."""
Stretches = NDArray[np.void]

# Per passage. Positions count tokens through all the documents, so nothing is cleared between them.
_TRAIL = np.dtype(
    [("diagonal", "i8"), ("judged", "i8"), ("until", "i8"), ("hits", "i4"), ("needed", "i4")]
)
_GAP = 1 << 20
_NEIGHBOURS = 64
_OUTDONE_BY = 4


class _Room(NamedTuple):
    tokens: Tokens
    hits: NDArray[np.uint32]
    trellis: Trellis
    trails: NDArray[np.void]
    stamps: Positions


class Screen:
    """Searches batch after batch in the same working memory. Each thread needs its own."""

    def __init__(self, passages: Passages, sketches: Sketches, *, borrowed: bool = False) -> None:
        """With `borrowed`, matches that a sibling explains better are kept."""
        self._borrowed = borrowed
        self._passages = passages
        self._sketches = sketches
        self._clock = _GAP
        self._found = np.empty(1024, STRETCH)
        trails = np.zeros(len(passages.grade), _TRAIL)
        trails["needed"] = np.where(np.diff(sketches.bounds) > FEWEST, 2, 1)
        trellis = Trellis.room_for(np.diff(passages.bounds).max(initial=0))
        stamps = np.zeros(STAMPS, np.int64)
        self._room = _Room(Tokens.room_for(0), np.empty(0, np.uint32), trellis, trails, stamps)

    def search(self, batch: Batch) -> Stretches:
        size = len(batch.text)
        if size > len(self._room.hits):
            tokens, hits = Tokens.room_for(2 * size), np.empty(2 * size, np.uint32)
            self._room = self._room._replace(tokens=tokens, hits=hits)
        while True:
            index = (alphabet(), self._passages, self._sketches)
            count = _search(batch.text, batch.bounds, *index, self._room, self._clock, self._found)
            self._clock += size + _GAP * len(batch)
            if count < len(self._found):
                found = self._found[:count]
                if not self._borrowed:
                    _drop_borrowed(found, self._passages.item, self._passages.benchmark)
                return np.compress(found["verdict"] != NOTHING, found)
            self._found = np.empty(4 * count, STRETCH)


@compiled
def _search(
    text: Bytes,
    bounds: Positions,
    alphabet: Alphabet,
    passages: Passages,
    sketches: Sketches,
    room: _Room,
    clock: int,
    found: Stretches,
) -> int:
    """Fill `found` and return the count, stopping early if it is full."""
    count = 0
    for document in range(len(bounds) - 1):
        length = read_tokens(text, bounds[document], bounds[document + 1], alphabet, room.tokens, 0)
        tokens = room.tokens.values[:length]
        hits = room.hits[: _probe(tokens, sketches, room.hits)]
        for position in hits:
            at = int(position)
            hashed = shingle(tokens[at], tokens[at + 1], tokens[at + 2])
            bucket, around = hashed >> sketches.shift, context(tokens, at, 0, length, ONE)
            for filed in range(sketches.buckets[bucket], sketches.buckets[bucket + ONE]):
                entry = sketches.entries[filed]
                if not (entry.check == np.uint32(hashed)) & agree(entry.context, around):
                    continue
                number = sketches.owner[entry.position]
                diagonal = at - (entry.position - passages.bounds[number])
                trail = room.trails[number]
                if clock + at < trail.until or clock + diagonal == trail.judged:
                    continue
                passage = passages.tokens[passages.bounds[number] : passages.bounds[number + 1]]
                on_course = abs(clock + diagonal - trail.diagonal) <= slack(len(passage))
                trail.diagonal, trail.hits = clock + diagonal, trail.hits * on_course + 1
                if trail.hits < trail.needed:
                    continue
                trail.hits, trail.judged = 0, clock + diagonal
                if not within_reach(passages, number, tokens, diagonal, room.stamps, clock + at):
                    continue
                align(passage, tokens, diagonal, room.trellis)
                verdict, overlap, matched, first, last = judge(passages, number, room.trellis.pairs)
                trail.until = clock + min(last, diagonal + len(passage))
                if verdict != NOTHING:
                    row = found[count]
                    row.document, row.passage, row.verdict = document, number, verdict
                    row.overlap, row.matched = overlap, matched
                    row.start, row.end = room.tokens.starts[first], room.tokens.ends[last]
                    count += 1
                    if count == len(found):
                        return count
        clock += length + _GAP
    return count


@inlined
def _probe(tokens: Hashes, sketches: Sketches, hits: NDArray[np.uint32]) -> int:
    """List the shingles that pass the filter, without a branch that could be mispredicted."""
    count = 0
    for at in range(len(tokens) - SHINGLE + 1):
        hashed = shingle(tokens[at], tokens[at + 1], tokens[at + 2])
        bits = filter_bits(hashed)
        hits[np.uint64(count)] = at
        count += sketches.filter[hashed >> sketches.shift] & bits == bits
    # Asking for all their entries now lets the waits for memory overlap.
    for position in hits[:count]:
        hashed = shingle(tokens[position], tokens[position + 1], tokens[position + 2])
        first = sketches.buckets[hashed >> sketches.shift]
        prefetch(sketches.entries, first)
        prefetch(sketches.entries, first + 4)
    return count


@compiled
def _drop_borrowed(found: Stretches, item: Positions, benchmark: Positions) -> None:
    """A partial match inside a fuller match of a sibling is only text that the two share."""
    for i in range(len(found)):
        row = found[i]
        if row.verdict != PARTIAL:
            continue
        for j in range(max(0, i - _NEIGHBOURS), min(len(found), i + _NEIGHBOURS)):
            other = found[j]
            inside = min(row.end, other.end) - max(row.start, other.start)
            if (
                benchmark[other.passage] == benchmark[row.passage]
                and item[other.passage] != item[row.passage]
                and other.matched >= row.matched + _OUTDONE_BY
                and inside >= 0.9 * (row.end - row.start)
            ):
                row.verdict = NOTHING
