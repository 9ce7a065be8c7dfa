"""Prints what imagehash and cleanvision flag in FOLDER/test. `images.py --peers` runs it."""

import json
import sys
from pathlib import Path

import imagehash
import numpy as np
from cleanvision import Imagelab
from PIL import Image

PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")


def by_hash(train, test):
    theirs, ours = (
        np.array([imagehash.phash(Image.open(path)).hash.ravel() for path in side])
        for side in (train, test)
    )
    distances = (ours[:, None] != theirs).sum(axis=2)
    return {
        f"imagehash, pHash within {bits} bits": {
            path.name: train[row.argmin()].name
            for path, row in zip(test, distances, strict=True)
            if row.min() <= bits
        }
        for bits in (4, 10)
    }


def by_cleanvision(train, test):
    lab = Imagelab(filepaths=[str(path) for path in (*train, *test)], verbose=False)
    issues = {"near_duplicates": {}, "exact_duplicates": {}}
    lab.find_issues(issues, n_jobs=1, verbose=False)
    flagged = {}
    for alike in (list(map(Path, one)) for issue in issues for one in lab.info[issue]["sets"]):
        if source := next((path for path in alike if path.parent.name == "train"), None):
            flagged |= {path.name: source.name for path in alike if path.parent.name == "test"}
    return {"cleanvision": flagged}


if __name__ == "__main__":
    sides = [
        sorted(p for p in Path(sys.argv[1], side).iterdir() if p.suffix.lower() in PICTURES)
        for side in ("train", "test")
    ]
    print("\n" + json.dumps(by_hash(*sides) | by_cleanvision(*sides)))
