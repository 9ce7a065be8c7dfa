"""The sketches of the passages, laid out for the screen."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audit.contamination.compiled import Hashes, Positions, compiled, inlined
from audit.contamination.crowding import widen
from audit.contamination.passages import Passages
from audit.contamination.reach import Marks, marks_of
from audit.contamination.shingles import SHINGLE, choose, lettered, shingle
from audit.contamination.windows import EIGHT, GOLDEN, ONE, ZERO, window_hash, window_hashes

_LAST_BYTE = np.uint64(56)
_AROUND = (-4, -3, -2, -1, 3, 4, 5, 6)
_LOW_BITS = np.uint64(0x7F7F7F7F7F7F7F7F)

ENTRY = np.dtype([("context", "u8"), ("place", "u8")])
"""A sketched shingle. Its place packs 20 bits of its hash, its passage, and its offset in that.

One that is `_WIDER` has no passage. Its context says which window around the shingle to look up.
"""
WOKEN = np.dtype([("place", "u8"), ("at", "i8")])
"""A place that the text's shingle at `at` may be."""
_OFFSET_BITS, _PLACE_BITS = np.uint64(18), np.uint64(44)
_WIDER = (ONE << _PLACE_BITS) - ONE
_SPREAD = np.arange(1, 1025, dtype=np.uint64) ** 3 * GOLDEN
_PATTERNS = np.bitwise_or.reduce([ONE << (_SPREAD >> np.uint64(n) & 63) for n in (40, 46, 52, 58)])
"""The bits that a hash sets in its word of the filter, which are quicker to look up than make."""


class Sketches(NamedTuple):
    filter: Hashes
    """A Bloom filter whose probe reads one word, chosen by the hash's top bits."""
    filter_shift: np.uint64
    buckets: NDArray[np.uint32]
    """Where the entries with each value of the top bits begin."""
    shift: np.uint64
    entries: NDArray[np.void]
    marks: Marks
    members: Hashes
    bounds: Positions
    """The sketch of passage `i` is `members[bounds[i]:bounds[i + 1]]`."""


@inlined
def filter_bits(hashed: np.uint64) -> np.uint64:
    return np.uint64(_PATTERNS[hashed >> np.uint64(32) & np.uint64(len(_PATTERNS) - 1)])


@inlined
def _check(hashed: np.uint64) -> np.uint64:
    return np.uint64(hashed << np.uint64(32) & ~_WIDER)


@inlined
def unpacked(place: np.uint64) -> tuple[int, int]:
    """The passage and the offset."""
    offset = place & (ONE << _OFFSET_BITS) - ONE
    return int(np.int64((place & _WIDER) >> _OFFSET_BITS)), int(np.int64(offset))


@inlined
def context(tokens: Hashes, at: int, start: int, end: int, outside: np.uint64) -> np.uint64:
    """A byte for each of the four tokens on either side of the shingle at `at`."""
    packed: np.uint64 = ZERO
    if start - _AROUND[0] <= at < end - _AROUND[-1]:
        for step in _AROUND:
            packed = packed << EIGHT | tokens[np.uint64(at + step)] * GOLDEN >> _LAST_BYTE
        return packed
    for step in _AROUND:
        inside = start <= at + step < end
        byte = tokens[np.uint64(at + step)] * GOLDEN >> _LAST_BYTE if inside else outside
        packed = packed << EIGHT | byte
    return packed


@inlined
def agree(sketched: np.uint64, seen: np.uint64) -> bool:
    """Whether two neighbours are in place, or one step from it. No context agrees with any.

    Most hits are everyday phrases. This dismisses them without touching the passage, which is
    seldom in the processor's cache.
    """
    equal = ZERO
    for shifted in (seen, seen << EIGHT | seen >> _LAST_BYTE, seen >> EIGHT | seen << _LAST_BYTE):
        differing = sketched ^ shifted
        equal |= ~((differing & _LOW_BITS) + _LOW_BITS | differing | _LOW_BITS)
    return bool((equal & equal - ONE != ZERO) | (sketched == ZERO))


