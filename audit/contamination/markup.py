"""Reads one character, seeing through HTML, Markdown links and LaTeX.

Each reader gives a code point and the bytes it took. Whatever is not surely markup stays text,
since `a<b` in an item must not swallow what follows.
"""

import numpy as np

from audit.contamination.alphabet import Alphabet
from audit.contamination.machine import Bytes, compiled, inlined, load_word

SPACE, HASH, AMPERSAND = b" #&"
OPEN, CLOSE, HYPHEN, SLASH, COLON, SEMICOLON = b"()-/:;"
LESS, EQUALS, GREATER, BACKSLASH, BRACKET, X = b"<=>\\]x"

LONGEST_TAG = 1000
PROSE_WORDS = 6
"""An attribute with this many words in a row, such as `alt`, may itself hold an item."""


@inlined
def read_character(text: Bytes, at: int, end: int, alphabet: Alphabet) -> tuple[int, int]:
    byte = np.int64(text[at])
    if byte >= 0x80:
        return _utf8(text, at, end)
    if byte == LESS:
        return SPACE, _tag(text, at, min(end, at + LONGEST_TAG))
    if byte == BRACKET:
        return SPACE, _link(text, at, min(end, at + LONGEST_TAG))
    if byte == AMPERSAND and text[at + 1] == HASH:
        return _numbered(text, at, end)
    if byte == AMPERSAND or byte == BACKSLASH:  # noqa: SIM109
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
    lead = np.int64(text[at])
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
