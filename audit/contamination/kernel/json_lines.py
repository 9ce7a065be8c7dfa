"""Takes one string field out of JSON Lines. Making Python objects would cost more than the scan.

It accepts only strict JSON, and leaves everything else to a parser that can say what is wrong.
"""

import numpy as np

from audit.contamination.batch import PADDING, Batch
from audit.contamination.compiled import Bytes, Positions, compiled, inlined
from audit.contamination.kernel.intrinsics import (
    BLOCK,
    bytes_within,
    copy_block,
    load_word,
    lowest_bit,
)
from audit.contamination.kernel.markup import BACKSLASH, escaped_point

_QUOTE, _COMMA, _COLON, _NEW_LINE, _SPACE, _TAB, _RETURN = b'",:\n \t\r'
_OBJECT, _ARRAY, _MINUS, _PLUS, _POINT, _E, _NOUGHT = b"{[-+.e0"
_CLOSING = 2
"""What a closing bracket's byte is above the opening one's."""
_MEANING = np.zeros(256, np.uint8)
_MEANING[list(b'bfnrt"\\/')] = list(b'\b\f\n\r\t"\\/')
_TRUE, _NULL, _FALSE = (
    np.uint64(int.from_bytes(w, "little")) for w in (b"true", b"null", b"false")
)
_DEEPEST = 60


def field_of_lines(
    block: bytearray, size: int, field: str, first: int
) -> tuple[Batch, Positions] | None:
    """The texts, numbered from `first`, and the lines' bounds. `PADDING` zeros follow `size`.

    None unless every line is an object that has the field once, as a string.
    """
    text, key = np.empty(size + PADDING, np.uint8), bytearray(field.encode(errors="replace"))
    bounds, lines = np.empty((2, size // len('{"":""}') + 2), np.int64)
    source = np.frombuffer(block, np.uint8)
    if (count := _extract(source, size, np.frombuffer(key, np.uint8), text, bounds, lines)) < 0:
        return None
    text[bounds[count] : bounds[count] + PADDING] = 0
    batch = Batch(text[: bounds[count] + PADDING], bounds[: count + 1], range(first, first + count))
    return batch, lines[: count + 1]


@compiled
def _extract(
    source: Bytes, end: int, key: Bytes, target: Bytes, bounds: Positions, lines: Positions
) -> int:
    """Every string is written after the texts so far, and only the field's is left there."""
    at = size = count = int(np.int64(0))
    bounds[0] = lines[0] = 0
    while at < end:
        at = _past_space(source, at)
        if source[at] != _OBJECT:
            return -1
        # One bit for each open bracket says whether it is an object's.
        objects = depth = found = 0
        while True:
            wanted = False
            if objects & 1:
                at, stop = _string(source, at, end, target, size)
                if at < 0:
                    return -1
                at = _past_space(source, at)
                if source[at] != _COLON:
                    return -1
                at, wanted = _past_space(source, at + 1), depth == 1 and stop - size == len(key)
                for i in range(len(key) * wanted):
                    wanted &= target[size + i] == key[i]
            if source[at] == _QUOTE or wanted:
                at, stop = _string(source, at, end, target, size)
                size, found = stop if wanted else size, found + wanted
            elif source[at] == _OBJECT or source[at] == _ARRAY:
                closing = source[at] + _CLOSING
                objects, depth = objects << 1 | (source[at] == _OBJECT), depth + 1
                if depth > _DEEPEST:
                    return -1
                at = _past_space(source, at + 1)
                if source[at] != closing:
                    continue
            else:
                at = _scalar(source, at)
            if at < 0:
                return -1
            at = _past_space(source, at)
            while depth and source[at] == (_OBJECT if objects & 1 else _ARRAY) + _CLOSING:
                at, objects, depth = _past_space(source, at + 1), objects >> 1, depth - 1
            if not depth:
                break
            if source[at] != _COMMA:
                return -1
            at = _past_space(source, at + 1)
        if found != 1 or (at < end and source[at] != _NEW_LINE):
            return -1
        at, count = min(at + 1, end), count + 1
        bounds[count], lines[count] = size, at
    return count


@inlined
def _past_space(source: Bytes, at: int) -> int:
    while source[at] == _SPACE or source[at] == _TAB or source[at] == _RETURN:
        at += 1
    return at


@compiled
def _string(source: Bytes, at: int, end: int, target: Bytes, size: int) -> tuple[int, int]:
    """Write its value at `size`. Gives where it ends, or -1, and where the value does."""
    if source[at] != _QUOTE:
        return -1, size
    at += 1
    while True:
        copy_block(source, at, target, size)
        marks = bytes_within(source, at, BACKSLASH, BACKSLASH) | bytes_within(source, at, 0, 31)
        marks |= bytes_within(source, at, _QUOTE, _QUOTE)
        if not marks:
            at, size = at + BLOCK, size + BLOCK
            continue
        at, size = at + lowest_bit(marks), size + lowest_bit(marks)
        if source[np.uint64(at)] != BACKSLASH:
            return (at + 1 if source[at] == _QUOTE else -1), size
        meaning = _MEANING[source[np.uint64(at + 1)]]
        if meaning:
            target[np.uint64(size)] = meaning
            at, size = at + 2, size + 1
            continue
        point, length = escaped_point(source, at, end)
        if not length or 0xD800 <= point < 0xE000:
            return -1, size
        at, size = at + length, _put(point, target, size)


@compiled
def _put(point: int, target: Bytes, at: int) -> int:
    more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    target[at] = point >> 6 * more | (0xFF80 >> more & 0xFF if more else 0)
    for i in range(more):
        target[at + more - i] = 0x80 | point >> 6 * i & 0x3F
    return at + more + 1


@compiled
def _scalar(source: Bytes, at: int) -> int:
    """The end of a number, `true`, `false` or `null`, or -1."""
    word = load_word(source, at)
    if word & np.uint64(0xFFFFFFFF) in (_TRUE, _NULL):
        return at + 4
    if word & np.uint64(0xFFFFFFFFFF) == _FALSE:
        return at + 5
    at += source[at] == _MINUS
    at = at + 1 if source[at] == _NOUGHT else _digits(source, at)
    if at >= 0 and source[at] == _POINT:
        at = _digits(source, at + 1)
    if at >= 0 and source[at] | 32 == _E:
        at = _digits(source, at + 1 + (source[at + 1] == _MINUS or source[at + 1] == _PLUS))
    return at


@inlined
def _digits(source: Bytes, start: int) -> int:
    at = start
    while 48 <= source[at] <= 57:
        at += 1
    return at if at > start else -1
