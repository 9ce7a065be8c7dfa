"""Turns JSON string literals into UTF-8. Making Python strings would cost more than the scan."""

import numpy as np

from audit.contamination.batch import Batch
from audit.contamination.compiled import Bytes, Positions, compiled
from audit.contamination.kernel.intrinsics import BLOCK, bytes_within, copy_block, lowest_bit
from audit.contamination.kernel.markup import BACKSLASH, escaped_point

_QUOTE, _U = b'"u'
_MEANING = np.frombuffer(bytes.maketrans(b"bfnrt", b"\b\f\n\r\t"), np.uint8).copy()


def unescape(literals: Batch) -> Batch | None:
    """The values, which the parser has already checked. None if any is not a string."""
    if (literals.text[literals.bounds[:-1]] != _QUOTE).any():
        return None
    text, bounds = np.empty_like(literals.text), np.zeros_like(literals.bounds)
    _unescape(literals.text, literals.bounds, text, bounds)
    text[bounds[-1] :] = 0
    return Batch(text, bounds, literals.records)


@compiled
def _unescape(source: Bytes, edges: Positions, target: Bytes, bounds: Positions) -> None:
    size = 0
    for document in range(len(edges) - 1):
        at, end = edges[document] + 1, edges[document + 1] - 1
        while at < end:
            copy_block(source, at, target, size)
            plain = min(lowest_bit(bytes_within(source, at, BACKSLASH, BACKSLASH)), end - at)
            at, size = at + plain, size + plain
            if plain == BLOCK or at == end:
                continue
            if source[at + 1] != _U:
                target[size] = _MEANING[source[at + 1]]
                at, size = at + 2, size + 1
                continue
            point, length = escaped_point(source, at, end)
            at, size = at + length, _put(point, target, size)
        bounds[document + 1] = size


@compiled
def _put(point: int, target: Bytes, at: int) -> int:
    more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    target[at] = point >> 6 * more | (0xFF80 >> more & 0xFF if more else 0)
    for i in range(more):
        target[at + more - i] = 0x80 | point >> 6 * i & 0x3F
    return at + more + 1