@inlined
def look_up(
    tokens: Hashes, at: int, sketches: Sketches, woken: NDArray[np.void], count: int
) -> int:
    """Add to the `count` in `woken` the places that this shingle may be. Gives the new count."""
    hashed, entries, buckets = shingle(tokens, at), sketches.entries, sketches.buckets
    bucket, around = hashed >> sketches.shift, context(tokens, at, 0, len(tokens), ONE)
    for number in range(np.uint64(buckets[bucket]), np.uint64(buckets[bucket + ONE])):
        entry = entries[number]
        place = entry.place ^ _check(hashed)
        if place != _WIDER:
            woken[np.uint64(count)].place, woken[np.uint64(count)].at = place, at
            count += (place < _WIDER) & agree(entry.context, around)
            continue
        before, after = divmod(int(np.int64(entry.context)), 1 << 32)
        if before <= at <= len(tokens) - after:
            wide = window_hash(tokens, at - before, at + after)
            slot = wide >> sketches.shift
            for inner in entries[buckets[slot] : buckets[slot + ONE]]:
                woken[count].place, woken[count].at = inner.place ^ _check(wide), at
                count += woken[count].place < _WIDER and count < len(woken) // 2
    return count


class _Filed(NamedTuple):
    hashes: Hashes
    contexts: Hashes
    places: Hashes
    probed: bool
    """False for a window, which is looked up only once its shingle has been."""


def sketch(passages: Passages) -> Sketches:
    filed: list[_Filed] = []
    members, windows = [np.empty(0, np.uint64)], [np.empty((0, 2), np.uint64)]
    sizes = np.zeros(len(passages.bounds), np.int64)
    edges = np.flatnonzero(np.diff(passages.benchmark, prepend=-1, append=-2)).tolist()
    for first, last in pairwise(edges):
        own = passages.part(first, last)
        starts, hashes = choose(own)
        owner = np.searchsorted(own.bounds, starts, "right") - 1
        members.append(hashes)
        sizes[first + 1 : last + 1] = np.bincount(owner, minlength=last - first)
        wide, low, high = widen(own, starts, owner, hashes)
        reach = (starts[wide] - low) << 32 | high - starts[wide]
        windows.append(np.column_stack([hashes[wide], reach.astype(np.uint64)]))
        filed += [
            _entries(own, first, np.delete(hashes, wide), np.delete(starts, wide), "shingle"),
            _entries(own, first, *lettered(own), "lettered"),
            _entries(own, first, window_hashes(own.tokens, low, high), starts[wide], "window"),
        ]
    hashes, contexts = np.unique(np.concatenate(windows), axis=0).T.copy()
    filed.append(_Filed(hashes, contexts, np.full(len(hashes), _WIDER), True))

    total = sum(len(one.hashes) for one in filed)
    filter_width, width = (max(13, (total // each).bit_length()) for each in (8, 2))
    sketches = Sketches(
        np.zeros(1 << filter_width, np.uint64),
        np.uint64(64 - filter_width),
        np.zeros((1 << width) + 2, np.uint32),
        np.uint64(64 - width),
        np.zeros(total, ENTRY),
        marks_of(passages),
        np.concatenate(members),
        np.cumsum(sizes),
    )
    for one in filed:
        np.add.at(sketches.buckets[2:], one.hashes >> sketches.shift, np.uint32(1))
    np.cumsum(sketches.buckets, out=sketches.buckets)
    for one in filed:
        _fill(sketches, *one)
    return sketches


def _entries(own: Passages, first: int, hashes: Hashes, starts: Positions, kind: str) -> _Filed:
    owner, contexts = np.searchsorted(own.bounds, starts, "right") - 1, np.zeros_like(hashes)
    if kind == "shingle":
        _contexts(own.tokens, own.bounds, owner, starts, contexts)
    places = (first + owner) << int(_OFFSET_BITS) | starts - own.bounds[owner]
    return _Filed(hashes, contexts, places.view(np.uint64), kind != "window")


@compiled
def _contexts(
    tokens: Hashes, bounds: Positions, owner: Positions, starts: Positions, contexts: Hashes
) -> None:
    for i in range(len(starts)):
        start, end = bounds[owner[i]], bounds[owner[i] + 1]
        # A shorter passage has no two neighbours that could agree.
        if end - start >= SHINGLE + 2:
            contexts[i] = context(tokens, starts[i], start, end, ZERO)


@compiled
def _fill(
    sketches: Sketches, hashes: Hashes, contexts: Hashes, places: Hashes, probed: bool
) -> None:
    """Each bucket's start is held one place late, and becomes its end as the bucket fills."""
    for i in range(len(hashes)):
        if probed:
            sketches.filter[hashes[i] >> sketches.filter_shift] |= filter_bits(hashes[i])
        bucket = (hashes[i] >> sketches.shift) + ONE
        entry = sketches.entries[sketches.buckets[bucket]]
        entry.context, entry.place = contexts[i], _check(hashes[i]) | places[i]
        sketches.buckets[bucket] += 1
