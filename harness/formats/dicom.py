"""The pixels, geometry and identifiers of one DICOM file."""

import io
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import filereader, pixels, uid

from harness.errors import InputError
from harness.formats.dicom_jpeg import plugin_for
from harness.formats.images import MAX_IMAGE_BYTES, Image, NoPixelsError, check_extent
from harness.formats.limits import MIB, check_size

_IDENTIFIERS = {
    "patient": "PatientID",
    "study": "StudyInstanceUID",
    "series": "SeriesInstanceUID",
    "instance": "SOPInstanceUID",
    "name": "PatientName",
    "accession": "AccessionNumber",
}


def identifiers(path: Path, content: bytes) -> dict[str, str]:
    _measure_deflated(path, content)
    data = pydicom.dcmread(io.BytesIO(content), force=True, stop_before_pixels=True)
    named = {role: str(data.get(key) or "").strip() for role, key in _IDENTIFIERS.items()}
    return {role: value for role, value in named.items() if value}


def read_dicom(path: Path, content: bytes) -> Image:
    _measure_deflated(path, content)
    data = pydicom.dcmread(io.BytesIO(content), force=True)
    if not any(key in data for key in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        kind = uid.UID(data.file_meta.get("MediaStorageSOPClassUID") or "").name
        if "Storage" in kind and "Image" not in kind and "Rows" not in data:
            raise NoPixelsError(path, "is a DICOM file that holds no image.")
        raise InputError(path, "has no pixels, so it may be cut short. Copy it again.")
    if not data.file_meta.get("TransferSyntaxUID"):
        implicit, little = data.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    syntax, frames = data.file_meta.TransferSyntaxUID, int(data.get("NumberOfFrames") or 1)
    depth = data.SamplesPerPixel * max(1, data.BitsAllocated // 8)
    check_extent(path, data.Rows * data.Columns, frames, depth)
    try:
        # Frames beyond those declared would escape the limit.
        values = pixels.pixel_array(
            data, allow_excess_frames=False, decoding_plugin=plugin_for(syntax)
        )
    except (RuntimeError, NotImplementedError):
        if not syntax.is_transfer_syntax or not syntax.is_compressed:
            raise
        problem = f"could not be decoded as {syntax.name}. If it is whole, save it uncompressed."
        raise InputError(path, problem) from None
    colour = data.SamplesPerPixel == 3
    if data.PhotometricInterpretation == "PALETTE COLOR":
        check_extent(path, data.Rows * data.Columns, frames, 6)
        values, colour = pixels.apply_color_lut(values, data)[..., :3], True
    slope = float(_find(data, "PixelValueTransformationSequence", "RescaleSlope") or 1)
    intercept = float(_find(data, "PixelValueTransformationSequence", "RescaleIntercept") or 0)
    if (slope, intercept) != (1, 0):
        values = values * np.float32(slope) + np.float32(intercept)
    return Image(
        values,
        colour,
        spacing=_spacing(data, frames),
        orientation=_orientation(data) if frames == 1 else None,
    )


def _measure_deflated(path: Path, content: bytes) -> None:
    """pydicom would inflate such a file whole, with no limit."""
    stream = io.BytesIO(content)
    filereader.read_preamble(stream, force=True)
    meta = filereader.read_dataset(stream, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
        while not inflater.eof and (block := stream.read(MIB // 64)):
            check_size(path, size := size + len(inflater.decompress(block)), MAX_IMAGE_BYTES)


def _find(data: Any, sequence: str, key: str) -> Any:
    """A file of several frames keeps in its functional groups what others keep at the top."""
    for groups in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        if data.get(groups) and (items := data.get(groups)[0].get(sequence)):
            return items[0].get(key)
    return data.get(key)


def _spacing(data: Any, frames: int) -> tuple[float, ...] | None:
    measures = "PixelMeasuresSequence"
    within = _find(data, measures, "PixelSpacing") or data.get("ImagerPixelSpacing")
    apart = _find(data, measures, "SpacingBetweenSlices") or _find(data, measures, "SliceThickness")
    if np.size(within) != 2 or (frames > 1 and not apart):
        return None
    return tuple(abs(float(step)) for step in ([apart] if frames > 1 else []) + list(within))


def _orientation(data: Any) -> str | None:
    cosines = _find(data, "PlaneOrientationSequence", "ImageOrientationPatient")
    if np.size(cosines) != 6:
        return None
    # The first three run along a row, which is the second axis of the array.
    axes = np.array(cosines, dtype=float).reshape(2, 3)[::-1]
    nearest = np.abs(axes).argmax(axis=1)
    return "".join(("LPS" if a[n] > 0 else "RAI")[n] for a, n in zip(axes, nearest, strict=True))
