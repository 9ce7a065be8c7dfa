"""Reads an image or a volume: PNG, JPEG, TIFF, BMP, GIF, WebP, DICOM or NIfTI."""

import io
import math
import warnings
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from audit.arrays import Floats
from harness.errors import InputError
from harness.formats.limits import MIB, check_size, extension, require_file

MAX_PIXELS = 150_000_000
"""In one picture, page or slice."""
MAX_IMAGE_BYTES = 1024 * MIB
"""Of one file, once it is decompressed and decoded."""
MAX_FRAMES = 20_000

DICOM_SUFFIXES = (".dcm", ".dicom", ".dic", ".ima")
_PICTURE_SUFFIXES: tuple[str, ...] = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp")
_PICTURES = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "JPEG2000")
_PICTURE_SUFFIXES += (".gif", ".webp", ".pgm", ".ppm", ".jp2")
_MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
_HEAD = 352


@dataclass(frozen=True, eq=False)
class Image:
    pixels: NDArray[Any]
    """Rows and columns, after the frames of a DICOM or TIFF file that has several. NIfTI keeps
    its own order of axes. The format's slope and intercept are applied."""
    colour: bool = False
    """The last axis holds red, green and blue."""
    palette: NDArray[np.uint8] | None = None
    """Where the pixels are indices: the red, green and blue of each."""
    spacing: tuple[float, ...] | None = None
    """Millimetres along each axis in space."""
    orientation: str | None = None
    """Where each axis points in the patient, such as `RAS`: right, anterior, superior."""
    affine: Floats | None = None
    """NIfTI's matrix from indices to positions, where the header gives one."""
    slice_axis: int = 0
    """The axis along which a volume is stacked."""


class NoPixelsError(InputError):
    """A DICOM report, plan or directory, which is stored beside images."""


def has_libraries() -> bool:
    return all(map(find_spec, ("PIL", "pydicom", "nibabel", "faiss", "imagecodecs")))


def require_libraries(user: Path | str) -> None:
    if not has_libraries():
        raise InputError(user, "needs `pip install 'benchvet[images]'`.")


def is_image(path: Path) -> bool:
    """By its name, or else by its first bytes: scanners often give DICOM files no suffix."""
    if has_image_suffix(path):
        return True
    head = _head(path)
    return head[128:132] == b"DICM" or head.startswith((b"\x89PNG", b"\xff\xd8\xff"))


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEAD)
    return b""


def has_image_suffix(path: PurePath) -> bool:
    return extension(path) in (*_PICTURE_SUFFIXES, *DICOM_SUFFIXES, ".nii")


def read_image(path: Path, *, enough: int | None = None) -> Image:
    """The content decides the format. A JPEG may be decoded as small as `enough` pixels a side."""
    require_libraries(path)
    from PIL import UnidentifiedImageError
    from PIL.Image import DecompressionBombError

    from harness.formats.dicom import read_dicom

    try:
        # The libraries' warnings and errors quote a header's values, which may name a patient.
        with warnings.catch_warnings(action="ignore"):
            require_file(path)
            if not (content := _content(path)):
                raise InputError(path, "is empty.")
            if content[344:348] == b"n+1\0" or content[4:8] == b"n+2\0":
                return _nifti(path, content)
            if content[128:132] == b"DICM":
                return read_dicom(path, content)
            try:
                return _picture(path, content, enough)
            except UnidentifiedImageError:
                if extension(path) in DICOM_SUFFIXES:
                    return read_dicom(path, content)
                problem = "is damaged, or is no PNG, JPEG, TIFF, DICOM or NIfTI image."
    except InputError:
        raise
    except DecompressionBombError:
        problem = f"has more than the limit of {MAX_PIXELS:,} pixels."
    except PermissionError:
        problem = "cannot be read: permission denied."
    except Exception:  # Each decoder has errors of its own.
        problem = "is damaged or cut short. Copy it again."
    raise InputError(path, problem) from None


