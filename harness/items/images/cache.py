"""The thumbnails of each image file, kept under the hash of its bytes."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.leakage import images
from audit.leakage.images.search import Views, views_of
from audit.leakage.images.thumbnails import WORKING_SIDE, grey
from harness.errors import HarnessError
from harness.formats import images as reader
from harness.hashing import digest, file_digest


@cache
def version() -> str:
    """Of the code that makes thumbnails, so that corrected code inherits nothing."""
    own = Path(images.__file__).parent
    makers = [own / f"{name}.py" for name in ("grids", "thumbnails", "candidates", "verify")]
    readers = [
        Path(reader.__file__).with_name(f"{name}.py") for name in ("images", "dicom", "dicom_jpeg")
    ]
    return digest([*map(file_digest, (*makers, own / "search.py", *readers))])[:16]


def in_colour(image: reader.Image) -> tuple[NDArray[Any], bool]:
    """The pixels as they are seen, and whether their last axis is red, green and blue."""
    if image.palette is None:
        return image.pixels, image.colour
    return image.palette[image.pixels], True


@dataclass(frozen=True)
class ViewCache:
    folder: Path

    def _path(self, content: str) -> Path:
        return self.folder / content[:2] / content

    def load(self, content: str) -> Views:
        """Mapped, since one slice may be all that is wanted of a volume."""
        views: Views = np.load(self._path(content), mmap_mode="r")
        return views

    def count(self, content: str) -> int | None:
        """How many thumbnails are kept. None if the file has to be decoded."""
        with suppress(OSError, ValueError, EOFError):
            return len(self.load(content))
        return None

    def add(self, path: Path, content: str) -> int:
        image = reader.read_image(path, enough=WORKING_SIDE)
        pixels, colour = in_colour(image)
        views = views_of(grey(pixels) if colour else pixels, image.slice_axis)
        kept = self._path(content)
        try:
            kept.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=kept.parent, delete=False) as file:
                np.save(file, views)
            Path(file.name).replace(kept)
        except OSError as error:
            raise HarnessError(
                f"{self.folder}: thumbnails could not be kept: {error.strerror or error}. "
                "Make room, or point XDG_CACHE_HOME at another disk."
            ) from None
        return len(views)
