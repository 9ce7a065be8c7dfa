"""Exact search for many sequences of any lengths at once."""

import numpy as np

from audit.contamination.compiled import Flags, Hashes, Positions, compiled
from audit.contamination.windows import GOLDEN, ONE, ZERO, window_hashes

_LONGEST_ANCHOR = 32


class ExactSearch:
    """The sequences `symbols[start:end]`. Equal ones share a number, given in `numbers`.

    Each is filed under a rolling hash of its beginning, and a hit is compared in full.
    """

    def __init__(self, symbols: Hashes, starts: Positions, ends: Positions) -> None:
        _, first, self.numbers = np.unique(
            window_hashes(symbols, starts, ends), return_index=True, return_inverse=True
        )
        self._symbols, self._spans = symbols, np.column_stack([starts[first], ends[first]])
        anchors = np.minimum(2 ** np.log2((ends - starts)[first]).astype(int), _LONGEST_ANCHOR)
        self._tables = []
        for anchor in np.unique(anchors).tolist():
            members = np.flatnonzero(anchors == anchor)
            hashes = np.zeros(len(members), np.uint64)
            for i in range(anchor):
                hashes = (hashes + symbols[self._spans[members, 0] + i]) * GOLDEN
            bits = max(12, (4 * len(members)).bit_length())
            slots = (hashes >> np.uint64(64 - bits)).astype(np.int64)
            buckets = np.append(0, np.cumsum(np.bincount(slots, minlength=1 << bits)))
            self._tables.append((anchor, 64 - bits, buckets, members[np.argsort(slots)]))

    def __len__(self) -> int:
        return len(self._spans)

    def present(self, text: Hashes, bounds: Positions) -> Positions:
        """The numbers of those that lie wholly within one document."""
        seen = np.zeros(len(self), bool)
        for anchor, shift, buckets, members in self._tables:
            _mark(text, bounds, anchor, shift, buckets, members, self._symbols, self._spans, seen)
        return np.flatnonzero(seen)


@compiled
def _mark(
    text: Hashes,
    bounds: Positions,
    anchor: int,
    shift: int,
    buckets: Positions,
    members: Positions,
    symbols: Hashes,
    spans: Positions,
    seen: Flags,
) -> None:
    leaving = ONE
    for _ in range(anchor):
        leaving *= GOLDEN
    for document in range(len(bounds) - 1):
        rolling, end = ZERO, bounds[document + 1]
        for last in range(bounds[document], end):
            rolling = (rolling + text[last]) * GOLDEN
            at = last + 1 - anchor
            if at < bounds[document]:
                continue
            slot = np.int64(rolling >> np.uint64(shift))
            rolling -= text[at] * leaving
            for entry in range(buckets[slot], buckets[slot + 1]):
                needle = members[entry]
                start, length = spans[needle, 0], spans[needle, 1] - spans[needle, 0]
                same = 0
                while same < min(length, end - at) and text[at + same] == symbols[start + same]:
                    same += 1
                seen[needle] |= same == length
