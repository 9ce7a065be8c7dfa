"""Counts hashes in little memory. Most occur once, and only the others are stored."""

import numpy as np
from numpy.typing import NDArray

from audit.contamination.compiled import Flags, Hashes, Positions, compiled, inlined
from audit.contamination.windows import GOLDEN, ONE


class Occurrences:
    def __init__(self, hashes: Hashes) -> None:
        """It sorts `hashes` in place."""
        hashes.sort()
        turns = np.flatnonzero(np.diff(hashes[1:] == hashes[:-1], prepend=False, append=False))
        self._keys, self._counts = hashes[turns[::2]], turns[1::2] - turns[::2] + 1
        self._slots = np.full(2 << len(self._keys).bit_length(), -1, np.int32)
        self._places(self._keys, adding=True)

    def of(self, hashes: Hashes) -> Positions:
        """How often each occurred, if it did."""
        return np.append(self._counts, 1)[self._places(hashes, adding=False)]

    def _places(self, hashes: Hashes, *, adding: bool) -> Positions:
        places = np.empty(len(hashes), np.int64)
        _find(hashes, self._keys, self._slots, adding, places)
        return places


def sharers(hashes: Hashes) -> Positions:
    """How often each occurs among them."""
    return Occurrences(hashes.copy()).of(hashes)


def firsts(hashes: Hashes, groups: Positions) -> Flags:
    """Which hashes have not occurred earlier in their group. The groups are in order."""
    largest = int(np.bincount(groups).max(initial=0))
    found = np.empty(len(hashes), bool)
    _mark_firsts(hashes, groups, np.full(2 << largest.bit_length(), -1), found)
    return found


@inlined
def _slot(hashed: np.uint64, size: int) -> np.uint64:
    return np.uint64(hashed * GOLDEN >> np.uint64(32) & np.uint64(size - 1))


@compiled
def _find(
    hashes: Hashes, keys: Hashes, slots: NDArray[np.int32], adding: bool, places: Positions
) -> None:
    for i in range(len(hashes)):
        slot = _slot(hashes[i], len(slots))
        while slots[slot] >= 0 and keys[slots[slot]] != hashes[i]:
            slot = slot + ONE & np.uint64(len(slots) - 1)
        if adding:
            slots[slot] = i
        places[i] = slots[slot]


@compiled
def _mark_firsts(hashes: Hashes, groups: Positions, slots: Positions, found: Flags) -> None:
    opened = 0
    for i in range(len(hashes)):
        if groups[i] != groups[opened]:
            opened = i
        # A slot that an earlier group filled is free.
        slot = _slot(hashes[i], len(slots))
        while slots[slot] >= opened and hashes[slots[slot]] != hashes[i]:
            slot = slot + ONE & np.uint64(len(slots) - 1)
        found[i] = slots[slot] < opened
        slots[slot] = i
