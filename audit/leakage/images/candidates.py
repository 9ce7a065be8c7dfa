"""Proposes, for an image, the few training images that it may be a copy of.

An outline is the low frequencies of an image's middle. The index holds each training outline in
all eight orientations, and is asked with the outlines that a test image would have under each of a
grid of crops. So every candidate comes with the alignment at which to verify it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.leakage.images.grids import WHOLE, Grid, Span, centres, detail, sampler, turned
from audit.leakage.images.thumbnails import Thumbnail

Sketches = NDArray[np.int8]

SKETCH = 24
_FREQUENCIES = 10
_DIMENSIONS = 64
_MIDDLE: Span = (0.11, 0.89)
_CUTS = (0, 0.05, 0.1)
_NEIGHBOURS = 4
MOST_CANDIDATES = 8
_EXACT_UP_TO = 500
"""Training images. Beyond it, the search is approximate."""
_SAMPLE = 5000
_PROBES = 12


@dataclass(frozen=True)
class Candidate:
    thumbnail: int
    """Its position among the sketches that were indexed."""
    turn: int
    """How the training image is turned to match."""
    rows: Span
    columns: Span
    """Where the edges of the turned training image then lie, in the test image."""
    inverted: bool
    closeness: float


def sketch(thumbnail: Thumbnail) -> Sketches:
    """All that the search needs of an image."""
    coarse = detail(thumbnail.pixels.astype(np.float32), SKETCH)
    return np.asarray(np.clip(np.rint(coarse * 40), -127, 127), np.int8)


def _cosines(span: Span) -> Grid:
    """Gives the frequencies of the middle of an image whose edges lie at `span`."""
    start, end = (span[0] + edge * (span[1] - span[0]) for edge in _MIDDLE)
    waves = np.cos(np.pi * np.outer(np.arange(_FREQUENCIES), centres(SKETCH)))
    reader = sampler(centres(SKETCH, (start, end)), SKETCH, 0.6 / SKETCH)
    return np.asarray(waves @ reader, np.float32)


@cache
def _crops() -> tuple[list[tuple[Span, Span]], Grid, Grid]:
    """Each crop of either image, and the matrices that read its rows and its columns."""
    cuts = list(product(_CUTS, repeat=2))
    inside = [(a, 1.0 - b) for a, b in cuts]
    outside = [(-a / (1 - a - b), 1 + b / (1 - a - b)) for a, b in cuts]
    crops = list(dict.fromkeys([*product(inside, inside), *product(outside, outside)]))
    rows, columns = (np.stack([_cosines(crop[axis]) for crop in crops]) for axis in (0, 1))
    return crops, rows, np.ascontiguousarray(columns.swapaxes(1, 2))


def _unit(vectors: Grid) -> Grid:
    scaled: Grid = vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1e-12)[:, None]
    return scaled


def _outlines(sketches: Sketches) -> Grid:
    reader = _cosines(WHOLE)
    turns = np.stack([turned(sketches.astype(np.float32), turn) for turn in range(8)], axis=1)
    return _unit((reader @ turns @ reader.T).reshape(-1, _FREQUENCIES**2))


class Index:
    def __init__(self, sketches: Sketches) -> None:
        import faiss

        sample = _outlines(sketches[:: -(-len(sketches) // _SAMPLE)])
        # Whitening takes out what the images have in common, such as the shape of a chest.
        spread, directions = np.linalg.eigh(sample.T @ sample / len(sample) + _prior())
        self._whiten = (directions / np.sqrt(spread))[:, -_DIMENSIONS:].astype(np.float32)
        if len(sketches) <= _EXACT_UP_TO:
            self._index: Any = faiss.IndexFlatIP(_DIMENSIONS)
        else:
            lists = min(1024, len(sketches) // 8)
            layout = f"IVF{lists},PQ{_DIMENSIONS // 2}x4fs"
            self._index = faiss.index_factory(_DIMENSIONS, layout, faiss.METRIC_INNER_PRODUCT)
            self._index.nprobe = _PROBES
            self._index.cp.niter, self._index.cp.min_points_per_centroid = 10, 1
            self._index.train(_unit(sample @ self._whiten))
        for start in range(0, len(sketches), _SAMPLE):
            self._index.add(_unit(_outlines(sketches[start : start + _SAMPLE]) @ self._whiten))

    def candidates(self, of: Sketches) -> Iterator[Candidate]:
        """For one sketch, the closest first."""
        crops, rows, columns = _crops()
        outlines = (rows @ of.astype(np.float32) @ columns).reshape(len(crops), -1)
        queries = _unit(outlines @ self._whiten)
        # DICOM may store bone as black, and only some converters turn that round.
        closeness, entries = self._index.search(np.vstack([queries, -queries]), _NEIGHBOURS)
        seen: set[int] = set()
        for place in np.argsort(-closeness, axis=None, kind="stable"):
            entry, query = int(entries.flat[place]), place // _NEIGHBOURS
            if entry < 0 or len(seen) == MOST_CANDIDATES:
                return
            if entry not in seen:
                seen.add(entry)
                inverted, crop = divmod(int(query), len(crops))
                yield Candidate(
                    *divmod(entry, 8), *crops[crop], bool(inverted), float(closeness.flat[place])
                )


def _prior() -> Grid:
    """Keeps a handful of images from whitening away their own features. It favours the low
    frequencies, which an inexact alignment disturbs least."""
    frequency = np.hypot(*np.indices((_FREQUENCIES, _FREQUENCIES))).ravel()
    return np.diag(0.001 / (1 + frequency / _FREQUENCIES)).astype(np.float32)
