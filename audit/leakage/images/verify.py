"""Decides on the pixels whether two images are one picture.

Two chests agree in outline, and only two copies agree in the fine structure of every part. So the
pair is aligned exactly, cut into tiles, and judged by one of its worse tiles.
"""

from dataclasses import dataclass

import numpy as np

from audit.leakage.images.candidates import SKETCH, Candidate
from audit.leakage.images.grids import Grid, Span, centres, detail, sampler, smooth, turned
from audit.leakage.images.thumbnails import SIDE, Thumbnail

# Small images keep little but the outline, in which strangers agree more.
_NEEDED = {16: 0.97, 28: 0.94, 48: 0.82, 64: 0.72, 96: 0.6}
"""The similarity from which a pair is a copy, by the shorter side of the smaller image."""
_ALIGNED = 0.6
"""The correlation that a pair must reach at each size, to be tried at the next."""
_FARTHEST = 0.3
# Of each edge. Resizing and compression leave a line of the padding there.
_RIM = 0.04
_TILES = 8
_FEWEST_TILES = 12
_QUANTILE = 0.3
# In grey levels: a tile with less contrast shows nothing, and one with more counts in full.
_FLAT, _CLEAR = 0.35, 3.0
# Brighter or darker than all around them. A plain shape or a gradient has fewer.
_FEWEST_SPOTS = 3
_RING = np.pad(np.zeros((3, 3), bool), 1, constant_values=True)


@dataclass(frozen=True)
class Verified:
    similarity: float
    """The correlation of fine structure that 70% of the tiles reach."""
    turn: int
    inverted: bool


def has_structure(thumbnail: Thumbnail) -> bool:
    """Whether it shows enough for a match to mean anything."""
    from scipy import ndimage

    levels = smooth(thumbnail.pixels.astype(np.float32), 48, 0.7 / 48)
    high = ndimage.maximum_filter(levels, footprint=_RING)
    low = ndimage.minimum_filter(levels, footprint=_RING)
    return bool(ndimage.label((levels > high + 1.5) | (levels < low - 1.5))[1] >= _FEWEST_SPOTS)


def verify(train: Thumbnail, test: Thumbnail, candidate: Candidate) -> Verified | None:
    first = np.ascontiguousarray(turned(train.pixels.astype(np.float32), candidate.turn))
    second = test.pixels.astype(np.float32)
    second = 255 - second if candidate.inverted else second
    resolution = min(SIDE, train.height, train.width, test.height, test.width)
    spans = np.array([candidate.rows, candidate.columns], np.float32)
    for side in (min(SKETCH, resolution), min(2 * SKETCH, resolution)):
        spans, agreement = _aligned(detail(first, side), detail(second, side), spans)
        if agreement < _ALIGNED:
            return None
    similarity = _by_tiles(*_shared(first, second, spans, resolution))
    if similarity < np.interp(resolution, list(_NEEDED), list(_NEEDED.values())):
        return None
    return Verified(min(similarity, 1), candidate.turn, candidate.inverted)


def _aligned(first: Grid, second: Grid, spans: Grid) -> tuple[Grid, float]:
    """Moves the four edges by Gauss-Newton steps, as in Lucas and Kanade's method."""
    side = len(first)
    places, fixed = centres(side), smooth(first, side, 0.6 / side)
    down, across = np.gradient(fixed, 1 / side)
    ends = (1 - places, places)
    slopes = np.stack([*(down * end[:, None] for end in ends), *(across * end for end in ends)])
    agreement = 0.0
    for _ in range(6):
        rows, columns = (centres(side, span) for span in spans)
        inside = np.outer(abs(rows - 0.5) < 0.47, abs(columns - 0.5) < 0.47).ravel()
        moved = sampler(rows, side, 0.6 / side) @ second @ sampler(columns, side, 0.6 / side).T
        a, b, moves = fixed.ravel() * inside, moved.ravel() * inside, slopes.reshape(4, -1) * inside
        agreement = float(a @ b / np.sqrt((a @ a) * (b @ b) + 1e-9))
        step = np.linalg.solve(moves @ moves.T + np.eye(4), moves @ (a - b)).reshape(2, 2)
        # What the two do not share makes every step fall short.
        spans = (spans + 1.3 * step * np.diff(spans)).astype(np.float32)
        if abs(spans - (0, 1)).max() > _FARTHEST:
            return spans, 0
        if abs(step).max() < 0.04 / side:
            break
    return spans, agreement


def _overlap(span: Span) -> tuple[Span, Span]:
    """The stretch that both images show, in the training image and in the test image."""
    start, end = span
    low, high = max(start, 0) + _RIM, min(end, 1) - _RIM
    return ((low - start) / (end - start), (high - start) / (end - start)), (low, high)


def _shared(first: Grid, second: Grid, spans: Grid, side: int) -> tuple[Grid, Grid]:
    """What both show, on one grid and equally blurred."""

    def cut(pixels: Grid, *stretches: Span) -> Grid:
        rows, columns = (
            sampler(centres(side, (a, b)), SIDE, 0.7 * (b - a) / side) for a, b in stretches
        )
        return rows @ pixels @ columns.T

    rows, columns = map(_overlap, spans)
    return cut(first, rows[0], columns[0]), cut(second, rows[1], columns[1])


def _by_tiles(first: Grid, second: Grid) -> float:
    """A tile that is flat in either says nothing, since a window flattens what lies outside it."""
    side = len(first)
    a, b = (pixels - smooth(pixels, side, 2 / side) for pixels in (first, second))
    tile = np.equal.outer(np.arange(_TILES), np.arange(side) * _TILES // side).astype(np.float32)
    tile /= tile.sum(axis=1, keepdims=True)
    aa, bb, ab = (tile @ product @ tile.T for product in (a * a, b * b, a * b))
    contrast = np.minimum(np.minimum(aa, bb), _CLEAR**2)
    if (shown := contrast > _FLAT**2).sum() < _FEWEST_TILES:
        return 0
    correlations = ab[shown] / np.sqrt(aa * bb)[shown]
    weights = contrast[shown].astype(float)
    return float(np.quantile(correlations, _QUANTILE, weights=weights, method="inverted_cdf"))
