"""The pass over a corpus: hash each shingle, probe the sketches, align where hits gather."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.contamination.alignment import Workspace, align, slack
from audit.contamination.alphabet import Alphabet, alphabet
from audit.contamination.batch import Batch
from audit.contamination.compiled import Bytes, Hashes, Positions, compiled, inlined
from audit.contamination.kernel.intrinsics import HALVES, prefetch
from audit.contamination.kernel.tokeniser import Tokens, read_tokens
from audit.contamination.operators import unpair_contradicted
from audit.contamination.passages import DISTINCT, LONG, SHORTEST, Passages
from audit.contamination.reach import within_reach
from audit.contamination.shingles import FEWEST, shingle
from audit.contamination.sketches import WOKEN, Sketches, filter_bits, look_up, unpacked
from audit.contamination.splits import pair_splits
from audit.contamination.verdicts import IN_PROSE, NOTHING, PARTIAL, judge

STRETCH = np.dtype(
    [
        ("document", "i8"),
        ("passage", "i8"),
        ("verdict", "i8"),
        ("overlap", "f8"),
        ("matched", "i8"),
        ("start", "i8"),
        ("asked", "i8"),
        ("end", "i8"),
    ]
)
"""An aligned stretch of a batch, in bytes. Its question ends at `asked`, and its choices follow."""
Stretches = NDArray[np.void]
Places = NDArray[np.uint32]

_TRAIL = np.dtype(
    [
        *((name, "i8") for name in ("diagonal", "judged")),
        *((name, "i4") for name in ("taken", "start", "length")),
        *((name, "i1") for name in ("hits", "needed", "shortest_run", "unused")),
    ]
)
"""All that a hit needs to know of its passage, in half a cache line.

Positions count tokens through all the documents, so nothing is cleared between them. The `taken`
tokens from the diagonal that was last `judged` belong to that alignment.
"""
_LINE = 64
_WOKEN_AT_ONCE = 128
_AHEAD = np.uint64(48)
"""Less than a batch's padding, so that there is always a number to read."""
_CACHED_WORDS = 1 << 16
_GAP = 1 << 20
_NEIGHBOURS = 64
_OUTDONE_BY = 4


class Screen:
    """Searches batch after batch in the same working memory. Each thread needs its own."""

    def __init__(self, passages: Passages, sketches: Sketches, *, borrowed: bool = False) -> None:
        """With `borrowed`, matches that a sibling explains better are kept."""
        self._borrowed = borrowed
        self._passages = passages
        self._sketches = sketches
        self._clock = _GAP
        self._found = np.empty(1024, STRETCH)
        room = np.zeros(len(passages.grade) * _TRAIL.itemsize + _LINE, np.uint8)
        skipped = -room.ctypes.data % _LINE
        self._trails = trails = room[skipped : skipped - _LINE].view(_TRAIL)
        trails["start"], trails["length"] = passages.bounds[:-1], np.diff(passages.bounds)
        trails["needed"] = np.where(np.diff(sketches.bounds) > FEWEST, 2, 1)
        shortest = np.where(passages.share == 1, SHORTEST, LONG)
        trails["shortest_run"] = shortest * (passages.grade == DISTINCT)
        self._workspace = Workspace.room_for(trails["length"].max(initial=0))
        most = 2 * (len(sketches.entries) + _WOKEN_AT_ONCE) + 2
        self._woken = np.empty(most, WOKEN)
        self._room = _room_for(0)

    def search(self, batch: Batch) -> Stretches:
        size = len(batch.text)
        if size > len(self._room[-1]):
            self._room = _room_for(2 * size)
        index = alphabet(), self._passages, self._sketches
        buffers = *self._room, self._workspace, self._trails, self._woken
        while True:
            count = _search(batch.text, batch.bounds, *index, buffers, self._clock, self._found)
            self._clock += size + _GAP * len(batch)
            if count < len(self._found):
                found = self._found[:count]
                if count > 1 and not self._borrowed:
                    _drop_borrowed(found, self._passages.item, self._passages.benchmark)
                return np.compress(found["verdict"] != NOTHING, found)
            self._found = np.empty(4 * count, STRETCH)


def _room_for(size: int) -> tuple[Tokens, Hashes, Places]:
    """For the tokens of a document, its shingles and its hits."""
    return Tokens.room_for(size), np.empty(size, np.uint64), np.empty(size, np.uint32)


