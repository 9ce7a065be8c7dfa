"""Blurring, cropping and resizing as products with small matrices, one for each axis."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Grid = NDArray[np.float32]
Span = tuple[float, float]
"""Where a stretch of an axis starts and ends. The whole axis is (0, 1)."""

WHOLE: Span = (0.0, 1.0)


def centres(count: int, span: Span = WHOLE) -> Grid:
    start, end = span
    return (start + (np.arange(count) + 0.5) / count * (end - start)).astype(np.float32)


def sampler(places: Grid, size: int, blur: float) -> Grid:
    """Reads an axis of `size` pixels at these places, under a Gaussian of this width."""
    distance = (np.clip(places, 0, 1)[:, None] - centres(size)) / np.float32(blur)
    # Cut off, since arithmetic on the tiny numbers in the tails is very slow.
    weights = np.exp(-0.5 * np.minimum(distance * distance, 30))
    normalised: Grid = weights / weights.sum(axis=1, keepdims=True)
    return normalised


@cache
def shrinker(count: int, size: int, blur: float) -> Grid:
    return sampler(centres(count), size, blur)


def smooth(pixels: Grid, count: int, blur: float) -> Grid:
    """A square, blurred, at `count` pixels a side."""
    matrix = shrinker(count, len(pixels), blur)
    return matrix @ pixels @ matrix.T


def detail(pixels: Grid, count: int) -> Grid:
    """The finest structure that `count` pixels a side can hold, at the same contrast everywhere.

    That undoes a change of brightness or window, and keeps the strong outlines that all chests or
    skulls share from outweighing the faint structure that belongs to one.
    """
    fine = smooth(pixels, count, 0.8 / count)
    band = fine - smooth(fine, count, 1.6 / count)
    levelled: Grid = band / np.sqrt(smooth(band * band, count, 2.5 / count) + 0.25)
    return levelled


def turned(pixels: Grid, turn: int) -> Grid:
    """One of the eight ways to flip and rotate by right angles, on the last two axes."""
    swapped = pixels.swapaxes(-1, -2) if turn & 4 else pixels
    return swapped[..., :: -1 if turn & 2 else 1, :: -1 if turn & 1 else 1]
