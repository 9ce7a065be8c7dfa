"""What comparing costs beside decoding, and what is still found, among 100,000 training images.

    python perf/image_scale.py FOLDER [--train N] [--test N]

Some of the folder's images are the real training images, and their edited copies are the test.
The rest of the index is simulated: sketches drawn from the Gaussian that fits the real ones.
"""

import argparse
import random
import time
from pathlib import Path

import numpy as np
from image_edits import combined
from PIL import Image

from audit.leakage.images.search import Search, best_match, views_of
from audit.leakage.images.thumbnails import WORKING_SIDE, grey
from harness.formats.images import has_image_suffix, read_image

REAL, COPIES = 300, 200


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def decode(path):
    image = read_image(path, enough=WORKING_SIDE)
    return views_of(grey(image.pixels) if image.colour else image.pixels, image.slice_axis)


def main(options):
    rng = random.Random(options.seed)
    paths = rng.sample(sorted(filter(has_image_suffix, options.folder.iterdir())), REAL)
    real, decoding = timed(lambda: list(map(decode, paths)))
    sketches = np.concatenate([views["sketch"] for views in real])
    centred = (sketches - sketches.mean(axis=0)).astype(np.float32) / np.sqrt(len(sketches))
    weights = np.random.default_rng(0).standard_normal((options.train, len(centred)), np.float32)
    drawn = (np.tensordot(weights, centred, 1) + sketches.mean(axis=0)).clip(-127, 127)

    def train(file):
        if file < REAL:
            return real[file]
        # Verified against the pixels of an image of which there is no copy.
        views = real[COPIES + file % (REAL - COPIES)][:1].copy()
        views["sketch"] = drawn[file]
        return views

    edited = (combined(Image.open(path).convert("L"), rng) for path in paths[:COPIES])
    copies = [views_of(np.asarray(image), 0) for image in edited]
    search, indexing = timed(lambda: Search(options.train, train))
    found, comparing = timed(lambda: [best_match(v, search.propose(v), train) for v in copies])
    right = sum(match is not None and match.train == n for n, match in enumerate(found))
    print(f"{right} of {COPIES} copies with combined edits found among {options.train:,}")
    print(f"decoding {decoding / REAL * 1e3:.1f} ms an image, indexing {indexing:.0f} s")
    print(f"comparing {comparing / COPIES * 1e3:.1f} ms a test image")
    decoding *= (options.train + options.test) / REAL
    comparing = indexing + comparing * options.test / COPIES
    print(f"for {options.test:,} test images: {decoding:.0f} s to decode, {comparing:.0f} s more")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--train", type=int, default=100_000)
    parser.add_argument("--test", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    main(parser.parse_args())
