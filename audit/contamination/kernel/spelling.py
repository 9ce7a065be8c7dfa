"""Turns a model's token ids into UTF-8."""

from audit.contamination.compiled import Bytes, Positions, compiled
from audit.contamination.kernel.intrinsics import BLOCK, copy_block


@compiled
def spell(
    ids: Positions,
    ends: Positions,
    spellings: Bytes,
    edges: Positions,
    target: Bytes,
    bounds: Positions,
) -> None:
    """Write each document's text to `target`, and where it ends to `bounds`."""
    size = start = 0
    for document in range(len(ends)):
        for token in ids[start : ends[document]]:
            length = edges[token + 1] - edges[token]
            for done in range(0, length, BLOCK):
                copy_block(spellings, edges[token] + done, target, size + done)
            size += length
        start, bounds[document + 1] = ends[document], size
