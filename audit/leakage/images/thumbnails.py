"""What is kept of an image to compare it: small grey squares."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.leakage.images.grids import Grid

SIDE = 128
WORKING_SIDE = 2 * SIDE
"""No more of an image's resolution is used."""
SMALLEST = 16
"""An image with a shorter side than this shows too little to compare."""
MOST_VOLUMES = 4
"""Of a series in time, or of several contrasts."""
# A line is a margin if it varies by less than this share of the image's range.
_PLAIN = 0.04
# A narrower margin is within the reach of the search for crops.
_WIDE_MARGIN = 0.08
# The usual windows of CT for soft tissue and the brain. They show what its full range hides.
_WINDOWS = ((-160, 240), (0, 80))
_AIR = -800
_MOST_LABELS = 8
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True, eq=False)
class Thumbnail:
    pixels: NDArray[np.uint8]
    """Squeezed to `SIDE` by `SIDE`."""
    height: int
    width: int
    """Of what it was made from, which bounds the detail that it can hold."""
    axis: int = -1
    slice: int = -1
    """Its place in a volume. -1 for a flat image."""


def grey(pixels: NDArray[Any]) -> NDArray[Any]:
    """From red, green and blue on the last axis."""
    from PIL import Image

    if pixels.dtype == np.uint8 and pixels.ndim == 3:
        return np.asarray(Image.fromarray(pixels).convert("L"))
    mixed: Grid = np.einsum("...c,c", pixels, _LUMA, dtype=np.float32, casting="unsafe")
    return mixed


def thumbnails(pixels: NDArray[Any], slice_axis: int = 0) -> Iterator[Thumbnail]:
    """Of a grey image, or of every slice of a volume along each axis. None of a blank one."""
    if pixels.ndim == 2:
        for plane in _windowed(pixels):
            yield from _of_plane(plane, -1, -1)
        return
    volumes = pixels.reshape(*pixels.shape[:3], -1, order="A")
    single = pixels.ndim == 3 and 1 in pixels.shape
    for number in range(min(volumes.shape[3], MOST_VOLUMES)):
        for axis in sorted(range(3), key=lambda axis: axis != slice_axis)[: 1 if number else 3]:
            for place, plane in enumerate(np.moveaxis(volumes[..., number], axis, 0)):
                for shown in _windowed(plane) if single or axis == slice_axis else [plane]:
                    yield from _of_plane(shown, *((-1, -1) if single else (axis, place)))


def _windowed(plane: NDArray[Any]) -> list[NDArray[Any]]:
    """The plane, and its windows too if it holds air and tissue in Hounsfield units."""
    some = plane[::4, ::4]
    if plane.dtype.kind == "u" or min((some < _AIR).mean(), (abs(some) < 100).mean()) < 0.01:
        return [plane]
    return [plane, *(np.clip(plane, *window) for window in _WINDOWS)]


def _of_plane(plane: NDArray[Any], axis: int, place: int) -> Iterator[Thumbnail]:
    """Without its margins, and with them too if they are wide.

    Padding adds a margin, but so does a window that turns the air around a body black.
    """
    from PIL import Image

    if min(plane.shape) < SMALLEST:
        return
    if plane.dtype != np.uint8:
        plane = plane.astype(np.float32)
        if not (finite := np.isfinite(plane)).all():
            plane[~finite] = plane[finite].min() if finite.any() else 0
    down, across = (max(1, side // WORKING_SIDE) for side in plane.shape)
    whole = np.asarray(Image.fromarray(plane).reduce((across, down)), np.float32)
    inner = _trimmed(whole)
    if min(inner.shape) < SMALLEST or _is_mask(plane[::down, ::across], inner):
        return
    wide = (np.divide(inner.shape, whole.shape) < 1 - _WIDE_MARGIN).any()
    for view in (inner, whole) if wide else (inner,):
        square = Image.fromarray(view).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
        height, width = view.shape
        yield Thumbnail(_toned(np.asarray(square)), height * down, width * across, axis, place)


def _is_mask(pixels: NDArray[Any], inner: Grid) -> bool:
    """A handful of values, or two that compression has blurred. Any two of a shape would match."""
    if len(np.unique(pixels[::2, ::2])) <= _MOST_LABELS:
        return True
    low, high = _range(inner)
    margin = 0.15 * (high - low)
    dark, bright = (inner < low + margin).mean(), (inner > high - margin).mean()
    return bool(1 - dark - bright < 0.5 * min(dark, bright) and dark + bright > 0.93)


def _range(pixels: Grid) -> tuple[float, float]:
    """Without the extremes, which may be a marker or metal."""
    ordered = np.sort(pixels[::3, ::3], axis=None)
    low, high = ordered[len(ordered) // 200], ordered[-1 - len(ordered) // 200]
    return (float(low), float(high)) if high > low else (float(pixels.min()), float(pixels.max()))


def _trimmed(pixels: Grid) -> Grid:
    # White padding may surround a black background.
    for _ in range(3):
        low, high = _range(pixels)
        rows, columns = (
            np.flatnonzero(np.ptp(pixels, axis=axis) > _PLAIN * (high - low)) for axis in (1, 0)
        )
        if not (len(rows) and len(columns)):
            return pixels[:0]
        inner = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        if inner.shape == pixels.shape:
            break
        pixels = inner
    return pixels


def _toned(pixels: Grid) -> NDArray[np.uint8]:
    """Eight bits, with more of them where values crowd, as soft tissue does in a CT scan."""
    low, high = _range(pixels)
    steps = np.clip((pixels - low) * (4095 / ((high - low) or 1)), 0, 4095).astype(np.intp)
    crowding = np.bincount(steps.ravel() >> 7, minlength=32) * (32 / steps.size)
    curve = np.repeat(0.5 + np.minimum(crowding, 3), 128).cumsum()
    levels: NDArray[np.uint8] = np.rint(curve * (255 / curve[-1])).astype(np.uint8)[steps]
    return levels
