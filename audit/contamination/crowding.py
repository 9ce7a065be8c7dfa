"""Keeps the work for one hit bounded when thousands of items share a template.

A shingle that many sketches hold would wake them all at every document that has the template too.
Each is filed instead under a window around the shingle that is wide enough to tell them apart.
"""

import numpy as np

from audit.contamination.compiled import Hashes, Positions
from audit.contamination.passages import TEMPLATED, Passages
from audit.contamination.verdicts import SLOTS
from audit.contamination.windows import GOLDEN, owners, window_hashes

CROWDED = 16
"""The most passages that one hit should wake."""


def sharers(hashes: Hashes, benchmarks: Positions) -> Positions:
    """How often each hash occurs in its own benchmark."""
    keys = hashes * GOLDEN + benchmarks.astype(np.uint64)
    _, kind, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[kind]


def widen(passages: Passages, starts: Positions, shingles: Hashes) -> tuple[Positions, Positions]:
    """For each sketched shingle, how many tokens its window takes before and from its start."""
    owner = owners(passages.bounds)[starts]
    low, high, hashes = starts.copy(), starts + 3, shingles.copy()
    seams = np.append(np.flatnonzero(passages.seam), len(passages.seam))
    # A label between two choices would break a window, so one spans them only in a great crowd.
    field = seams[np.searchsorted(seams, low, "right") - 1], seams[np.searchsorted(seams, high)]
    passage = passages.bounds[owner], passages.bounds[owner + 1]
    # What can only match verbatim has no edits to allow for, and need wake no sibling at all.
    verbatim = (passages.grade == TEMPLATED) & (passages.own_length < SLOTS)
    crowded = sharers(hashes, passages.benchmark[owner]) > CROWDED
    limits = np.where(verbatim[owner], 1, CROWDED), np.full(len(starts), 8 * CROWDED)
    for (floor, ceiling), most in zip((field, passage), limits, strict=True):
        at, step = np.flatnonzero(crowded), 1
        while True:
            at = at[sharers(hashes[at], passages.benchmark[owner[at]]) > most[at]]
            at = at[(low[at] > floor[at]) | (high[at] < ceiling[at])]
            if not len(at):
                break
            low[at] = np.maximum(low[at] - step, floor[at])
            high[at] = np.minimum(high[at] + step, ceiling[at])
            hashes[at], step = window_hashes(passages.tokens, low[at], high[at]), 2 * step
    return starts - low, high - starts
