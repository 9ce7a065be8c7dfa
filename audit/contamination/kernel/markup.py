"""Reads one character, seeing through HTML, Markdown links, LaTeX and JSON's escapes.

Each reader gives a code point and the bytes it took. Whatever is not surely markup stays text,
since `a<b` in an item must not swallow what follows.
"""

import numpy as np

from audit.contamination.alphabet import Alphabet
from audit.contamination.compiled import Bytes, compiled, inlined
from audit.contamination.kernel.intrinsics import load_word

SPACE, HASH, AMPERSAND = b" #&"
OPEN, CLOSE, HYPHEN, SLASH, COLON, SEMICOLON = b"()-/:;"
LESS, EQUALS, GREATER, BACKSLASH, BRACKET, X, U, N = b"<=>\\]xun"

LONGEST_TAG = 1000
PROSE_WORDS = 6
"""An attribute with this many words in a row, such as `alt`, may itself hold an item."""


@inlined
def read_character(text: Bytes, at: int, end: int, alphabet: Alphabet) -> tuple[int, int]:
    byte = np.int64(text[np.uint64(at)])
    if byte >= 0x80:
        return _utf8(text, at, end)
    if byte == LESS:
        length = _tag(text, at, min(end, at + LONGEST_TAG))
        return (SPACE if length > 1 else LESS), length
    if byte == BRACKET:
        return SPACE, _link(text, at, min(end, at + LONGEST_TAG))
    if byte == AMPERSAND and text[at + 1] == HASH:
        return _numbered(text, at, end)
    if byte == BACKSLASH:
        point, length = _escaped(text, at, end)
        return (point, length) if length else _named(text, at, end, alphabet)
    if byte == AMPERSAND:
        return _named(text, at, end, alphabet)
    return int(byte), 1


@compiled
def hex_digit(byte: int) -> int:
    """Its value, or 16 for any other byte."""
    if 48 <= byte <= 57:
        return byte - 48
    return (byte | 32) - 87 if 97 <= byte | 32 <= 102 else 16


@compiled
def _is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@inlined
def _utf8(text: Bytes, at: int, end: int) -> tuple[int, int]:
    lead, second = np.int64(text[np.uint64(at)]), np.int64(text[np.uint64(at + 1)])
    if 0xC2 <= lead < 0xE0 and second & 0xC0 == 0x80 and at + 2 <= end:
        return int((lead & 0x1F) << 6 | second & 0x3F), 2
    length = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if lead < 0xC2 or at + length > end:
        return SPACE, 1
    point = lead & (0x7F >> length)
    for following in range(at + 1, at + length):
        if text[following] & 0xC0 != 0x80:
            return SPACE, 1
        point = point << 6 | text[following] & 0x3F
    return int(point), int(length)


@compiled
def _name_end(text: Bytes, at: int, end: int) -> int:
    if _is_letter(text[at]):
        while at < end and (_is_letter(text[at]) or 48 <= text[at] <= COLON or text[at] == HYPHEN):
            at += 1
    return at


@compiled
def _tag(text: Bytes, start: int, end: int) -> int:
    name = start + 1 + (text[start + 1] == SLASH)
    at = _name_end(text, name, end)
    if at == name:
        return 1
    at += text[at] == SPACE
    bare = text[at] == GREATER or (text[at] == SLASH and text[at + 1] == GREATER)
    attribute = _name_end(text, at, end)
    if not bare and (attribute == at or text[attribute] != EQUALS):
        return 1
    words = 0
    while at < end and text[at] != LESS and words < PROSE_WORDS:
        byte = text[at]
        if byte == GREATER:
            return int(at) + 1 - start
        # Each character of a script without spaces counts as a word.
        words += byte == SPACE or byte >= 0xE0
        if byte == EQUALS or byte == SEMICOLON or byte == HYPHEN:  # noqa: SIM109
            words = 0
        at += 1
    return 1


@compiled
def _link(text: Bytes, start: int, end: int) -> int:
    if text[start + 1] != OPEN:
        return 1
    address = False
    for at in range(start + 2, end):
        if text[at] == CLOSE and address:
            return at + 1 - start
        if text[at] == CLOSE or text[at] <= SPACE:
            break
        address |= text[at] == SLASH or text[at] == HASH
    return 1


@compiled
def _numbered(text: Bytes, start: int, end: int) -> tuple[int, int]:
    base = 16 if text[start + 2] | 32 == X else 10
    point = 0
    for at in range(start + 2 + (base == 16), min(end, start + 11)):
        if text[at] == SEMICOLON:
            return point, at + 1 - start
        if hex_digit(text[at]) >= base:
            break
        point = point * base + hex_digit(text[at])
    return SPACE, 1


@compiled
def _code_unit(text: Bytes, at: int, end: int) -> int:
    r"""The value of the `\uXXXX` at `at`, or -1."""
    if at + 6 > end or text[at] != BACKSLASH or text[at + 1] != U:
        return -1
    unit = 0
    for digit in range(at + 2, at + 6):
        if hex_digit(text[digit]) == 16:
            return -1
        unit = unit << 4 | hex_digit(text[digit])
    return unit


@compiled
def escaped_point(text: Bytes, at: int, end: int) -> tuple[int, int]:
    r"""The character that one `\uXXXX` or a pair of them spells. It takes no bytes if none does."""
    point = _code_unit(text, at, end)
    low = _code_unit(text, at + 6, end) if point >> 10 == 0x36 else 0
    if low >> 10 == 0x37:
        return 0x10000 + ((point & 0x3FF) << 10 | low & 0x3FF), 12
    return point, 6 * (point >= 0)


@compiled
def _escaped(text: Bytes, at: int, end: int) -> tuple[int, int]:
    r"""Conversations are often stored as JSON within a string. `\nu` is left to LaTeX."""
    if at + 2 <= end and text[at + 1] == N and not (at + 2 < end and 97 <= text[at + 2] <= 122):
        return SPACE, 2
    return escaped_point(text, at, end)


@compiled
def _named(text: Bytes, start: int, end: int, alphabet: Alphabet) -> tuple[int, int]:
    entity = text[start] == AMPERSAND
    at = start + 1
    while at < end and (_is_letter(text[at]) or (entity and 48 <= text[at] <= 57)):
        at += 1
    length = at - start
    if length < 3 or (entity and (at == end or text[at] != SEMICOLON)):
        return SPACE, 1
    unused = np.uint64(64 - 8 * min(length, 8))
    name = load_word(text, start) << unused >> unused
    low, high = 0, len(alphabet.names) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if alphabet.names[middle] < name else (low, middle)
    if alphabet.names[low] == name and alphabet.lengths[low] == length:
        return alphabet.meanings[low], length + entity
    return SPACE, 1
