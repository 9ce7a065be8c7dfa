"""A mask as one line of text, so that it is stored, compared and scored as any answer is.

Ledgers and bundles keep this text, so a change to it needs a new prefix. It has no compression,
whose bytes would vary with the library: equal voxels give equal text on every machine.

    mask/1 SHAPE ORIENTATION SPACING VALUE=RUNS ...
    mask/1 4x6 - - 1=DgTfAQ==
    mask/1 ! REASON

`-` is unknown. RUNS are the lengths of alternate stretches without and with the value, with the
last axis running fastest. Each is written less the length two before it, zigzag-coded, as LEB128,
in base64. The last form stands for a file that gave no mask.
"""

import base64
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.arrays import Mask

PREFIX = "mask/1 "
EMPTY = f"{PREFIX}- - -"
"""An empty mask of any shape."""
MAX_VALUES = 1000
MAX_RUNS = 20_000_000

Edges = NDArray[np.int64]
"""Where each stretch of a class starts and ends, in turn."""
_FAULT = f"{PREFIX}! "


class MaskError(ValueError):
    """The array is no mask. The message follows a file's name, and quotes nothing of the file."""


@dataclass(frozen=True)
class Segmentation:
    shape: tuple[int, ...] | None
    orientation: str | None = None
    spacing: tuple[float, ...] | None = None
    """Millimetres. Only a reference has it."""
    runs: Mapping[int, str] = field(default_factory=dict)

    def edges(self, values: Iterable[int]) -> Edges:
        """Of the voxels that have any of these values."""
        parts = [_edges(self.runs[value]) for value in values if value in self.runs]
        return np.sort(np.concatenate([np.zeros(0, np.int64), *parts]))

    @property
    def voxels(self) -> tuple[object, ...]:
        """Equal for equal masks, whatever their headers say."""
        return self.shape, *self.runs.items()


def encode(
    voxels: NDArray[Any], orientation: str | None = None, spacing: tuple[float, ...] | None = None
) -> str:
    flat = voxels.ravel()
    changed = flat[1:] != flat[:-1]
    if np.count_nonzero(changed) > MAX_RUNS:
        raise MaskError(f"changes value more than the limit of {MAX_RUNS:,} times")
    bounds = np.concatenate([[0], np.flatnonzero(changed) + 1, [len(flat)]])
    values = flat[bounds[:-1]].astype(float)
    if not ((values >= 0) & (values < 2**31) & (values == values.round())).all():
        raise MaskError("holds fractions, negative numbers or NaN, and not classes")
    if len(present := np.unique(values[values > 0])) > MAX_VALUES:
        raise MaskError(f"holds more than the limit of {MAX_VALUES:,} values")
    parts = [
        "x".join(map(str, voxels.shape)),
        orientation or "-",
        "x".join(f"{step:.6g}" for step in spacing) if spacing else "-",
    ]
    for value in present:
        at = np.flatnonzero(values == value)
        parts.append(f"{int(value)}={_written(np.ravel([bounds[at], bounds[at + 1]], 'F'))}")
    return PREFIX + " ".join(parts)


def decode(text: str | None) -> Segmentation | None:
    """None for any other text."""
    if text is None or not is_mask(text) or fault_of(text):
        return None
    try:
        shape, orientation, spacing, *classes = text.removeprefix(PREFIX).split(" ")
        return Segmentation(
            None if shape == "-" else tuple(map(int, shape.split("x"))),
            None if orientation == "-" else orientation,
            None if spacing == "-" else tuple(map(float, spacing.split("x"))),
            {int(value): runs for value, runs in (part.split("=", 1) for part in classes)},
        )
    except ValueError:
        return None


def is_mask(text: str) -> bool:
    return text.startswith(PREFIX)


def no_mask(reason: str) -> str:
    return _FAULT + reason


def fault_of(text: str) -> str | None:
    return text.removeprefix(_FAULT) if text.startswith(_FAULT) else None


def size(edges: Edges) -> int:
    return int((edges[1::2] - edges[::2]).sum())


def overlap(first: Edges, second: Edges) -> int:
    """The voxels in both."""
    places = np.concatenate([first, second])
    order = np.argsort(places, kind="stable")
    depth = np.cumsum(np.where(order % 2, -1, 1))
    return int(np.diff(places[order])[depth[:-1] == 2].sum())


def dense(edges: Edges, shape: tuple[int, ...]) -> Mask:
    lengths = np.diff(edges, prepend=0, append=math.prod(shape))
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(shape)


def _written(edges: Edges) -> str:
    lengths = np.diff(edges, prepend=0)
    steps = lengths - np.append([0, 0], lengths[:-2])
    numbers = (steps << 1) ^ (steps >> 63)
    rest = numbers[:, None] >> np.arange(0, max(int(numbers.max()).bit_length(), 1), 7)
    used = rest > 0
    used[:, 0] = True
    digits = (rest & 127) | (rest > 127) * 128
    return base64.b64encode(digits[used].astype(np.uint8).tobytes()).decode()


def _edges(runs: str) -> Edges:
    digits = np.frombuffer(base64.b64decode(runs), np.uint8).astype(np.int64)
    ends = np.flatnonzero(digits < 128) + 1
    starts = np.append(0, ends[:-1])
    place = np.arange(len(digits)) - np.repeat(starts, ends - starts)
    numbers = np.add.reduceat((digits & 127) << 7 * place, starts)
    steps = (numbers >> 1) ^ -(numbers & 1)
    edges: Edges = steps.reshape(-1, 2).cumsum(axis=0).cumsum()
    return edges
