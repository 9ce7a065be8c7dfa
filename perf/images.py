"""How many edited copies `benchvet leakage` finds, and how many strangers it flags.

    python perf/images.py FOLDER [--subject REGEX] [--copies N] [--most N] [--peers PYTHON]

Half of the subjects' images are the training set. The test set is the other half, with N copies of
training images for each edit. REGEX picks the subject out of a file's name. PYTHON is an
interpreter that has imagehash and cleanvision, which are then run on the same files.
"""

import argparse
import json
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import pydicom
from image_edits import EDITS
from PIL import Image

ROOT = Path(__file__).parents[1]
PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")


def convert(image, path, rng):
    """To 16 bits, as TIFF, DICOM or NIfTI."""
    deep = np.asarray(image.convert("L")).astype(np.uint16) * rng.choice([4, 16, 257])
    suffix = rng.choice([".tif", ".dcm", ".nii.gz"])
    if suffix == ".tif":
        Image.fromarray(deep).save(f"{path}{suffix}")
    elif suffix == ".dcm":
        data = pydicom.Dataset()
        data.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
        data.set_pixel_data(deep, "MONOCHROME2", 16)
        data.save_as(f"{path}{suffix}", enforce_file_format=True)
    else:
        nibabel.save(nibabel.Nifti1Image(deep.T, np.eye(4)), f"{path}{suffix}")


def plant(options, work):
    """The source of each copy by its name, and the names of the strangers."""
    rng = random.Random(options.seed)
    files = sorted(path for path in options.folder.iterdir() if path.suffix.lower() in PICTURES)
    subject = {path: re.search(options.subject, path.name)[0] for path in files}
    subjects = sorted(set(subject.values()))
    trained = set(rng.sample(subjects, len(subjects) // 2))
    rng.shuffle(files)
    train = [path for path in files if subject[path] in trained][: options.most]
    strangers = [path for path in files if subject[path] not in trained][: options.most]
    for side, paths in (("train", train), ("test", strangers)):
        (work / side).mkdir(parents=True)
        for path in paths:
            (work / side / path.name).symlink_to(path.resolve())
    sources = {}
    for edit in [*EDITS, convert]:
        for number in range(options.copies):
            source, name = rng.choice(train), f"copy-{edit.__name__}-{number}"
            image = Image.open(source)
            image = image if image.mode in ("L", "RGB") else image.convert("RGB")
            if edit is convert:
                convert(image, work / "test" / name, rng)
            else:
                edit(image, rng).save(work / "test" / f"{name}.png", compress_level=1)
            sources[name] = source.name
    return len(train), sources, [path.name for path in strangers]


def run(command, work):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    # One process, so that all of its time is counted.
    settings = {"XDG_CACHE_HOME": str(work / "cache"), "LOKY_MAX_CPU_COUNT": "1"}
    done = subprocess.run(
        command, env=os.environ | settings, cwd=ROOT, stdout=subprocess.PIPE, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:.0f} s of CPU")
    return json.loads(done.stdout.splitlines()[-1] if "--json" not in command else done.stdout)


def measure(options, work):
    trained, sources, strangers = plant(options, work)
    print(f"{trained} training images, {len(strangers)} strangers, {len(sources)} copies")
    sides = [work / "train", work / "test"]
    report = run([sys.executable, "-m", "harness", "leakage", *sides, "--json"], work)
    tools = {"benchvet": {pair["test"]: pair["train"] for pair in report["pairs"]}}
    if options.peers:
        tools |= run([options.peers, ROOT / "perf" / "image_peers.py", work], work)
    for tool, flagged in tools.items():
        found = {name.partition(".")[0]: source for name, source in flagged.items()}
        missed = [name for name in sources if name not in found]
        other = sum(found.get(name, source) != source for name, source in sources.items())
        wrong = [(name, flagged[name]) for name in strangers if name in flagged]
        print(
            f"{tool}: {len(sources) - len(missed)} of {len(sources)} copies flagged ({other} as "
            f"another image), and {len(wrong)} of {len(strangers)} strangers"
        )
        kinds = [name.split("-")[1] for name in missed]
        print("  missed:", {kind: kinds.count(kind) for kind in dict.fromkeys(kinds)})
        if tool == "benchvet":
            print("  strangers:", wrong, "\n  not compared:", len(report["images"]["not_compared"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--subject", default=".*")
    parser.add_argument("--copies", type=int, default=20)
    parser.add_argument("--most", type=int, help="images a side")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peers")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(options, (options.keep or Path(scratch)).absolute())
