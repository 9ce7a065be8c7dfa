"""Aligns a passage with a stretch of text."""

from typing import NamedTuple

import numpy as np

from audit.contamination.compiled import Bytes, Hashes, Positions, compiled
from audit.contamination.windows import ONE

WIDEST = 128
"""How far insertions or deletions may carry an alignment off its diagonal."""

_STOP, _BOTH, _SKIP_ITEM, _SKIP_TEXT = range(4)


class Workspace(NamedTuple):
    """Working room for one alignment."""

    scores: Positions
    moves: Bytes
    pairs: Positions
    """The result: for each token of the passage, the equal token of the text, or -1."""
    lasts: Positions
    """As `pairs`, but the last part where the text has cut the token into several."""

    @classmethod
    def room_for(cls, length: int) -> "Workspace":
        band = 2 * WIDEST + 1
        moves = np.empty((length, band), np.uint8)
        return cls(np.empty(band + 1, np.int64), moves, *np.empty((2, length), np.int64))


@compiled
def slack(length: int) -> int:
    return min(length // 3 + 3, WIDEST)


@compiled
def align(passage: Hashes, text: Hashes, diagonal: int, workspace: Workspace) -> None:
    """Smith-Waterman in a band about `diagonal`, where the passage would begin if unedited."""
    scores, moves, pairs, _ = workspace
    length = len(passage)
    exact = 0 <= diagonal <= len(text) - length
    for i in range(length):
        exact = exact and passage[i] == text[diagonal + i]
    for i in range(length):
        pairs[i] = diagonal + i if exact else -1
    if exact:
        return

    band = 2 * slack(length) + 1
    origin = diagonal - slack(length)
    for k in range(band + 1):
        scores[k] = 0
    # A cell's score, row and column share one number, so that the best is kept without a branch.
    best = 0
    for i in range(length):
        left = 0
        first, last = max(0, -origin - i), min(band, len(text) - origin - i)
        for k in range(np.uint64(first), np.uint64(max(first, last))):
            both = scores[k] + 3 * (text[np.uint64(origin + i) + k] == passage[i]) - 1
            above = scores[k + ONE] - 1
            score = max(both, above, 0, left - 1)
            moves[i, k] = (score > 0) * (_BOTH + (score != both) * (1 + (score != above)))
            scores[k] = left = score
            best = max(best, score << 32 | (length - i) << 10 | int(np.int64(k)))
    row, column = length - (best >> 10 & 0x3FFFFF), best & 0x3FF
    while best and row >= 0 and origin + row + column >= 0 and moves[row, column] != _STOP:
        step, at = moves[row, column], origin + row + column
        if step == _BOTH and text[at] == passage[row]:
            pairs[row] = at
        row -= step != _SKIP_TEXT
        column += int(step == _SKIP_ITEM) - int(step == _SKIP_TEXT)
