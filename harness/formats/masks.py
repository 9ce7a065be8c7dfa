"""Reads mask files, and the masks that a table of predictions names."""

import os
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.masks.mask import MaskError, encode, no_mask
from audit.metrics.predictions import Predictions
from harness.errors import InputError
from harness.formats.images import MAX_IMAGE_BYTES, Image, read_image
from harness.formats.limits import MIB

SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".gif", ".nii", ".nii.gz", ".npy")
"""Each is lossless, and whole in one file: none can send its reader to another."""
MAX_STORED = 512 * MIB
"""Of one table's masks, once they are coded by their runs."""
MAX_SEARCHED = 256 * MIB
"""Of a submission's own images and arrays, for copies of the references."""
_ROUNDING = 0.03
"""nibabel scales floats to fill a header's type of integer, so a 1 may come back as 1.004."""

FileId = tuple[int, int]


def file_id(path: Path) -> FileId:
    """The same under every name and link."""
    found = path.stat()
    return found.st_dev, found.st_ino


def suffix_of(path: Path) -> str | None:
    return next((suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix)), None)


def read_reference(path: Path) -> str:
    """With its spacing. An audit asks several times, so an unchanged file is read once."""
    found = path.stat()
    return _reference(path, (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))


@lru_cache(maxsize=20_000)
def _reference(path: Path, _: object) -> str:
    try:
        return read_mask(path, spaced=True)
    except MaskError as error:
        raise InputError(path, f"{error}, so it cannot be a reference mask.") from None


def read_mask(path: Path, *, spaced: bool = False) -> str:
    """Axes of length 1 are dropped, so that a slice is the same in every format."""
    if (suffix := suffix_of(path)) is None:
        raise MaskError("is no PNG, TIFF, BMP, GIF, NIfTI or .npy file")
    image = _array(path) if suffix == ".npy" else read_image(path)
    voxels = _classes(image)
    kept = [axis for axis, length in enumerate(voxels.shape) if length > 1]
    if len(kept) not in (2, 3) or not voxels.size:
        raise MaskError("is not one class for each pixel or voxel, in 2D or 3D")
    facing, spacing = image.orientation or "", (image.spacing or ()) if spaced else ()
    orientation = "".join(facing[axis] for axis in kept) if len(facing) > kept[-1] else None
    steps = tuple(spacing[axis] for axis in kept) if len(spacing) > kept[-1] else ()
    usable = all(0 < step < np.inf for step in steps)
    return encode(voxels.squeeze(), orientation, steps if usable else None)


def with_masks(
    given: Predictions, table: Path, root: Path, references: Collection[FileId] = ()
) -> Predictions:
    """Each path replaced by its mask. The table is a stranger's, so none may lead out of `root`.

    A file that gives no mask costs only its own case.
    """
    root, masks, stored = root.resolve(), dict[Path, str](), 0
    paths = {cell: _confined(cell, table, root) for cell in given.values if cell and cell.strip()}
    for path in paths.values():
        if _is_file(path) and file_id(path) in references:
            raise InputError(table, "names a reference mask. Name the masks that were predicted.")
        masks[path] = masks.get(path) or _answer(path)
        if (stored := stored + len(masks[path])) > MAX_STORED:
            raise InputError(table, f"names masks that take over {MAX_STORED // MIB} MiB to store.")
    values = tuple(masks[paths[cell]] if cell in paths else None for cell in given.values)
    return Predictions(values)


def masks_among(files: Mapping[str, Path]) -> tuple[list[tuple[str, str]], int]:
    """The mask in each file that may hold one, and how many were left unread, as too large."""
    sizes = {name: path.stat().st_size for name, path in files.items() if suffix_of(path)}
    found, room, unread = [], MAX_SEARCHED, 0
    for name in sorted(sizes, key=sizes.__getitem__):
        if (room := room - sizes[name]) < 0:
            unread += 1
        else:
            found.append((name, _answer(files[name])))
    return found, unread


def _confined(cell: str, table: Path, root: Path) -> Path:
    name = cell.strip().replace("\\", "/")
    if "\0" not in name and not PureWindowsPath(name).anchor:
        path = Path(os.path.realpath(table.parent / name))
        if path.is_relative_to(root):
            return path
    raise InputError(
        table,
        f"{cell[:80]!r} is absolute, or leads outside the folder. "
        f"Give each mask's path from {table.name}, such as masks/7.png.",
    )


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  Unlike Path's, it takes a name of any length.


def _answer(path: Path) -> str:
    if not _is_file(path):
        return no_mask("is not at the path given")
    try:
        return read_mask(path)
    except MaskError as error:
        return no_mask(str(error))
    except InputError:
        return no_mask("is damaged, or too large to read")


def _array(path: Path) -> Image:
    try:
        # Mapped, so that a header cannot ask for more memory than the file holds.
        voxels = np.lib.format.open_memmap(path, mode="r")
    except Exception:  # NumPy's reader of headers has many kinds of error.
        raise InputError(path, "is damaged, or is no array of numbers.") from None
    if voxels.dtype.kind not in "biuf" or voxels.nbytes > MAX_IMAGE_BYTES:
        raise InputError(path, f"is no array of numbers within {MAX_IMAGE_BYTES // MIB:,} MiB.")
    return Image(np.asarray(voxels))


def _classes(image: Image) -> NDArray[Any]:
    pixels = image.pixels
    if image.colour:
        if (pixels != pixels[..., :1]).any():
            raise MaskError("is in colour, and not one number for each class")
        return pixels[..., 0]
    if pixels.dtype.kind == "f":
        whole = pixels.round()
        with np.errstate(invalid="ignore"):
            return whole if (np.abs(pixels - whole) <= _ROUNDING).all() else pixels
    palette = image.palette
    # A palette's indices are the classes. But of black and white, either may come first.
    if palette is not None and (palette[0] == 255).all() and not palette[pixels[pixels > 0]].any():
        return np.asarray(pixels == 0)
    return pixels
