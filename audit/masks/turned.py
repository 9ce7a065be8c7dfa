"""Finds masks that would fit if they were mirrored or turned, which no header need show."""

from collections.abc import Iterator
from itertools import permutations, product

import numpy as np

from audit.data import Runs, Split
from audit.findings import Notes
from audit.masks.mask import Segmentation, decode, size

Turn = tuple[tuple[int, ...], tuple[bool, ...]]
"""An order of the axes, and which of them are then reversed."""

_SAMPLE = 2000
_FEWEST_VOXELS = 20
# A model may find the wrong one of a pair of organs, so one case must fit almost exactly.
_POOR, _EXACT = 0.5, 0.9
# Where the same turn helps nearly every case, less will do.
_GAIN, _MOST, _FEWEST_CASES = 0.15, 0.8, 5


def note_turned(data: Split, runs: Runs, notes: Notes) -> None:
    """Their score stands as they were given."""
    fits = {}
    for item, label, answer in zip(data.ids, data.labels, runs[0].values, strict=True):
        truth, given = decode(label), decode(answer)
        if truth and given and truth.shape == given.shape and (found := dict(_fits(truth, given))):
            fits[item] = next(iter(found.values())), found
    turned = {
        item for item, (own, by) in fits.items() if own < _POOR and max(by.values()) >= _EXACT
    }
    for turn in {turn for _, by in fits.values() for turn in by}:
        helped = {item for item, (own, by) in fits.items() if by.get(turn, 0) >= own + _GAIN}
        if len(helped) >= max(_MOST * len(fits), _FEWEST_CASES):
            turned |= helped
    if turned:
        notes.flag(
            "mask-turned",
            f"In {len(turned):,} of {len(data):,} cases in {data.name}, the predicted mask fits "
            "its reference far better when it is mirrored or turned.",
            detail=f"They include {', '.join(sorted(turned)[:10])}.",
        )


def _fits(truth: Segmentation, given: Segmentation) -> Iterator[tuple[Turn, float]]:
    """The foreground's Dice as it stands, then under each turn, from evenly spaced voxels."""
    shape, ours, theirs = truth.shape or (), truth.edges(truth.runs), given.edges(given.runs)
    if min(size(ours), count := size(theirs)) < _FEWEST_VOXELS:
        return
    passed = np.cumsum(theirs[1::2] - theirs[::2])
    nth = np.linspace(0, count - 1, min(count, _SAMPLE)).astype(np.int64)
    stretch = np.searchsorted(passed, nth, side="right")
    flat = theirs[1::2][stretch] - (passed[stretch] - nth)
    places = np.unravel_index(flat.astype(np.int64), shape)
    for order in permutations(range(len(shape))):
        if tuple(shape[axis] for axis in order) != shape:
            continue
        for flips in product((False, True), repeat=len(shape)):
            moved = [
                shape[axis] - 1 - places[axis] if flip else places[axis]
                for axis, flip in zip(order, flips, strict=True)
            ]
            inside = np.searchsorted(ours, np.ravel_multi_index(moved, shape), side="right") % 2
            yield (order, flips), 2 * float(inside.mean()) * count / (count + size(ours))
