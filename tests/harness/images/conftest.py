"""Real scans and photographs that the dependencies ship."""

import gzip
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import nibabel
import numpy as np
import pandas as pd
import pydicom
import pytest
import yaml
from PIL import Image
from sklearn.datasets import load_sample_images

DICOM = Path(pydicom.__file__).parent / "data" / "test_files"
NIFTI = Path(nibabel.__file__).parent / "tests" / "data"
SAMPLES = Path(matplotlib.get_data_path()) / "sample_data"


def eight_bits(pixels):
    low, high = np.percentile(pixels, [0.5, 99.5])
    return Image.fromarray((np.clip((pixels - low) / (high - low), 0, 1) * 255).astype(np.uint8))


@pytest.fixture(scope="session")
def shipped():
    head = np.frombuffer(gzip.decompress((SAMPLES / "s1045.ima.gz").read_bytes()), ">u2")
    scans = {
        "spine": pydicom.dcmread(DICOM / "CT_small.dcm").pixel_array,
        "abdomen": pydicom.dcmread(DICOM / "examples_overlay.dcm").pixel_array,
        "head": head.reshape(256, 256),
    }
    china, flower = map(Image.fromarray, load_sample_images().images)
    hopper = Image.open(SAMPLES / "grace_hopper.jpg")
    hills = eight_bits(np.load(SAMPLES / "jacksboro_fault_dem.npz")["elevation"])
    return SimpleNamespace(
        dicom=DICOM,
        nifti=NIFTI,
        scans={name: eight_bits(pixels) for name, pixels in scans.items()},
        photos={"china": china, "flower": flower, "hopper": hopper},
        # Sixteen that share no pixel.
        tiles=[
            whole.crop((x, y, x + 110, y + 110))
            for whole, top in ((hills, 0), (china, 200))
            for y in range(top, whole.height - 110, 110)
            for x in range(0, whole.width - 110, 110)
        ][:16],
    )


@pytest.fixture
def save(tmp_path):
    def write(name, image, **header):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if header or path.suffix == ".dcm":
            data = pydicom.Dataset()
            data.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
            data.set_pixel_data(np.asarray(image.convert("L"), np.uint16) * 16, "MONOCHROME2", 12)
            data.update(header)
            data.save_as(path, enforce_file_format=True)
        else:
            image.save(path)
        return path

    return write


@pytest.fixture
def write(tmp_path):
    def text(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))

    return text
