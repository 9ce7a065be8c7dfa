"""A pydicom decoder for the kinds of JPEG that Pillow does not read: lossless, JPEG-LS, 12-bit."""

from typing import Any

import numpy as np
from pydicom import pixels, uid

_SYNTAXES = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
DECODER_DEPENDENCIES = dict.fromkeys((*_SYNTAXES, *uid.JPEGLSTransferSyntaxes), ("imagecodecs",))
_LABEL = "benchvet"


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def plugin_for(syntax: uid.UID) -> str:
    """Empty where pydicom's own choice will do."""
    if not is_available(syntax):
        return ""
    decoder = pixels.get_decoder(syntax)
    if _LABEL not in decoder.available_plugins:
        decoder.add_plugin(_LABEL, (__name__, "decode_frame"))
    return _LABEL


def decode_frame(source: bytes, runner: Any) -> bytes:
    import imagecodecs
    from pydicom.pixels.utils import _get_jpg_parameters

    declared, size = _get_jpg_parameters(source), (runner.rows, runner.columns)
    # The limits were checked against the DICOM header, and a frame states a size of its own.
    if (declared["height"], declared["width"]) != size:
        raise ValueError("a frame's size differs from the header's")
    # libjpeg would make up the rest of a frame that was cut short.
    if b"\xff\xd9" not in source[-64:]:
        raise ValueError("a frame has no end")
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(source)
    else:
        # pydicom converts the colours, as the DICOM header says.
        space = "RGB" if runner.samples_per_pixel == 3 else None
        values = imagecodecs.jpeg8_decode(source, colorspace=space, outcolorspace=space)
    if runner.samples_per_pixel > 1:
        runner.set_option("planar_configuration", int(values.shape[:2] != size))
    runner.set_option("bits_allocated", 8 * values.itemsize)
    return np.ascontiguousarray(values).tobytes()
