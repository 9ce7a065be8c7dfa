"""What the reader gives, and what it refuses."""

import gzip
import struct
import zlib

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK
from PIL import Image

from harness.errors import InputError
from harness.formats import dicom, images
from harness.formats.images import read_image


def test_dicom_is_in_hounsfield_units_with_the_spacing_that_itk_reads(shipped):
    image = read_image(path := shipped.dicom / "CT_small.dcm")
    oracle = SimpleITK.ReadImage(path)
    assert (image.pixels == SimpleITK.GetArrayFromImage(oracle)[0]).all()
    assert image.spacing == pytest.approx(oracle.GetSpacing()[1::-1])
    assert image.orientation == "PL"


def test_nifti_keeps_its_axes(shipped):
    image = read_image(path := shipped.nifti / "anatomical.nii")
    assert (image.pixels == SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path)).T).all()
    assert (image.spacing, image.orientation, image.slice_axis) == ((2, 2, 2), "LAS", 2)


@pytest.mark.parametrize(
    "coding", ["RLE", "bigendian", "implicit", "jp2klossless", "jpeg_ls_lossless"]
)
def test_every_coding_of_one_scan_gives_its_pixels(shipped, coding):
    plain, coded = (read_image(shipped.dicom / f"MR_small{end}.dcm") for end in ("", f"_{coding}"))
    assert (plain.pixels == coded.pixels).all()


@pytest.mark.parametrize("name", ["SC_rgb_jpeg_gdcm", "JPGExtended", "SC_rgb_jls_lossy_line"])
def test_lossless_and_twelve_bit_jpeg_give_the_pixels_that_itk_reads(shipped, name):
    path = shipped.dicom / f"{name}.dcm"
    theirs = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))[0]
    assert np.array_equal(read_image(path).pixels, theirs)


@pytest.mark.parametrize("fault", ["cut short", "larger than its header"])
def test_a_faulty_jpeg_frame_is_refused(shipped, tmp_path, fault):
    data = pydicom.dcmread(shipped.dicom / "SC_rgb_jpeg_gdcm.dcm")
    if fault == "cut short":
        frame = next(pydicom.encaps.generate_frames(data.PixelData))
        data.PixelData = pydicom.encaps.encapsulate([frame[: len(frame) // 2]])
    else:
        data.Rows, data.Columns = 50, 200
    data.save_as(tmp_path / "faulty.dcm")
    with pytest.raises(InputError, match="could not be decoded as JPEG Lossless"):
        read_image(tmp_path / "faulty.dcm")


def test_a_tiff_keeps_sixteen_bits_and_all_pages_whatever_its_name(tmp_path):
    pages = np.arange(3 * 20 * 30, dtype=np.uint16).reshape(3, 20, 30) * 31
    first, *rest = map(Image.fromarray, pages)
    first.save(tmp_path / "a.png", "TIFF", save_all=True, append_images=rest)
    assert (read_image(tmp_path / "a.png").pixels == pages).all()


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_a_picture_is_refused_by_the_size_that_it_declares(tmp_path, side):
    Image.new("L", (1, 1)).save(path := tmp_path / "bomb.png")
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(InputError, match="limit of 150,000,000 pixels"):
        read_image(path)


def test_volumes_are_refused_by_the_size_that_they_declare(shipped, tmp_path):
    header = nibabel.Nifti1Header()
    header.set_data_shape((3000, 3000, 3000))
    header.set_data_offset(352)
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(100)))
    data = pydicom.dcmread(shipped.dicom / "MR_small_RLE.dcm")
    data.Rows, data.Columns, data.NumberOfFrames = 10_000, 10_000, 100
    data.save_as(tmp_path / "a.dcm")
    for name in ("a.nii.gz", "a.dcm"):
        with pytest.raises(InputError, match="limit of 1,024 MiB"):
            read_image(tmp_path / name)


def test_a_small_image_with_a_vast_compressed_tail_is_refused(shipped, tmp_path, monkeypatch):
    for module in (images, dicom):
        monkeypatch.setattr(module, "MAX_IMAGE_BYTES", 2 << 20)
    tail, data = bytes(3 << 20), pydicom.dcmread(shipped.dicom / "image_dfl.dcm")
    data.EncapsulatedDocument = tail
    data.save_as(tmp_path / "deflated.dcm")
    for path in (shipped.nifti / "anatomical.nii", shipped.dicom / "MR_small.dcm"):
        (tmp_path / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes() + tail))
    assert read_image(shipped.dicom / "image_dfl.dcm").pixels.shape == (512, 512)
    for name in ("deflated.dcm", "anatomical.nii.gz", "MR_small.dcm.gz"):
        with pytest.raises(InputError, match="limit of 2 MiB"):
            read_image(tmp_path / name)
