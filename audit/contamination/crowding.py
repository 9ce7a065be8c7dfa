"""Keeps the work for one hit bounded when thousands of items share a template.

A shingle that many sketches hold would wake them all at every document that has the template too.
Each is filed instead under a window around the shingle that is wide enough to tell them apart.
"""

import numpy as np

from audit.contamination.compiled import Hashes, Positions
from audit.contamination.counting import sharers
from audit.contamination.passages import TEMPLATED, Passages
from audit.contamination.verdicts import SLOTS
from audit.contamination.windows import window_hashes

CROWDED = 16
"""The most passages that one hit should wake."""


def widen(
    passages: Passages, starts: Positions, owner: Positions, shingles: Hashes
) -> tuple[Positions, Positions, Positions]:
    """Which of one benchmark's sketched shingles need a window, and where each begins and ends."""
    crowded = np.flatnonzero(sharers(shingles) > CROWDED)
    low, high, hashes, owner = (
        starts[crowded],
        starts[crowded] + 3,
        shingles[crowded],
        owner[crowded],
    )
    seams = np.append(np.flatnonzero(passages.seam), len(passages.seam))
    # A label between two choices would break a window, so one spans them only in a great crowd.
    field = seams[np.searchsorted(seams, low, "right") - 1], seams[np.searchsorted(seams, high)]
    passage = passages.bounds[owner], passages.bounds[owner + 1]
    # What can only match verbatim has no edits to allow for, and need wake no sibling at all.
    verbatim = (passages.grade == TEMPLATED) & (passages.own_length < SLOTS)
    limits = np.where(verbatim[owner], 1, CROWDED), np.full(len(crowded), 8 * CROWDED)
    for (floor, ceiling), most in zip((field, passage), limits, strict=True):
        at, step = np.arange(len(crowded)), 1
        while True:
            at = at[sharers(hashes[at]) > most[at]]
            at = at[(low[at] > floor[at]) | (high[at] < ceiling[at])]
            if not len(at):
                break
            low[at] = np.maximum(low[at] - step, floor[at])
            high[at] = np.minimum(high[at] + step, ceiling[at])
            hashes[at], step = window_hashes(passages.tokens, low[at], high[at]), 2 * step
    wide = high - low > 3
    return crowded[wide], low[wide], high[wide]
