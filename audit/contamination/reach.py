"""Whether a passage could match a stretch of text at all, at a small part of an alignment's cost.

Thirty-two tokens of the passage are compared with one of the text at once, and each property of
the passage's tokens is one bit of a word.
"""

import numpy as np
from numpy.typing import NDArray

from audit.contamination.alignment import slack
from audit.contamination.compiled import Hashes, inlined
from audit.contamination.kernel.intrinsics import (
    HALVES,
    count_bits,
    halves_equal,
    leading_zeros,
    lowest_bit,
)
from audit.contamination.passages import SHORTEST, Passages
from audit.contamination.verdicts import HALF, LONG_RUN_SHARE, MOST
from audit.contamination.windows import GOLDEN, ONE, ZERO

Marks = NDArray[np.uint16]
"""For each token, 14 bits of its hash, whether it is the item's own, and whether it is a seam."""
_HASH, _OWN, _SEAM = 0xFFFC, 2, 1
_ALL = np.uint64((1 << HALVES) - 1)
_SHIFT = np.uint64(48)
_CUT_WORDS = 1
"""Allowed for beyond the tokens in order, since a word that is cut differently also matches."""


def marks_of(passages: Passages) -> Marks:
    marks = np.zeros(len(passages.tokens) + HALVES, np.uint16)
    for start in range(0, len(passages.tokens), step := 1 << 20):
        part = slice(start, min(start + step, len(passages.tokens)))
        hashed = (passages.tokens[part] * GOLDEN >> _SHIFT).astype(np.uint16) & _HASH
        marks[part] = hashed | passages.own[part] * _OWN | passages.seam[part] * _SEAM
    return marks


@inlined
def within_reach(
    marks: Marks, start: int, length: int, shortest_run: int, text: Hashes, diagonal: int
) -> bool:
    """It refuses nothing that `judge` would accept. `shortest_run` is 0 if it must match whole."""
    reach = slack(length)
    present = in_order = own = own_present = run = longest = 0
    for done in range(0, length, HALVES):
        at, size = start + done, min(HALVES, length - done)
        near = linked = before = ZERO
        unmatched = ~ZERO
        low, high = max(0, diagonal + done - reach), min(len(text), diagonal + done + size + reach)
        for position in range(np.uint64(low), np.uint64(max(low, high))):
            equal = halves_equal(marks, at, _HASH, text[position] * GOLDEN >> _SHIFT)
            near, linked, before = near | equal, linked | equal & before << ONE, equal
            # A step of the bit-parallel longest common subsequence, of Allison and Dix.
            gained = unmatched & equal
            unmatched = unmatched + gained | unmatched - gained
        inside = _ALL >> np.uint64(HALVES - size)
        near, owned = near & inside, halves_equal(marks, at, _OWN, _OWN) & inside
        present, in_order = present + count_bits(near), in_order + count_bits(~unmatched & inside)
        own, own_present = own + count_bits(owned), own_present + count_bits(near & owned)
        # A token is linked if it follows the one before, or a label may stand between them.
        linked |= halves_equal(marks, at, _SEAM, _SEAM) & near << ONE | np.uint64(done > 0)
        linked &= near
        if linked == _ALL:
            longest = max(longest, run := run + HALVES)
            continue
        longest = max(longest, run + lowest_bit(~linked))
        run, steps = int(np.int64(leading_zeros(~(linked << np.uint64(64 - HALVES))))), 0
        # Most have too few links for a run, and are spared a loop whose end is hard to predict.
        while linked and count_bits(linked) + steps + 1 >= SHORTEST:
            linked, steps = linked & linked << ONE, steps + 1
        longest = max(longest, steps, run)
    present, own_present = (
        min(present, in_order + _CUT_WORDS),
        min(own_present, in_order + _CUT_WORDS),
    )
    if present >= MOST * length and own_present >= HALF * own:
        return True
    has_run = longest + 1 >= max(shortest_run, LONG_RUN_SHARE * own)
    return shortest_run > 0 and (has_run or own_present >= MOST * own)
