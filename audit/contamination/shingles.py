"""Which shingles stand for each passage of a benchmark: a bottom-k MinHash of the telling ones."""

from itertools import pairwise

import numpy as np

from audit.contamination.alphabet import pack
from audit.contamination.compiled import Flags, Hashes, Positions, inlined
from audit.contamination.counting import Occurrences, firsts, sharers
from audit.contamination.crowding import CROWDED
from audit.contamination.passages import AT_ONCE, GENERIC, TERSE, WORD, Passages, cuts
from audit.contamination.windows import GOLDEN, ONE, owners, window_starts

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


@inlined
def shingle(tokens: Hashes, at: int | np.uint64) -> np.uint64:
    index = np.uint64(at)
    first, second, third = tokens[index], tokens[index + ONE], tokens[index + ONE + ONE]
    return np.uint64(first * GOLDEN + second * _SECOND + third * _THIRD)


def shingles(tokens: Hashes) -> Hashes:
    hashed: Hashes = tokens[:-2] * GOLDEN + tokens[1:-1] * _SECOND + tokens[2:] * _THIRD
    return hashed


def choose(passages: Passages) -> tuple[Positions, Hashes]:
    """Where the shingles of each sketch begin, passage by passage, and their hashes."""
    groups = list(pairwise(cuts(passages.bounds, AT_ONCE)))
    parts = [passages.part(start, end) for start, end in groups]
    held, size = np.empty(len(passages.tokens), np.uint64), 0
    for part in parts:
        starts, every = _distinct(part)
        held[size : size + len(starts)], size = every[starts], size + len(starts)
    holders = Occurrences(held[:size])
    held[:] = passages.tokens
    usage, places, hashes = Occurrences(held), [], []
    del held
    for (first, _), part in zip(groups, parts, strict=True):
        starts = _bottom_k(part, holders, usage)
        places.append(passages.bounds[first] + starts)
        hashes.append(shingles(part.tokens)[starts])
    return np.concatenate(places), np.concatenate(hashes)


def _distinct(passages: Passages) -> tuple[Positions, Hashes]:
    """Where each passage's shingles first begin, and the shingle at every position."""
    every, starts = shingles(passages.tokens), window_starts(passages.bounds, SHINGLE)
    return starts[firsts(every[starts], owners(passages.bounds)[starts])], every


def _bottom_k(passages: Passages, holders: Occurrences, used: Occurrences) -> Positions:
    def within(flags: Flags) -> Positions:
        return flags[starts].astype(np.int64) + flags[starts + 1] + flags[starts + 2]

    (starts, every), owner = _distinct(passages), owners(passages.bounds)
    # Each hit on a crowded shingle, such as `what is the`, wakes many passages for nothing.
    shared_by = holders.of(every[starts])
    crowded = (shared_by > CROWDED) | (within(passages.own) == 0)
    telling = within(passages.own & (passages.weight > WORD / 4)) >= 2
    tier = np.where(crowded, 2 + np.log2(shared_by), ~telling).astype(np.uint64)

    # Of a few neighbours only the one with the rarest words stands, which keeps the cover even.
    usage = used.of(passages.tokens).astype(float)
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


def lettered(passages: Passages) -> tuple[Hashes, Positions]:
    """Shingles such as `paris B london`, since labels break all those of very short choices."""
    tokens = passages.tokens
    seams = np.flatnonzero(passages.seam)
    owner = np.searchsorted(passages.bounds, seams, "right") - 1
    place = np.arange(len(seams)) - np.searchsorted(seams, passages.bounds[owner]) - 1
    short = np.diff(passages.bounds)[owner] < THINNED[1]
    kept = short & (place >= 0) & (place < len(_LETTERS))
    at = seams[kept]
    triples = np.column_stack([tokens[at - 1], _LETTERS[place[kept]], tokens[at]])
    hashes = shingles(triples.ravel())[::SHINGLE]
    rare = sharers(hashes) <= 4 * CROWDED
    return hashes[rare], at[rare] - 1
