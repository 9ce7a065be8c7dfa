"""The operators between tokens. `x+3` and `x-3` have the same tokens, and are not the same.

Only two operators that contradict each other count. Text that has lost its punctuation, or gained
some, still matches.
"""

import numpy as np
from numpy.typing import NDArray

from audit.contamination.alphabet import Alphabet, alphabet
from audit.contamination.batch import Batch
from audit.contamination.compiled import Bytes, Hashes, Positions, compiled
from audit.contamination.kernel.markup import read_character
from audit.contamination.kernel.tokeniser import Tokens

_SPELLINGS = "-−–－ *×·⋅∗＊ /÷⁄／ +＋ ^ % =＝ <＜ >＞ ≤⩽ ≥⩾ ≠ ± ≈ ∧ ∨ ∩ ∪ →⊃⇒ ↔≡⇔"
_BIT = {sign: 1 << place for place, signs in enumerate(_SPELLINGS.split()) for sign in signs}
_POINTS, _BITS = np.array([ord(sign) for sign in _BIT]), np.array(list(_BIT.values()))
_TIMES, _POWER, _EQUALS, _LESS, _GREATER, _AT_MOST, _AT_LEAST, _UNEQUAL = (
    _BIT[s] for s in "*^=<>≤≥≠"
)
_PUNCTUATION = _BIT["-"] | _BIT["*"] | _BIT["/"]
"""Between two words these are a hyphen, emphasis and a slash."""
_SPACE, _NEW_LINE, _NOT = b" \n!"


def operators_before(batch: Batch, tokens: Tokens) -> Positions:
    """For each token, one bit for each operator that stands between it and the one before."""
    found = np.zeros(len(tokens.values), np.int64)
    _read_all(batch.text, tokens, alphabet(), found)
    return found


@compiled
def unpair_contradicted(
    operators: NDArray[np.int32], text: Bytes, read: Tokens, alphabet: Alphabet, pairs: Positions
) -> None:
    """A token after another operator than the item's is not the item's token."""
    for i in range(len(operators) - 1, 0, -1):
        if operators[i] and pairs[i - 1] >= 0 and pairs[i] == pairs[i - 1] + 1:
            seen = _between(text, read.ends[pairs[i - 1]], read.starts[pairs[i]], alphabet)
            if seen & ~operators[i] and operators[i] & ~seen:
                pairs[i] = -1


@compiled
def _read_all(text: Bytes, tokens: Tokens, alphabet: Alphabet, found: Positions) -> None:
    for i in range(1, len(found)):
        operators = _between(text, tokens.ends[i - 1], tokens.starts[i], alphabet)
        if (
            operators & ~_PUNCTUATION
            or _is_operand(tokens.values, i - 1)
            or _is_operand(tokens.values, i)
        ):
            found[i] = operators


@compiled
def _is_operand(tokens: Hashes, at: int) -> bool:
    """A number, or a name of one or two letters."""
    return bool(tokens[at] < 1 << 16 or 48 <= tokens[at] & np.uint64(255) <= 57)


@compiled
def _between(text: Bytes, start: int, end: int, alphabet: Alphabet) -> int:
    at, found, last = int(np.int64(start)), 0, 0
    while at < end:
        point, length = read_character(text, at, int(np.int64(end)), alphabet)
        if point == _NEW_LINE:
            # What opens a line is a bullet or a quotation mark.
            return found
        bit = 0
        for k in range(len(_POINTS) * (point != _SPACE)):
            bit |= _BITS[k] * (_POINTS[k] == point)
        if bit == last == _TIMES:
            found, bit = found & ~last, _POWER
        elif bit == _EQUALS and last & (_LESS | _GREATER):
            found, bit = found & ~last, _AT_MOST if last == _LESS else _AT_LEAST
        elif bit == _EQUALS and text[at - 1] == _NOT:
            bit = _UNEQUAL
        at, found, last = at + length, found | bit, bit
    return found
