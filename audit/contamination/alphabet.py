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
_PLAIN: dict[int, str | None] = {
    point: None
    for point in chain(range(0x300, 0x900), range(0x1AB0, 0x2100), range(0xFE00, 0xFE30), _SPELLED)
    if unicodedata.category(chr(point)) == "Mn"
}
# The tatweel only stretches an Arabic word, and the nukta of Indic scripts is often left off.
_PLAIN |= dict.fromkeys([0x640, 0x93C, 0x9BC, 0xA3C, 0xABC, 0xB3C, 0xCBC])
# Letters that are written in two ways, and that Unicode's own normal forms keep apart.
_VARIANTS = {
    "\u064a": "\u06cc\u0649\u06d2\u06d0",  # yeh: Persian, dotless, Urdu and Pashto
    "\u0643": "\u06a9\u06aa",  # kaf
    "\u0647": "\u0629\u06c1\u06c3\u06be\u06d5",  # heh and teh marbuta
    "\u0627": "\u0671",  # alef wasla
    "\u05d5\u05d5": "\u05f0",  # Yiddish ligatures
    "\u05d5\u05d9": "\u05f1",
    "\u05d9\u05d9": "\u05f2",
    "\u0902": "\u0901",  # Devanagari and Gurmukhi nasal marks
    "\u0a02": "\u0a70",
    "\u09a4\u09cd": "\u09ce",  # Bengali khanda ta
    # The dotless i has the same capital as i, so a change of case would otherwise change the word.
    **{"i": "ı", "ae": "æ", "oe": "œ", "o": "ø", "l": "ł", "d": "đð", "h": "ħ"},
    # Malayalam chillus, and katakana.
    **{f"{full}\u0d4d": chillu for full, chillu in zip("ണനരലളക", "ൺൻർൽൾൿ", strict=True)},
    **{chr(point): chr(point + 0x60) for point in range(0x3041, 0x3097)},
}
_PLAIN |= {ord(variant): plain for plain, variants in _VARIANTS.items() for variant in variants}
_APOSTROPHES = range(0x2B9, 0x2C0)
"""Unicode calls these letters, but Ukrainian and Uzbek use them and the ASCII one alike."""
_RADICALS = range(0x2F00, 0x2FD6)
"""Text taken from a PDF often has these for the Han characters that look the same."""

# LaTeX that sets type or stands for punctuation. Others, such as \sin, are words.
_TYPESETTING = """
    text textbf textit texttt textrm textsc textsf emph underline mathrm mathbf mathit mathbb
    mathcal mathsf mbox boldsymbol operatorname displaystyle boxed frac dfrac tfrac left right big
    ldots cdots dots quad qquad item par noindent newline
""".split()  # noqa: SIM905
_SIGNS = "times cdot div pm le leq ge geq ne neq approx".split()  # noqa: SIM905
_LATEX = dict.fromkeys(_TYPESETTING, " ") | dict(zip(_SIGNS, "××÷±≤≤≥≥≠≠≈", strict=True))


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
        if (category[0] in "LMN" and point not in _APOSTROPHES) or point in _RADICALS:
            kinds[point], folded[point] = _fold(chr(point))
        elif category == "Cf":
            kinds[point] = SILENT
    kinds[_HANGUL], kinds[_JAMO] = LETTER, LETTER
    folded[_HANGUL], folded[_JAMO] = _korean()
    entities = {f"&{name}": point for name, point in (name2codepoint | {"apos": 39}).items()}
    named = entities | {f"\\{command}": ord(sign) for command, sign in _LATEX.items()}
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
    found, wide = np.ones(len(tokens)), np.flatnonzero(tokens & np.uint64(0x80))
    for known, width in zip(_unspaced(), (0.6, 0.3), strict=True) if len(wide) else ():
        found[wide[known[np.searchsorted(known[:-1], tokens[wide])] == tokens[wide]]] = width
    return found


@cache
def _unspaced() -> tuple[Hashes, Hashes]:
    """The tokens of characters that stand alone, and of those that take several to spell a word."""
    spelled = np.array([pack(chr(point)) for point in _SPELLED], np.uint64)
    return np.sort(alphabet().folded[alphabet().kinds == ALONE]), np.sort(spelled)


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
    if not (plain := plain.translate(_PLAIN)):
        return SILENT, 0
    one_word = len(plain) == 1 or plain.isalnum() or unicodedata.category(plain[-1])[0] == "M"
    point = ord(plain[0])
    unspaced = point in _SPELLED or 0x3000 <= point < 0xA000 or point >= 0x20000
    return LETTER if one_word and not unspaced else ALONE, pack(plain)
