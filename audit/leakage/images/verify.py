"""Decides on the pixels whether two images are one picture.

Two chests agree in outline, and only two copies agree in the fine structure of every part. So the
pair is aligned exactly, cut into tiles, and judged by one of its worse tiles. Images from one
template agree in most tiles too, so a match in doubt is held against other training images.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from audit.arrays import Floats
from audit.leakage.images.alignment import Aligned, overlap
from audit.leakage.images.grids import Grid, smooth
from audit.leakage.images.thumbnails import Thumbnail

# Small images keep little but the outline, in which strangers agree more.
_NEEDED = {16: 0.97, 28: 0.94, 48: 0.82, 64: 0.72, 96: 0.6}
"""The similarity from which a pair is a copy, by the shorter side of the smaller image."""
_TILES = 8
_FEWEST_TILES = 12
_QUANTILE = 0.3
# In grey levels: a tile with less contrast shows nothing, and one with more counts in full.
_FLAT, _CLEAR = 0.35, 3.0
_ALIKE = 0.9
"""The correlation of coarse structure that two versions of one picture reach almost everywhere."""
_CONTROLS = 4
_OWN = 0.65
"""Of what sets an image apart from its look-alikes, the share that a copy has too."""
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


def similarity(pair: Aligned) -> float | None:
    """None if it is too low for a copy."""
    a, b = map(_fine, pair.shared())
    aa, bb, weights = _contrasts(a, b)
    if (shown := weights > 0).sum() < _FEWEST_TILES:
        return None
    correlations = _tiles(a * b)[shown] / np.sqrt(aa * bb)[shown]
    found = np.quantile(correlations, _QUANTILE, weights=weights[shown], method="inverted_cdf")
    needed = np.interp(pair.resolution, list(_NEEDED), list(_NEEDED.values()))
    return min(float(found), 1) if found >= needed else None


def shares_only_a_template(pair: Aligned, others: Iterable[Aligned]) -> bool:
    """Whether other pictures have what these two have in common, such as a frame, text or a grid.

    `others` are further training images over the same test image. Their mean is regressed out of
    both. If one is a copy, what remains of the less degraded one is found in the other.
    """
    first, second = pair.shared()
    if _alike(first, second):
        return False
    distinct = islice((other for other in others if not _versions(pair, other)), _CONTROLS)
    if not (controls := [other.at(overlap(pair), pair.resolution) for other in distinct]):
        return False
    a, b, common = map(_fine, (first, second, np.mean(controls, axis=0)))
    aa, bb, weights = _contrasts(a, b)
    cc = _tiles(common * common) + 1e-6
    ab, ac, bc = (
        _tiles(product) / np.sqrt(scale + 1e-12)
        for product, scale in ((a * b, aa * bb), (a * common, aa * cc), (b * common, bb * cc))
    )
    # The picture lies where the others explain least.
    weights *= (1 - np.maximum(ac**2, bc**2)) ** 2
    shared, *own = (float((weights * x).sum()) for x in (ab - ac * bc, 1 - ac**2, 1 - bc**2))
    return shared < _OWN * min(own)


def _versions(one: Aligned, other: Aligned) -> bool:
    """Whether two training images are one picture, as in a set that was augmented."""
    part, side = overlap(one, other), min(one.resolution, other.resolution)
    return _alike(one.at(part, side), other.at(part, side))


def _same_tones(first: Grid, second: Grid) -> list[Grid]:
    """Undoes windows and gamma. Between two quantiles, both keep the lesser of their contrasts."""
    ranks = np.linspace(0, first.size - 1, 33).astype(int)
    levels = [np.sort(pixels, axis=None)[ranks] for pixels in (first, second)]
    common = np.minimum(*np.diff(levels, prepend=0)).cumsum()
    return [
        np.interp(pixels, own, common).astype(np.float32)
        for pixels, own in zip((first, second), levels, strict=True)
    ]


def _alike(first: Grid, second: Grid) -> bool:
    """At a scale that noise and compression spare, and in all but a twentieth of the picture."""
    side = min(48, len(first))
    coarse = (smooth(pixels, side, 0.8 / side) for pixels in _same_tones(first, second))
    a, b = (pixels - smooth(pixels, side, 1.6 / side) for pixels in coarse)
    aa, bb, ab = (smooth(product, 16, 1.5 / side) for product in (a * a, b * b, a * b))
    shown = np.maximum(aa, bb) > (2 * _FLAT) ** 2
    return bool((ab < _ALIKE * np.sqrt(aa * bb))[shown].sum() <= shown.sum() / 20)


def _fine(pixels: Grid) -> Grid:
    return pixels - smooth(pixels, len(pixels), 2 / len(pixels))


def _tiles(pixels: Grid) -> Grid:
    """The mean of each."""
    side = len(pixels)
    tile = np.equal.outer(np.arange(_TILES), np.arange(side) * _TILES // side).astype(np.float32)
    tile /= tile.sum(axis=1, keepdims=True)
    means: Grid = tile @ pixels @ tile.T
    return means


def _contrasts(a: Grid, b: Grid) -> tuple[Grid, Grid, Floats]:
    """Each tile's variance in either image, and its weight.

    A tile that is flat in either says nothing, since a window flattens what lies outside it.
    """
    aa, bb = _tiles(a * a), _tiles(b * b)
    contrast = np.minimum(np.minimum(aa, bb), _CLEAR**2).astype(float)
    return aa, bb, np.where(contrast > _FLAT**2, contrast, 0)
