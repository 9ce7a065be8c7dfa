"""What each character becomes: case, width and accents are folded, and punctuation is dropped."""

import unicodedata
from functools import cache
from html.entities import name2codepoint
from itertools import chain
from typing import NamedTuple

import numpy as np

from audit.contamination.compiled import Bytes, Hashes, Positions, Weights

SEPARATOR, LETTER, ALONE, SILENT = range(4)
"""Ends a token; continues one; is a token by itself; is passed over."""

_HAN = (range(0x3400, 0x4DC0), range(0x4E00, 0xA000), range(0x20000, 0x323B0))
_HANGUL = range(0xAC00, 0xD7A4)
_JAMO = range(0x1100, 0x1200)
_BY_RULE = (
    range(0x3400),
    range(0xA000, 0xAC00),
    range(0xF900, 0x12000),
    range(0x1D400, 0x1D800),
    range(0x1E900, 0x1E960),
)
# Thai and Lao, Myanmar, Khmer, and kana: no spaces, and several characters to a word.
_SPELLED = {*range(0xE00, 0xF00), *range(0x1000, 0x10A0), *range(0x1780, 0x1800)}
_SPELLED |= {*range(0x3040, 0x3100)}
# Marks that writers add or omit. Those of Indic scripts are vowels, and stay.
_UNACCENTED: dict[int, str | None] = {
    point: None
    for point in chain(range(0x300, 0x900), range(0x1AB0, 0x2100), range(0xFE00, 0xFE30), _SPELLED)
    if unicodedata.category(chr(point)) == "Mn"
}
# The dotless i has the same capital as i, so a change of case would otherwise change the word.
_UNACCENTED[ord("ı")] = "i"

# LaTeX that sets type or stands for punctuation. Others, such as \sin, are words.
_LATEX = """
    text textbf textit texttt textrm textsc textsf emph underline mathrm mathbf mathit mathbb
    mathcal mathsf mbox boldsymbol operatorname displaystyle boxed frac dfrac tfrac left right big
    times cdot div pm le leq ge geq ne neq approx ldots cdots dots quad qquad item par noindent
    newline
""".split()  # noqa: SIM905


class Alphabet(NamedTuple):
    """Tables for the compiled tokeniser."""

    kinds: Bytes
    """By code point."""
    folded: Hashes
    """By code point: the bytes of what it folds to, packed in a word."""
    names: Hashes
    """Entities and LaTeX commands, as their first eight bytes with the `&` or backslash. Sorted."""
    lengths: Positions
    meanings: Positions
    """The code point that each name stands for."""


def pack(text: str) -> int:
    """The token of a normalised word of up to eight bytes."""
    return int.from_bytes(text.encode()[:8], "little")


@cache
def alphabet() -> Alphabet:
    kinds = np.zeros(_HAN[-1].stop, np.uint8)
    folded = np.zeros(len(kinds), np.uint64)
    for block in _HAN:
        points = np.arange(block.start, block.stop, dtype="<u4")
        encoded = np.frombuffer(points.tobytes().decode("utf-32-le").encode(), np.uint8)
        columns = encoded.reshape(len(block), -1).astype(np.uint64)
        kinds[points] = ALONE
        folded[points] = columns @ 256 ** np.arange(columns.shape[1], dtype=np.uint64)
    for point in chain(*_BY_RULE):
        category = unicodedata.category(chr(point))
        if category[0] in "LMN":
            kinds[point], folded[point] = _fold(chr(point))
        elif category == "Cf":
            kinds[point] = SILENT
    kinds[_HANGUL], kinds[_JAMO] = LETTER, LETTER
    folded[_HANGUL], folded[_JAMO] = _korean()
    entities = {f"&{name}": point for name, point in (name2codepoint | {"apos": 39}).items()}
    named = entities | {f"\\{command}": ord(" ") for command in _LATEX}
    order = sorted(named, key=pack)
    return Alphabet(
        kinds,
        folded,
        np.array([pack(name) for name in order], np.uint64),
        np.array([len(name) for name in order]),
        np.array([named[name] for name in order]),
    )


def widths(tokens: Hashes) -> Weights:
    """How much of a word each token is: less than one in scripts without spaces."""
    spelled = [pack(chr(point)) for point in _SPELLED]
    alone = alphabet().folded[alphabet().kinds == ALONE]
    return np.select(
        [np.isin(tokens, np.array(spelled, np.uint64)), np.isin(tokens, alone)], [0.3, 0.6], 1.0
    )


def _korean() -> tuple[Hashes, Hashes]:
    """Syllables, and the letters into which some systems split them, in two bytes a letter."""
    letters = np.arange(len(_JAMO))
    jamo = (0xF0E0 | letters >> 4 | (letters & 15) << 8).astype(np.uint64)
    initial, rest = np.divmod(np.arange(len(_HANGUL)), 21 * 28)
    vowel, final = np.divmod(rest, 28)
    last = np.where(final, jamo[0xA7 + final], 0)
    return jamo[initial] | jamo[0x61 + vowel] << 16 | last << 32, jamo


def _fold(character: str) -> tuple[int, int]:
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    if plain.isdecimal():
        return LETTER, pack(str(int(plain)))
    if not (plain := plain.translate(_UNACCENTED)):
        return SILENT, 0
    one_word = len(plain) == 1 or plain.isalnum() or unicodedata.category(plain[-1])[0] == "M"
    point = ord(plain[0])
    unspaced = point in _SPELLED or 0x3000 <= point < 0xA000 or point >= 0x20000
    return LETTER if one_word and not unspaced else ALONE, pack(plain)
