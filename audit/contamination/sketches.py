"""Bottom-k MinHash sketches of the passages, laid out for the screen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audit.contamination.alphabet import pack
from audit.contamination.compiled import Flags, Hashes, Positions, compiled, inlined
from audit.contamination.crowding import CROWDED, sharers, widen
from audit.contamination.passages import GENERIC, TERSE, Passages
from audit.contamination.windows import (
    EIGHT,
    GOLDEN,
    ONE,
    ZERO,
    owners,
    repeats,
    window_hash,
    window_hashes,
    window_starts,
)

SHINGLE = 3
"""Four tokens hit less often, but two edits can break every such shingle of a short item."""
SKETCH = 24
FEWEST = 12
"""A sketch with fewer telling shingles is filled up with plain ones."""
THINNED = (16, 36, 80)
"""The lengths from which one shingle in two, in three and in four may enter the sketch."""
LAST_RESORT = 3
"""The most that a sketch is filled to with crowded shingles, and all that an exact match needs."""

_SECOND, _THIRD = np.array([0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)
_LETTERS = np.array([pack(letter) for letter in "abcdefghijklmnopqrstuvwxyz"], np.uint64)
_LAST_BYTE = np.uint64(56)
_AROUND = (-4, -3, -2, -1, 3, 4, 5, 6)
_LOW_BITS = np.uint64(0x7F7F7F7F7F7F7F7F)

ENTRY = np.dtype([("context", "u8"), ("check", "u4"), ("position", "u4")])
"""A sketched shingle: the tokens around it, the low half of its hash, and its place.

One that is `_WIDER` has no place. Its context says which window around the shingle to look up.
"""
_WIDER = np.uint32(0xFFFFFFFF)


class Sketches(NamedTuple):
    filter: Hashes
    """A Bloom filter whose probe reads one word, chosen by the hash's top bits."""
    shift: np.uint64
    buckets: NDArray[np.uint32]
    """Where the entries with each value of those bits begin."""
    entries: NDArray[np.void]
    owner: NDArray[np.int32]
    """The passage that holds each position."""
    members: Hashes
    bounds: Positions
    """The sketch of passage `i` is `members[bounds[i]:bounds[i + 1]]`."""


@inlined
def shingle(tokens: Hashes, at: int) -> np.uint64:
    return np.uint64(tokens[at] * GOLDEN + tokens[at + 1] * _SECOND + tokens[at + 2] * _THIRD)


@compiled
def filter_bits(hashed: np.uint64) -> np.uint64:
    low = np.uint64(63)
    bits = ONE << (hashed >> np.uint64(24) & low) | ONE << (hashed >> np.uint64(30) & low)
    return np.uint64(bits | ONE << (hashed >> np.uint64(36) & low))


@inlined
def context(tokens: Hashes, at: int, start: int, end: int, outside: np.uint64) -> np.uint64:
    """A byte for each of the four tokens on either side of the shingle at `at`."""
    packed: np.uint64 = ZERO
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
    return bool(equal & equal - ONE) or not sketched


@inlined
def look_up(tokens: Hashes, at: int, sketches: Sketches, places: Positions) -> int:
    """List the places in the passages that the shingle at `at` may be, and return their count."""
    hashed, count = shingle(tokens, at), 0
    bucket, around = hashed >> sketches.shift, context(tokens, at, 0, len(tokens), ONE)
    for entry in sketches.entries[sketches.buckets[bucket] : sketches.buckets[bucket + ONE]]:
        if entry.check != np.uint32(hashed):
            continue
        if entry.position != _WIDER:
            places[count] = entry.position
            count += agree(entry.context, around)
            continue
        before, after = divmod(int(np.int64(entry.context)), 1 << 32)
        if before <= at <= len(tokens) - after:
            wide = window_hash(tokens, at - before, at + after)
            slot = wide >> sketches.shift
            for inner in sketches.entries[sketches.buckets[slot] : sketches.buckets[slot + ONE]]:
                if (
                    inner.check == np.uint32(wide)
                    and inner.position != _WIDER
                    and count < len(places) // 2
                ):
                    places[count] = inner.position
                    count += 1
    return count


def shingles(tokens: Hashes) -> Hashes:
    hashed: Hashes = tokens[:-2] * GOLDEN + tokens[1:-1] * _SECOND + tokens[2:] * _THIRD
    return hashed


