"""Turns UTF-8 into normalised tokens, with the way back to the bytes.

A token is a 64-bit word: its own folded bytes if they fit, and otherwise a hash of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audit.contamination.alphabet import ALONE, LETTER, SEPARATOR, SILENT, Alphabet, alphabet
from audit.contamination.batch import Batch
from audit.contamination.compiled import Bytes, Hashes, Positions, compiled, inlined
from audit.contamination.kernel.intrinsics import (
    BLOCK,
    bytes_within,
    leading_zeros,
    load_word,
    lowest_bit,
)
from audit.contamination.kernel.joins import COMMA, HYPHEN, carries_on
from audit.contamination.kernel.markup import AMPERSAND, BACKSLASH, BRACKET, LESS, read_character
from audit.contamination.windows import ONE, ZERO, scramble

# Setting this bit lowers an ASCII capital, and leaves a digit as it is.
_LOWER = np.uint64(0x2020202020202020)
_WORD = np.uint64(64)
_FIRST_BYTES = np.array([(1 << 8 * min(n, 8)) - 1 for n in range(BLOCK)], np.uint64)
_NEXT_BYTES = np.append(np.zeros(8, np.uint64), _FIRST_BYTES)
_IS_LONG = np.where(_NEXT_BYTES > 0, ~ZERO, ZERO)


class Tokens(NamedTuple):
    values: Hashes
    starts: NDArray[np.uint32]
    ends: NDArray[np.uint32]
    """Byte offsets into the batch."""

    @classmethod
    def room_for(cls, size: int) -> "Tokens":
        """Enough for a text of that many bytes. Pages that are never written cost nothing."""
        return cls(np.empty(size, np.uint64), np.empty(size, np.uint32), np.empty(size, np.uint32))


def tokenise(batch: Batch) -> tuple[Tokens, Positions]:
    """The tokens of every document, and where each document's begin and end."""
    room = Tokens.room_for(len(batch.text))
    bounds = np.zeros(len(batch) + 1, np.int64)
    _tokenise_all(batch.text, batch.bounds, alphabet(), room, bounds)
    count = bounds[-1]
    return Tokens(room.values[:count], room.starts[:count], room.ends[:count]), bounds


def tokens_of(texts: Sequence[str]) -> list[Hashes]:
    tokens, bounds = tokenise(Batch.of_text(texts))
    return [tokens.values[bounds[i] : bounds[i + 1]] for i in range(len(texts))]


@compiled
def read_tokens(text: Bytes, at: int, end: int, alphabet: Alphabet, out: Tokens, count: int) -> int:
    """Append the tokens of `text[at:end]` to the `count` in `out`, and return the new count.

    Plain ASCII is classified a block at a time, so no branch depends on a single byte. A token that
    touches anything else is read character by character.
    """
    while at < end:
        if text[at] < 0x80:
            digit = bytes_within(text, at, 48, 57)
            word = digit | bytes_within(text, at, 65, 90) | bytes_within(text, at, 97, 122)
            special = bytes_within(text, at, 128, 255) | bytes_within(text, at, BACKSLASH, BRACKET)
            special |= bytes_within(text, at, LESS, LESS)
            special |= bytes_within(text, at, AMPERSAND, AMPERSAND)
            special |= digit << ONE & bytes_within(text, at, COMMA, COMMA) & digit >> ONE
            special |= word << ONE & bytes_within(text, at, HYPHEN, HYPHEN) & ~word >> ONE
            plain = min(lowest_bit(special), end - at, BLOCK - 1)
            starts = word & ~(word << ONE)
            ends = ~word & word << ONE & (ONE << np.uint64(plain)) - ONE
            # A word that may go on past the plain bytes is left for the next block.
            unended = starts & ~((ONE << _WORD - leading_zeros(ends)) - ONE)
            step = min(lowest_bit(unended), plain)
            while ends:
                first, last = lowest_bit(starts), lowest_bit(ends)
                length = last - first
                token = (load_word(text, at + first) | _LOWER) & _FIRST_BYTES[np.uint64(length)]
                # One word in six is longer than eight bytes, which is too many to branch on.
                more = load_word(text, at + first + 8) | _LOWER
                longer = scramble(token) + (more & _NEXT_BYTES[np.uint64(length)])
                token ^= (token ^ longer) & _IS_LONG[np.uint64(length)]
                if length > 16:
                    for done in range(16, length, 8):
                        more = load_word(text, at + first + done) | _LOWER
                        token = scramble(token) + (more & _FIRST_BYTES[np.uint64(length - done)])
                slot = np.uint64(count)
                out.values[slot], out.starts[slot], out.ends[slot] = token, at + first, at + last
                count += 1
                starts &= starts - ONE
                ends &= ends - ONE
            at += step
            if at == end or (plain == BLOCK - 1 and step):
                continue
        at, count = _read_token(text, at, end, alphabet, out, count)
    return count


@inlined
def _read_token(
    text: Bytes, at: int, end: int, alphabet: Alphabet, out: Tokens, count: int
) -> tuple[int, int]:
    """Read up to the end of the next word, or through a run of characters that stand alone."""
    token = word = filled = ZERO
    start = stop = at
    while at < end:
        point, length = read_character(text, at, end, alphabet)
        kind = alphabet.kinds[np.uint64(point)] if point < len(alphabet.kinds) else SEPARATOR
        if filled and (kind == SEPARATOR or kind == SILENT):  # noqa: SIM109
            resumed = carries_on(text, point, start, at, at + length, end)
            if resumed:
                at = resumed
                continue
        if kind == LETTER:
            if not filled:
                start = at
            folded, room = alphabet.folded[np.uint64(point)], _WORD - filled
            bits = _WORD - (leading_zeros(folded) & ~np.uint64(7))
            word |= folded << filled if room else ZERO
            filled += bits
            if bits > room:
                token, word, filled = scramble(token + word), folded >> room, bits - room
        elif kind == ALONE:
            if filled:
                break
            out.values[count] = alphabet.folded[point]
            out.starts[count], out.ends[count] = at, at + length
            count += 1
        elif kind != SILENT:
            at += length
            break
        at += length
        stop = at
    if filled:
        out.values[count], out.starts[count], out.ends[count] = token + word, start, stop
        count += 1
    return at, count


@compiled
def _tokenise_all(
    text: Bytes, bounds: Positions, alphabet: Alphabet, out: Tokens, counts: Positions
) -> None:
    for i in range(len(bounds) - 1):
        counts[i + 1] = read_tokens(text, bounds[i], bounds[i + 1], alphabet, out, counts[i])
