"""Lays a training image exactly over a test image."""

from dataclasses import dataclass

import numpy as np

from audit.leakage.images.candidates import SKETCH, Candidate, Sketches
from audit.leakage.images.grids import Grid, Span, centres, detail, sampler, smooth, turned
from audit.leakage.images.thumbnails import SIDE, Thumbnail

_ALIGNED = 0.6
"""The correlation that a pair must reach at each size, to be tried at the next."""
_FARTHEST = 0.3
# Of each edge. Resizing and compression leave a line of the padding there.
_RIM = 0.04


@dataclass(frozen=True, eq=False)
class Aligned:
    train: Grid
    """Turned and inverted to match."""
    test: Grid
    spans: Grid
    """Where its edges lie in the test image: top and bottom, then left and right."""
    resolution: int
    """The pixels a side that both images have."""

    def shared(self) -> tuple[Grid, Grid]:
        """What both show, on one grid and equally blurred."""
        return self.at(overlap(self), self.resolution), _cut(
            self.test, overlap(self), self.resolution
        )

    def at(self, part: Grid, side: int) -> Grid:
        """The training image, where it lies over this part of the test image."""
        return _cut(self.train, (part - self.spans[:, :1]) / np.diff(self.spans), side)


def overlap(*pairs: Aligned) -> Grid:
    """The part of one test image that all of these training images show."""
    spans = np.clip([pair.spans for pair in pairs], 0, 1)
    return np.stack([spans[..., 0].max(axis=0) + _RIM, spans[..., 1].min(axis=0) - _RIM], axis=1)


def promise(train: Sketches, test: Sketches, candidate: Candidate) -> float:
    """How well two sketches agree as the candidate lays them. It orders the costly work."""
    first = smooth(turned(train.astype(np.float32), candidate.turn), SKETCH, 0.6 / SKETCH)
    moved, inside = _moved(test.astype(np.float32), (candidate.rows, candidate.columns))
    agreement = _agreement(first.ravel() * inside, moved)
    return -agreement if candidate.inverted else agreement


def align(train: Thumbnail, test: Thumbnail, candidate: Candidate) -> Aligned | None:
    first = np.ascontiguousarray(turned(train.pixels.astype(np.float32), candidate.turn))
    first, second = 255 - first if candidate.inverted else first, test.pixels.astype(np.float32)
    resolution = min(SIDE, train.height, train.width, test.height, test.width)
    spans = np.array([candidate.rows, candidate.columns], np.float32)
    for side in dict.fromkeys((min(SKETCH, resolution), min(2 * SKETCH, resolution))):
        spans, agreement = _refined(detail(first, side), detail(second, side), spans)
        if agreement < _ALIGNED:
            return None
    return Aligned(first, second, spans, resolution)


def _refined(first: Grid, second: Grid, spans: Grid) -> tuple[Grid, float]:
    """Moves the four edges by Gauss-Newton steps, as in Lucas and Kanade's method."""
    side = len(first)
    places, fixed = centres(side), smooth(first, side, 0.6 / side)
    down, across = np.gradient(fixed, 1 / side)
    ends = (1 - places, places)
    slopes = np.stack([*(down * end[:, None] for end in ends), *(across * end for end in ends)])
    agreement = 0.0
    for _ in range(6):
        moved, inside = _moved(second, spans.tolist())
        kept, moves = fixed.ravel() * inside, slopes.reshape(4, -1) * inside
        agreement = _agreement(kept, moved)
        step = np.linalg.solve(moves @ moves.T + np.eye(4), moves @ (kept - moved)).reshape(2, 2)
        # What the two do not share makes every step fall short.
        spans = (spans + 1.3 * step * np.diff(spans)).astype(np.float32)
        if abs(spans - (0, 1)).max() > _FARTHEST:
            return spans, 0
        if abs(step).max() < 0.04 / side:
            break
    return spans, agreement


def _moved(pixels: Grid, spans: tuple[Span, Span]) -> tuple[Grid, Grid]:
    """The pixels between these edges, in one row, and 1 for each that lies inside the image."""
    side = len(pixels)
    rows, columns = (centres(side, span) for span in spans)
    inside = np.outer(abs(rows - 0.5) < 0.47, abs(columns - 0.5) < 0.47).ravel().astype(np.float32)
    moved = sampler(rows, side, 0.6 / side) @ pixels @ sampler(columns, side, 0.6 / side).T
    return moved.ravel() * inside, inside


def _agreement(a: Grid, b: Grid) -> float:
    return float(a @ b / np.sqrt((a @ a) * (b @ b) + 1e-9))


def _cut(pixels: Grid, stretches: Grid, side: int) -> Grid:
    rows, columns = (
        sampler(centres(side, (a, b)), SIDE, 0.7 * (b - a) / side) for a, b in stretches.tolist()
    )
    return rows @ pixels @ columns.T