@compiled
def _search(
    text: Bytes,
    bounds: Positions,
    alphabet: Alphabet,
    passages: Passages,
    sketches: Sketches,
    buffers: tuple[Tokens, Hashes, Places, Workspace, NDArray[np.void], NDArray[np.void]],
    clock: int,
    found: Stretches,
) -> int:
    """Fill `found` and return the count, stopping early if it is full."""
    read, hashes, hits, workspace, trails, woken = buffers
    count = 0
    for document in range(len(bounds) - 1):
        length = read_tokens(text, bounds[document], bounds[document + 1], alphabet, read, 0)
        tokens = read.values[:length]
        left = hits[: _probe(tokens, sketches, hashes, hits)]
        while len(left):
            used, awake = _wake(tokens, left, sketches, trails, woken)
            left = left[used:]
            for i in range(np.uint64(awake)):
                (number, offset), at = unpacked(woken[i].place), woken[i].at
                trail, diagonal = trails[np.uint64(number)], at - offset
                if not _is_due(trail, clock + at, clock + diagonal) or not within_reach(
                    sketches.marks, trail.start, trail.length, trail.shortest_run, tokens, diagonal
                ):
                    continue
                start, end = trail.start, trail.start + trail.length
                passage = passages.tokens[start:end]
                align(passage, tokens, diagonal, workspace)
                pair_splits(passage, passages.compounds[start:end], tokens, diagonal, workspace)
                pairs = workspace.pairs
                unpair_contradicted(passages.operators[start:end], text, read, alphabet, pairs)
                verdict, overlap, matched, first, last = judge(passages, number, workspace)
                trail.taken = min(last - diagonal, len(passage))
                if verdict != NOTHING:
                    row = found[count]
                    row.document, row.passage, row.verdict = document, number, verdict
                    row.overlap, row.matched = overlap, matched
                    row.start, row.end = read.starts[first], read.ends[last]
                    asked = first
                    for token in range(passages.asked_length[number]):
                        asked = max(asked, workspace.lasts[token])
                    row.asked = read.ends[asked]
                    count += 1
                    if count == len(found):
                        return count
        clock += length + _GAP
    return count


@inlined
def _is_due(trail: Any, at: int, diagonal: int) -> bool:
    """Note a hit, and say whether enough lie on one course that has not been judged."""
    if at < trail.judged + trail.taken or diagonal == trail.judged:
        return False
    on_course = abs(diagonal - trail.diagonal) <= slack(trail.length)
    trail.diagonal, trail.hits = diagonal, trail.hits * on_course + 1
    if trail.hits < trail.needed:
        return False
    trail.hits, trail.judged, trail.taken = 0, diagonal, 0
    return True


@compiled
def _probe(tokens: Hashes, sketches: Sketches, hashes: Hashes, hits: Places) -> int:
    """List the shingles that pass the filter, without a branch that could be mispredicted.

    A large index is seldom in the processor's cache. Here and in `_wake`, what many hits will need
    is asked for at once, so that the waits for memory overlap.
    """
    count, shift, size = 0, sketches.filter_shift, np.uint64(max(0, len(tokens) - 2))
    for at in range(size):
        hashes[at] = shingle(tokens, at)
    if len(sketches.filter) <= _CACHED_WORDS:
        for at in range(size):
            hits[np.uint64(count)] = at
            count += not filter_bits(hashes[at]) & ~sketches.filter[hashes[at] >> shift]
    else:
        for at in range(min(size, _AHEAD)):
            prefetch(sketches.filter, hashes[at] >> shift)
        for at in range(size):
            prefetch(sketches.filter, hashes[at + _AHEAD] >> shift)
            hits[np.uint64(count)] = at
            count += not filter_bits(hashes[at]) & ~sketches.filter[hashes[at] >> shift]
    for position in hits[:count]:
        prefetch(sketches.buckets, hashes[position] >> sketches.shift)
    for position in hits[:count]:
        first = sketches.buckets[hashes[position] >> sketches.shift]
        prefetch(sketches.entries, first)
        prefetch(sketches.entries, first + 3)
    return count


@compiled
def _wake(
    tokens: Hashes,
    hits: Places,
    sketches: Sketches,
    trails: NDArray[np.void],
    woken: NDArray[np.void],
) -> tuple[int, int]:
    """List the places that the first hits may be. Gives the counts of those hits and places."""
    used = count = 0
    while used < len(hits) and count < _WOKEN_AT_ONCE:
        used, count = used + 1, look_up(tokens, int(np.int64(hits[used])), sketches, woken, count)
    for one in woken[:count]:
        prefetch(trails, unpacked(one.place)[0])
    for one in woken[:count]:
        trail = trails[np.uint64(unpacked(one.place)[0])]
        prefetch(sketches.marks, trail.start)
        prefetch(sketches.marks, trail.start + HALVES - 1)
        prefetch(sketches.marks, trail.start + (trail.length - 1 | HALVES - 1))
    return used, count


@compiled
def _drop_borrowed(found: Stretches, item: Positions, benchmark: Positions) -> None:
    """A partial match inside a fuller match of a sibling is only text that the two share."""
    for i in range(len(found)):
        row = found[i]
        if row.verdict < PARTIAL:
            continue
        margin = 1 if row.verdict == IN_PROSE else _OUTDONE_BY
        for j in range(max(0, i - _NEIGHBOURS), min(len(found), i + _NEIGHBOURS)):
            other = found[j]
            inside = min(row.end, other.end) - max(row.start, other.start)
            if (
                benchmark[other.passage] == benchmark[row.passage]
                and item[other.passage] != item[row.passage]
                and other.matched >= row.matched + margin
                and inside >= 0.9 * (row.end - row.start)
            ):
                row.verdict = NOTHING
