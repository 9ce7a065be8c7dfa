"""Pairs up words that an item and a text cut differently, such as `1 234` and `1234`."""

import numpy as np

from audit.contamination.alignment import Workspace
from audit.contamination.batch import Batch
from audit.contamination.compiled import Hashes, compiled
from audit.contamination.kernel.tokeniser import Tokens, tokenise
from audit.contamination.windows import BYTE, EIGHT, ZERO, scramble

_HYPHEN = ord("-")
_MOST_PARTS = 4


def compounds(batch: Batch, tokens: Tokens) -> Hashes:
    """Where `well` begins `well-known`, the token that a line break at the hyphen makes of both."""
    starts, ends = tokens.starts, tokens.ends
    at = np.flatnonzero((starts[1:] == ends[:-1] + 1) & (batch.text[ends[:-1]] == _HYPHEN))
    words = [batch.text[starts[i] : ends[i + 1]].tobytes().replace(b"-", b"") for i in at]
    joined, bounds = tokenise(Batch.of(words, range(len(words))))
    found, single = np.zeros(len(starts), np.uint64), np.diff(bounds) == 1
    found[at[single]] = joined.values[bounds[:-1][single]]
    return found


@compiled
def pair_splits(
    passage: Hashes, compounds: Hashes, text: Hashes, diagonal: int, workspace: Workspace
) -> None:
    """Add to an alignment the tokens that are equal but for a cut, and fill in `lasts`."""
    pairs, lasts = workspace.pairs, workspace.lasts
    for i in range(len(passage)):
        lasts[i] = pairs[i]
    for i in range(len(passage)):
        if pairs[i] >= 0 or (i and pairs[i - 1] < 0):
            continue
        # Before the first token, a cut may have moved the diagonal either way.
        low, high = (lasts[i - 1] + 1, lasts[i - 1] + 2) if i else (diagonal - 2, diagonal + 3)
        for at in range(max(low, 0), min(high, len(text))):
            ours, theirs = _parts(passage, i, text[at]), _parts(text, at, passage[i])
            if text[at] == compounds[i] and i + 1 < len(passage):
                ours = 2
            if ours or theirs:
                for k in range(i, i + max(ours, 1)):
                    pairs[k], lasts[k] = at, at + max(theirs, 1) - 1
                break
            if i and text[at] == passage[i]:
                pairs[i] = lasts[i] = at


@compiled
def _parts(tokens: Hashes, start: int, whole: np.uint64) -> int:
    """How many tokens from `start` spell `whole`, or 0. A number is cut only at its thousands."""
    token = word = filled = ZERO
    after_digit = False
    for at in range(start, min(start + _MOST_PARTS, len(tokens))):
        part = tokens[at]
        if after_digit and 48 <= part & BYTE <= 57 and not 1 << 16 <= part < 1 << 24:
            return 0
        while part:
            if filled == 64:
                token, word, filled = scramble(token + word), ZERO, ZERO
            after_digit = bool(48 <= part & BYTE <= 57)
            word |= (part & BYTE) << filled
            filled, part = filled + EIGHT, part >> EIGHT
        if at > start and token + word == whole:
            return at + 1 - start
    return 0
