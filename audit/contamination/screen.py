"""The pass over a corpus: hash each shingle, probe the sketches, align where hits gather."""

import numpy as np
from numpy.typing import NDArray

from audit.contamination.alignment import Workspace, align, slack
from audit.contamination.alphabet import Alphabet, alphabet
from audit.contamination.batch import Batch
from audit.contamination.compiled import Bytes, Hashes, Positions, compiled, inlined
from audit.contamination.kernel.intrinsics import prefetch
from audit.contamination.kernel.tokeniser import Tokens, read_tokens
from audit.contamination.operators import unpair_contradicted
from audit.contamination.passages import Passages
from audit.contamination.sketches import FEWEST, Sketches, filter_bits, look_up, shingle
from audit.contamination.splits import pair_splits
from audit.contamination.verdicts import IN_PROSE, NOTHING, PARTIAL, STAMPS, judge, within_reach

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

# Per passage. Positions count tokens through all the documents, so nothing is cleared between them.
_TRAIL = np.dtype(
    [("diagonal", "i8"), ("judged", "i8"), ("until", "i8"), ("hits", "i4"), ("needed", "i4")]
)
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
        self._trails = np.zeros(len(passages.grade), _TRAIL)
        self._trails["needed"] = np.where(np.diff(sketches.bounds) > FEWEST, 2, 1)
        self._workspace = Workspace.room_for(np.diff(passages.bounds).max(initial=0))
        self._stamps = np.zeros(STAMPS, np.int64)
        self._woken = np.empty(2 * len(sketches.entries) + 1, np.int64)
        self._tokens, self._hits = Tokens.room_for(0), np.empty(0, np.uint32)

    def search(self, batch: Batch) -> Stretches:
        size = len(batch.text)
        if size > len(self._hits):
            self._tokens, self._hits = Tokens.room_for(2 * size), np.empty(2 * size, np.uint32)
        index = alphabet(), self._passages, self._sketches
        buffers = self._tokens, self._hits, self._workspace, self._trails, self._stamps, self._woken
        while True:
            count = _search(batch.text, batch.bounds, *index, buffers, self._clock, self._found)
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
    buffers: tuple[Tokens, NDArray[np.uint32], Workspace, NDArray[np.void], Positions, Positions],
    clock: int,
    found: Stretches,
) -> int:
    """Fill `found` and return the count, stopping early if it is full."""
    read, hits, workspace, trails, stamps, woken = buffers
    count = 0
    for document in range(len(bounds) - 1):
        length = read_tokens(text, bounds[document], bounds[document + 1], alphabet, read, 0)
        tokens = read.values[:length]
        for position in hits[: _probe(tokens, sketches, hits)]:
            at = int(position)
            for place in woken[: look_up(tokens, at, sketches, woken)]:
                number = sketches.owner[place]
                start, end = passages.bounds[number], passages.bounds[number + 1]
                diagonal = at - (place - start)
                trail = trails[number]
                if clock + at < trail.until or clock + diagonal == trail.judged:
                    continue
                passage = passages.tokens[start:end]
                on_course = abs(clock + diagonal - trail.diagonal) <= slack(len(passage))
                trail.diagonal, trail.hits = clock + diagonal, trail.hits * on_course + 1
                if trail.hits < trail.needed:
                    continue
                trail.hits, trail.judged = 0, clock + diagonal
                if not within_reach(passages, number, tokens, diagonal, stamps, clock + at):
                    continue
                align(passage, tokens, diagonal, workspace)
                pair_splits(passage, passages.compounds[start:end], tokens, diagonal, workspace)
                pairs = workspace.pairs
                unpair_contradicted(passages.operators[start:end], text, read, alphabet, pairs)
                verdict, overlap, matched, first, last = judge(passages, number, workspace)
                trail.until = clock + min(last, diagonal + len(passage))
                if verdict != NOTHING:
                    row = found[count]
                    row.document, row.passage, row.verdict = document, number, verdict
                    row.overlap, row.matched = overlap, matched
                    row.start, row.end = read.starts[first], read.ends[last]
                    asked = first
                    for i in range(passages.asked_length[number]):
                        asked = max(asked, workspace.lasts[i])
                    row.asked = read.ends[asked]
                    count += 1
                    if count == len(found):
                        return count
        clock += length + _GAP
    return count


@inlined
def _probe(tokens: Hashes, sketches: Sketches, hits: NDArray[np.uint32]) -> int:
    """List the shingles that pass the filter, without a branch that could be mispredicted."""
    count = 0
    for at in range(len(tokens) - 2):
        hashed = shingle(tokens, at)
        bits = filter_bits(hashed)
        hits[np.uint64(count)] = at
        count += sketches.filter[hashed >> sketches.shift] & bits == bits
    # Asking for all their entries now lets the waits for memory overlap.
    for position in hits[:count]:
        first = sketches.buckets[shingle(tokens, position) >> sketches.shift]
        prefetch(sketches.entries, first)
        prefetch(sketches.entries, first + 4)
    return count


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
