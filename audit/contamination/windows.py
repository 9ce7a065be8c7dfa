"""Hashing, and runs of tokens for whole arrays at once."""

import numpy as np

from audit.contamination.compiled import Hashes, Positions, compiled

ZERO, ONE, EIGHT, BYTE = np.array([0, 1, 8, 255], np.uint64)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@compiled
def scramble(word: np.uint64) -> np.uint64:
    """Spreads every bit over the word. Zero stays zero."""
    word *= GOLDEN
    return word ^ word >> np.uint64(29)


def window_hashes(tokens: Hashes, starts: Positions, ends: Positions) -> Hashes:
    """One hash for each `tokens[start:end]`."""
    hashes = np.empty(len(starts), np.uint64)
    _hash_each(tokens, starts, ends, hashes)
    return hashes


def owners(bounds: Positions) -> Positions:
    """For each position, the number of the stretch between `bounds` that holds it."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def window_starts(bounds: Positions, length: int) -> Positions:
    """Where a window of that length can begin without crossing one of the `bounds`."""
    return np.flatnonzero(np.arange(bounds[-1]) + length <= np.repeat(bounds[1:], np.diff(bounds)))


def gathered(starts: Positions, ends: Positions) -> tuple[Positions, Positions]:
    """The positions in each window, end to end, and the bounds between the windows."""
    bounds = np.append(0, np.cumsum(ends - starts))
    return np.repeat(starts - bounds[:-1], ends - starts) + np.arange(bounds[-1]), bounds


def covered(starts: Positions, ends: Positions, size: int) -> Positions:
    """The positions that lie in any of the windows."""
    opened = np.bincount(starts, minlength=size + 1) - np.bincount(ends, minlength=size + 1)
    return np.flatnonzero(np.cumsum(opened))


@compiled
def window_hash(tokens: Hashes, start: int, end: int) -> np.uint64:
    value = ZERO
    for at in range(start, end):
        value = scramble(value + tokens[at])
    return scramble(value)


@compiled
def _hash_each(tokens: Hashes, starts: Positions, ends: Positions, hashes: Hashes) -> None:
    for i in range(len(starts)):
        hashes[i] = window_hash(tokens, starts[i], ends[i])
