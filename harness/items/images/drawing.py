"""An image, small enough to stand in a report."""

import base64
import io
from pathlib import Path

import numpy as np

from harness.errors import InputError
from harness.formats.images import read_image
from harness.items.images.cache import in_colour

_SIDE = 256


def draw(path: Path, part: tuple[int, int] | None) -> str | None:
    """A JPEG in base 64, with nothing of the file's header. `part` is an axis and a place on it."""
    from PIL import Image

    try:
        image = read_image(path, enough=_SIDE)
    except InputError:
        return None
    pixels, colour = in_colour(image)
    while pixels.ndim - colour > 3:
        pixels = pixels.take(0, axis=3)
    if pixels.ndim - colour == 3:
        axis = pixels.shape.index(1) if 1 in pixels.shape else image.slice_axis
        axis, place = part or (axis, pixels.shape[axis] // 2)
        pixels = pixels.take(place, axis=axis)
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
        low, high = np.percentile(pixels, [0.5, 99.5])
        pixels = (np.clip((pixels - low) / ((high - low) or 1), 0, 1) * 255).astype(np.uint8)
    picture = Image.fromarray(pixels)
    picture.thumbnail((_SIDE, _SIDE))
    picture.save(saved := io.BytesIO(), "JPEG", quality=80)
    return base64.b64encode(saved.getvalue()).decode()
