"""Scores pairs of real masks beside MedPy and surface-distance, and looks for turned masks.

    python perf/masks.py 'DRIVE/test/1st_manual/*' 'DRIVE/test/2nd_manual/*'

The two lists are paired in the order of their names. With one list, each mask is paired with a
copy that is moved by a voxel along each axis and has its border worn away.
"""

import sys
import time
import zlib
from pathlib import Path

import numpy as np
import surface_distance
from medpy.metric import binary as medpy
from scipy.ndimage import binary_erosion

from audit.data import Split
from audit.findings import Notes
from audit.masks.cases import classes_of, reference
from audit.masks.mask import dense, encode
from audit.masks.rule import MaskRule
from audit.masks.turned import note_turned
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score
from harness.formats.masks import read_mask


def voxels(text, values):
    mask = reference(text)
    return dense(mask.edges(values), mask.shape)


def whole(text):
    return sum(value * voxels(text, [value]) for value in reference(text).runs)


def worn(text):
    mask = whole(text)
    return encode(np.roll(mask * binary_erosion(mask), 1, range(mask.ndim)))


def listed(pattern):
    return sorted(Path(pattern).parent.glob(Path(pattern).name))


def timed(work, *arguments):
    started = time.process_time()
    return np.array(work(*arguments)), time.process_time() - started


def main(references, answers=None):
    labels = tuple(read_mask(path, spaced=True) for path in listed(references))
    others = list(map(read_mask, listed(answers))) if answers else []
    given = Predictions(tuple(others or map(worn, labels)))
    classes = classes_of(Rule("dice"), labels)
    spacings = [mask.spacing or (1,) * len(mask.shape) for mask in map(reference, labels)]
    cases = [
        [(voxels(answer, one.values), voxels(label, one.values), spacing) for one in classes]
        for label, answer, spacing in zip(labels, given.values, spacings, strict=True)
    ]
    stored = len(zlib.compress("".join(given.values).encode(), 1)) / len(labels)
    print(f"{len(labels)} cases, {len(classes)} classes, {stored / 1000:.1f} kB a stored mask")

    def ours(metric, surface):
        return score(Rule(metric, masks=MaskRule(surface=surface)), labels, given).item_scores

    def theirs(oracle):
        return [np.mean([oracle(*pair) for pair in case]) for case in cases]

    def by_area(compute, setting):
        return lambda a, b, s: compute(surface_distance.compute_surface_distances(b, a, s), setting)

    for metric, surface, oracle in (
        ("dice", "voxels", lambda a, b, _: medpy.dc(a, b)),
        ("iou", "voxels", lambda a, b, _: medpy.jc(a, b)),
        ("hd95", "pooled", medpy.hd95),
        ("hd95", "voxels", None),
        ("hd95", "area", by_area(surface_distance.compute_robust_hausdorff, 95)),
        ("surface_dice", "voxels", None),
        ("surface_dice", "area", by_area(surface_distance.compute_surface_dice_at_tolerance, 1)),
    ):
        found, seconds = timed(ours, metric, surface)
        line = f"{metric:13}{surface:7}{found.mean():8.4f}"
        if oracle:
            expected, taken = timed(theirs, oracle)
            line += f"  largest difference {np.abs(found - expected).max():.0e}"
            if metric == "hd95":
                line += f"  time {seconds / taken:.2f} of the library's"
        print(line)
    ids = tuple(map(str, range(len(labels))))
    flipped = Predictions(tuple(encode(whole(text)[::-1]) for text in given.values))
    for name, run in {"as given": given, "mirrored": flipped}.items():
        note_turned(Split("test", None, ids, labels, None, ()), [run], notes := Notes())
        print(f"{name}: {notes.findings[0].seen if notes.findings else 'none seems turned.'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
