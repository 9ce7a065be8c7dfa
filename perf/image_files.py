"""Where `leakage` spends its time on many small files, from two folders to the report.

    python perf/image_files.py FOLDER [--train N] [--test N]

Each of the folder's images is cut into 36 PNG files of 64 pixels a side. The test set is half
edited copies, and half parts of other images. It runs in one process, with an empty cache.
"""

import argparse
import os
import random
import tempfile
import time
from itertools import islice, product
from pathlib import Path

from image_edits import cropped, flipped, recompressed, rotated, windowed
from PIL import Image

from harness.commands.image_splits import read_images
from harness.commands.leakage import compare_splits
from harness.formats.images import has_image_suffix
from harness.items.overlap import Roles
from harness.progress import Progress

SIDE = 64


class Timed(Progress):
    def __init__(self):
        self.steps = []

    def step(self, name, *_):
        self.steps.append((name, time.process_time()))


def parts(paths):
    for path in paths:
        whole = Image.open(path).convert("L").resize((8 * SIDE, 8 * SIDE), Image.Resampling.BOX)
        for x, y in product(range(SIDE, 7 * SIDE, SIDE), repeat=2):
            yield whole.crop((x, y, x + SIDE, y + SIDE))


def write(options, train, test):
    rng, paths = random.Random(1), sorted(filter(has_image_suffix, options.folder.iterdir()))
    copied = set(rng.sample(range(options.train), options.test // 2))
    for number, part in enumerate(islice(parts(paths), options.train)):
        part.save(train / f"{number}.png", compress_level=1)
        if number in copied:
            edit = rng.choice([cropped, flipped, recompressed, rotated, windowed])
            edit(part, rng).save(test / f"{number}.png", compress_level=1)
    for number, part in enumerate(islice(parts(reversed(paths)), options.test // 2)):
        part.save(test / f"other{number}.png", compress_level=1)


def main(options, root):
    os.environ.update(XDG_CACHE_HOME=str(root), LOKY_MAX_CPU_COUNT="1")
    for folder in (folders := (root / "train", root / "test")):
        folder.mkdir()
    write(options, *folders)
    (timed := Timed()).step("Listing the files")
    train, test, roles, _ = read_images(folders, None, None, Roles((), progress=timed), None)
    report = compare_splits(train, test, roles, None, [])
    timed.step("Done")
    for (name, start), (_, end) in zip(timed.steps, timed.steps[1:], strict=False):
        print(f"{name}: {end - start:.1f} s")
    left = {one.name for one in report.images.not_compared if one.split == "test"}
    flagged = {pair.test: pair.train for pair in report.pairs}
    for kind in ("copies", "strangers"):
        names = {n for n in os.listdir(folders[1]) if n.startswith("other") == (kind != "copies")}  # noqa: PTH208
        right = sum(flagged.get(name) == name for name in names)
        print(
            f"{len(names):,} {kind}: {len(names & flagged.keys()):,} flagged, "
            f"{right:,} with their source, {len(names & left):,} named as not compared"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--train", type=int, default=30_000)
    parser.add_argument("--test", type=int, default=3_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