def sketch(passages: Passages) -> Sketches:
    owner = owners(passages.bounds)
    starts = _bottom_k(passages, owner)
    members = shingles(passages.tokens)[starts]
    before, after = widen(passages, starts, members)
    wide = before + after > SHINGLE
    lettered, lettered_starts = _lettered(passages, owner)
    windows = np.unique(
        np.column_stack([members, (before << 32 | after).astype(np.uint64)])[wide], axis=0
    )
    wide_hashes = window_hashes(passages.tokens, (starts - before)[wide], (starts + after)[wide])
    probed = np.concatenate([members[~wide], lettered, windows[:, 0]])
    hashes = np.append(probed, wide_hashes)
    bits = max(13, (len(hashes) // 6).bit_length())
    shift = np.uint64(64 - bits)

    entries = np.zeros(len(hashes), ENTRY)
    places = starts[~wide], lettered_starts, np.full(len(windows), _WIDER, np.int64), starts[wide]
    entries["check"], entries["position"] = hashes, np.concatenate(places)
    entries["context"][len(probed) - len(windows) : len(probed)] = windows[:, 1]
    bloom = np.zeros(1 << bits, np.uint64)
    _fill(entries[: (~wide).sum()], passages.tokens, passages.bounds, owner, probed, shift, bloom)
    sizes = np.bincount((hashes >> shift).astype(np.int64), minlength=len(bloom))
    return Sketches(
        bloom,
        shift,
        np.append(0, np.cumsum(sizes)).astype(np.uint32),
        entries[np.argsort(hashes, kind="stable")],
        owner.astype(np.int32),
        members,
        np.searchsorted(owner[starts], np.arange(len(passages.bounds))),
    )


@compiled
def _fill(
    entries: NDArray[np.void],
    tokens: Hashes,
    bounds: Positions,
    owner: Positions,
    hashes: Hashes,
    shift: np.uint64,
    bloom: Hashes,
) -> None:
    for hashed in hashes:
        bloom[hashed >> shift] |= filter_bits(hashed)
    for i in range(len(entries)):
        at = int(entries[i].position)
        start, end = bounds[owner[at]], bounds[owner[at] + 1]
        # A shorter passage has no two neighbours that could agree.
        if end - start >= SHINGLE + 2:
            entries[i].context = context(tokens, at, start, end, ZERO)


def _bottom_k(passages: Passages, owner: Positions) -> Positions:
    """Where the shingles of each sketch begin, passage by passage."""

    def within(flags: Flags) -> Positions:
        return flags[starts].astype(np.int64) + flags[starts + 1] + flags[starts + 2]

    every = shingles(passages.tokens)
    starts = window_starts(passages.bounds, SHINGLE)
    starts = np.delete(starts, repeats(every[starts], owner[starts]))
    # Each hit on a crowded shingle, such as `what is the`, wakes many passages for nothing.
    shared_by = sharers(every[starts], passages.benchmark[owner[starts]])
    crowded = (shared_by > CROWDED) | (within(passages.own) == 0)
    telling = within(passages.own & (passages.weight > 0.25)) >= 2
    tier = np.where(crowded, 2 + np.log2(shared_by), ~telling).astype(np.uint64)

    # Of a few neighbours only the one with the rarest words stands, which keeps the cover even.
    usage = sharers(passages.tokens, passages.benchmark[owner]).astype(float)
    commonness = np.log2(usage[starts] * usage[starts + 1] * usage[starts + 2]) + 8.0 * crowded
    stride = np.searchsorted(THINNED, np.diff(passages.bounds), "right")[owner[starts]] + 1
    group = starts - (starts - passages.bounds[owner[starts]]) % stride
    order = np.argsort(128.0 * group + commonness, kind="stable")
    kept = order[np.diff(group[order], prepend=-1) > 0]
    starts, tier = starts[kept], tier[kept]

    # A short question is made of everyday phrases, so each shingle costs many hits. Its rarest is
    # enough, unless a label may come between two of its fields.
    fields = np.bincount(owner[passages.seam], minlength=len(passages.grade))
    lone = (passages.grade == GENERIC) & (fields == 1)
    rarity = (1000 * commonness[kept]).astype(np.uint64)
    rank = np.where(lone[owner[starts]], rarity, every[starts] >> 32)
    key = owner[starts].astype(np.uint64) << 38 | tier << 32 | rank
    order = np.argsort(key, kind="stable")
    starts, tier = starts[order], tier[order]
    first = np.searchsorted(owner[starts], np.arange(len(passages.grade)))[owner[starts]]
    room = np.select([tier == 0, tier == 1], [SKETCH, FEWEST], LAST_RESORT)
    room[passages.grade[owner[starts]] <= TERSE] = LAST_RESORT
    room[lone[owner[starts]]] = 1
    return starts[np.arange(len(starts)) - first < room]


def _lettered(passages: Passages, owner: Positions) -> tuple[Hashes, Positions]:
    """Shingles such as `paris B london`, since labels break all those of very short choices."""
    tokens = passages.tokens
    seams = np.flatnonzero(passages.seam)
    place = np.arange(len(seams)) - np.searchsorted(seams, passages.bounds[owner[seams]]) - 1
    short = np.diff(passages.bounds)[owner[seams]] < THINNED[1]
    kept = short & (place >= 0) & (place < len(_LETTERS))
    at = seams[kept]
    triples = np.column_stack([tokens[at - 1], _LETTERS[place[kept]], tokens[at]])
    hashes = shingles(triples.ravel())[::SHINGLE]
    rare = sharers(hashes, passages.benchmark[owner[at]]) <= 4 * CROWDED
    return hashes[rare], at[rare] - 1
