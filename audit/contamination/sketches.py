"""Bottom-k MinHash sketches of the passages, laid out for the screen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audit.contamination.alphabet import pack
from audit.contamination.machine import Flags, Hashes, Positions, compiled
from audit.contamination.passages import TERSE, Passages
from audit.contamination.tokens import GOLDEN, ONE
from audit.contamination.windows import owners, repeats, window_starts

SHINGLE = 3
"""Four tokens hit less often, but two edits can break every such shingle of a short item."""
SKETCH = 32
FEWEST = 16
"""A sketch with fewer telling shingles is filled up with plain ones."""
CROWDED = 16
LAST_RESORT = 3
"""The most that a sketch is filled to with crowded shingles, and all that an exact match needs."""

_SECOND, _THIRD = np.array([0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)
_LETTERS = np.array([pack(letter) for letter in "abcdefghijklmnopqrstuvwxyz"], np.uint64)


class Sketches(NamedTuple):
    filter: Hashes
    """A Bloom filter whose probe reads one word, chosen by the hash's top bits."""
    shift: np.uint64
    buckets: NDArray[np.int32]
    """Where the entries with each value of those bits begin."""
    hashes: Hashes
    """The entries, in order of hash."""
    places: NDArray[np.int32]
    """For each entry, its passage and the shingle's position in it."""
    needed: Positions
    """By passage: hits on one diagonal that earn an alignment."""
    members: Hashes
    bounds: Positions
    """The sketch of passage `i` is `members[bounds[i]:bounds[i + 1]]`."""


@compiled
def shingle(first: np.uint64, second: np.uint64, third: np.uint64) -> np.uint64:
    return first * GOLDEN + second * _SECOND + third * _THIRD


@compiled
def filter_bits(hashed: np.uint64) -> np.uint64:
    low = np.uint64(63)
    bits = ONE << (hashed >> np.uint64(24) & low) | ONE << (hashed >> np.uint64(30) & low)
    return bits | ONE << (hashed >> np.uint64(36) & low)


def shingles(tokens: Hashes) -> Hashes:
    return shingle.py_func(tokens[:-2], tokens[1:-1], tokens[2:])  # type: ignore[attr-defined, no-any-return]


def sketch(passages: Passages) -> Sketches:
    count = len(passages.grade)
    owner = owners(passages.bounds)
    starts = _bottom_k(passages, owner)
    members = shingles(passages.tokens)[starts]
    sizes = np.bincount(owner[starts], minlength=count)
    lettered, lettered_starts = _lettered(passages, owner)

    hashes = np.append(members, lettered)
    order = np.argsort(hashes, kind="stable")
    hashes, at = hashes[order], np.append(starts, lettered_starts)[order]
    bits = max(12, (len(hashes) // 4).bit_length())
    shift = np.uint64(64 - bits)
    words = (hashes >> shift).astype(np.int64)
    bloom = np.zeros(1 << bits, np.uint64)
    np.bitwise_or.at(bloom, words, filter_bits.py_func(hashes))  # type: ignore[attr-defined]
    return Sketches(
        bloom,
        shift,
        np.append(0, np.cumsum(np.bincount(words, minlength=len(bloom)))).astype(np.int32),
        hashes,
        np.column_stack([owner[at], at - passages.bounds[owner[at]]]).astype(np.int32),
        np.clip(sizes // 8, 1, 3),
        members,
        np.append(0, np.cumsum(sizes)),
    )


def _bottom_k(passages: Passages, owner: Positions) -> Positions:
    """Where the shingles of each sketch begin, passage by passage."""

    def within(flags: Flags) -> Positions:
        return flags[starts].astype(np.int64) + flags[starts + 1] + flags[starts + 2]

    every = shingles(passages.tokens)
    starts = window_starts(passages.bounds, SHINGLE)
    starts = np.delete(starts, repeats(every[starts], owner[starts]))
    _, kind, sharers = np.unique(every[starts], return_inverse=True, return_counts=True)
    telling = within(passages.own & (passages.worth > 0.25)) >= 2
    # Each hit on a crowded shingle, such as `what is the`, wakes many passages for nothing.
    crowded = (sharers[kind] > CROWDED) | (within(passages.own) == 0)
    tier = np.where(crowded, 2 + np.log2(sharers[kind]), ~telling).astype(np.uint64)
    key = owner[starts].astype(np.uint64) << 38 | tier << 32 | every[starts] >> 32
    order = np.argsort(key, kind="stable")
    starts, tier = starts[order], tier[order]
    first = np.searchsorted(owner[starts], np.arange(len(passages.grade)))[owner[starts]]
    room = np.select([tier == 0, tier == 1], [SKETCH, FEWEST], LAST_RESORT)
    room[passages.grade[owner[starts]] == TERSE] = LAST_RESORT
    return starts[np.arange(len(starts)) - first < room]


def _lettered(passages: Passages, owner: Positions) -> tuple[Hashes, Positions]:
    """Shingles such as `paris B london`, since labels break all those of very short choices."""
    tokens = passages.tokens
    seams = np.flatnonzero(passages.seam)
    place = np.arange(len(seams)) - np.searchsorted(seams, passages.bounds[owner[seams]]) - 1
    short = np.diff(passages.bounds)[owner[seams]] < SKETCH
    kept = short & (place >= 0) & (place < len(_LETTERS))
    at = seams[kept]
    triples = np.column_stack([tokens[at - 1], _LETTERS[place[kept]], tokens[at]])
    return shingles(triples.ravel())[::SHINGLE], at - 1
