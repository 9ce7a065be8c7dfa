"""The edits by which a copy of an image comes to differ from it. Each takes a Pillow image."""

import io

import numpy as np
from PIL import Image, ImageOps

TURNS = [Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_270]
FILTERS = [Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS]


def resized(image, rng):
    """To a network's square input, or by a factor."""
    factor, side = rng.uniform(0.4, 0.8), rng.choice([128, 224, 299])
    size = (side, side) if rng.random() < 0.5 else [round(n * factor) for n in image.size]
    return image.resize(tuple(size), rng.choice(FILTERS))


def recompressed(image, rng):
    image.save(saved := io.BytesIO(), "JPEG", quality=rng.randint(30, 90))
    return Image.open(saved).copy()


def windowed(image, rng):
    """Up to a fifth of the pixels turn black, up to a fifth white, and the gamma changes."""
    low, high = np.percentile(image, [rng.uniform(1, 20), rng.uniform(80, 99)])
    curve = np.clip((np.arange(256) - low) / max(high - low, 1), 0, 1) ** rng.uniform(0.6, 1.6)
    return image.point(np.rint(curve * 255).astype(int).tolist() * len(image.getbands()))


def inverted(image, rng):
    return ImageOps.invert(image)


def flipped(image, rng):
    return rng.choice([ImageOps.mirror, ImageOps.flip])(image)


def rotated(image, rng):
    return image.transpose(rng.choice(TURNS))


def _margins(image, rng):
    """A tenth from every side, a tenth in all, a tenth from one side, or up to a tenth of each."""
    x, y = rng.uniform(0, 0.1), rng.uniform(0, 0.1)
    one, each = rng.sample([0.1, 0, 0, 0], 4), [rng.uniform(0, 0.1) for _ in range(4)]
    shares = rng.choice([[0.1] * 4, [x, y, 0.1 - x, 0.1 - y], one, each])
    return tuple(round(share * side) for share, side in zip(shares, image.size * 2, strict=True))


def cropped(image, rng):
    return ImageOps.crop(image, _margins(image, rng))


def padded(image, rng):
    return ImageOps.expand(image, _margins(image, rng), rng.choice(["black", "white", "gray"]))


def combined(image, rng):
    """Three edits or more, in the order of a pipeline that prepares a data set."""
    steps = [windowed, cropped, padded, rng.choice([flipped, rotated]), resized, recompressed]
    for step in sorted(rng.sample(steps, rng.randint(3, len(steps))), key=steps.index):
        image = step(image, rng)
    return image


EDITS = [resized, recompressed, windowed, inverted, flipped, rotated, cropped, padded, combined]