def read_identifiers(path: Path) -> dict[str, str]:
    """DICOM's `patient`, `study`, `series` and others, even where the pixels cannot be read.

    They must reach no output.
    """
    head = _head(path)
    if head[128:132] != b"DICM" and extension(path) not in DICOM_SUFFIXES:
        return {}
    from harness.formats.dicom import identifiers

    # `read_image` says what is wrong with the file.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return identifiers(path, _content(path)) if head else {}
    return {}


def check_extent(path: Path, plane: int, frames: int, bytes_each: int) -> None:
    """Refuse by what the header declares, before anything is decoded."""
    if plane > MAX_PIXELS:
        raise InputError(path, f"has more than the limit of {MAX_PIXELS:,} pixels.")
    if frames > MAX_FRAMES:
        raise InputError(path, f"has more than the limit of {MAX_FRAMES:,} slices.")
    check_size(path, plane * frames * bytes_each, MAX_IMAGE_BYTES)


def _content(path: Path) -> bytes:
    check_size(path, path.stat().st_size, MAX_IMAGE_BYTES)
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b" and extension(path) == path.suffix.lower():
            return path.read_bytes()
    size = 0
    # Measured first, in constant memory.
    with xopen(path, "rb", threads=0) as stream:
        while block := stream.read(MIB):
            check_size(path, size := size + len(block), MAX_IMAGE_BYTES)
    with xopen(path, "rb", threads=0) as stream:
        return stream.read(size)


def _picture(path: Path, content: bytes, enough: int | None) -> Image:
    from PIL import Image as Pillow
    from PIL import ImageSequence

    with Pillow.open(io.BytesIO(content), formats=_PICTURES) as picture:
        check_extent(path, math.prod(picture.size), 1, 1)
        if enough:
            picture.draft(None, (enough, enough))
        size, mode, palette = picture.size, picture.mode, None
        frames: list[NDArray[Any]] = []
        for frame in ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]:
            # Pages of another size are previews, or the levels of a pyramid.
            if (frame.size, frame.mode) != (size, mode):
                continue
            depth = 1 if mode in ("1", "L", "P") else 2 if ";16" in mode else 4
            check_extent(path, math.prod(size), len(frames) + 1, depth)
            if mode == "P":
                palette = np.zeros((256, 3), np.uint8)
                listed = np.reshape(frame.getpalette() or [], (-1, 3))
                palette[: len(listed)] = listed
            plain = "L" if mode == "LA" else "RGB"
            kept = len(frame.getbands()) == 1 or mode == plain
            frames.append(np.asarray(frame if kept else frame.convert(plain)))
    pixels = frames[0] if len(frames) == 1 else np.stack(frames)
    return Image(pixels.astype(np.uint8) if mode == "1" else pixels, frames[0].ndim == 3, palette)


def _nifti(path: Path, content: bytes) -> Image:
    import nibabel

    kind = nibabel.Nifti2Image if content[4:8] == b"n+2\0" else nibabel.Nifti1Image
    volume = kind.from_bytes(content)
    header, shape = volume.header, volume.shape
    scaled = (volume.dataobj.slope, volume.dataobj.inter) != (1, 0)
    depth = 8 if scaled else header.get_data_dtype().itemsize
    check_extent(path, math.prod(shape[:2]), math.prod(shape[2:]), depth)
    if min(shape[:2]) < 1 or len(shape) < 2 or len(content) < volume.dataobj.offset:
        raise InputError(path, "holds no image.")
    pixels = np.asanyarray(volume.dataobj)
    while pixels.ndim > 3 and pixels.shape[-1] == 1:
        pixels = pixels[..., 0]
    if colour := pixels.dtype.names is not None:
        pixels = np.stack([pixels[band] for band in "RGB"], axis=-1)
    unit = _MILLIMETRES.get(header.get_xyzt_units()[0], 1.0)
    placed = bool(header["sform_code"] or header["qform_code"])
    codes = nibabel.aff2axcodes(volume.affine)[: len(shape)] if placed else [""]
    return Image(
        np.abs(pixels) if np.iscomplexobj(pixels) else pixels,
        colour,
        spacing=tuple(float(step) * unit for step in header.get_zooms()[:3]),
        orientation="".join(codes) if all(codes) else None,
        affine=volume.affine if placed else None,
        slice_axis=2,
    )
