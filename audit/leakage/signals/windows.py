"""Windows of signal, of any lengths, laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from audit.arrays import Codes, Floats, Mask
from audit.leakage.rows import Link

Array = NDArray[Any]

SHORTEST = 16
"""Fewer samples than this show nothing."""
_BLOCK = 1 << 20
# Half precision, or four significant digits, move a sample by this share of a window's range.
_PRECISION = 1e-3
_SMOOTH = 0.3


@dataclass(frozen=True, eq=False)
class Windows:
    samples: Array
    """Channels by samples, in the type that they were saved in. A missing sample is NaN."""
    edges: Codes
    """Where each window starts, and then where the last one ends."""

    @classmethod
    def of_block(cls, block: Array) -> Self:
        """From windows by channels by samples."""
        count, channels, length = block.shape
        return cls(block.transpose(1, 0, 2).reshape(channels, -1), np.arange(count + 1) * length)

    @classmethod
    def joined(cls, windows: Sequence[Array]) -> Self:
        """From arrays of channels by samples. A channel that a window lacks is missing there."""
        edges = np.cumsum([0, *(window.shape[1] for window in windows)])
        kind = np.result_type(np.float32, *{window.dtype for window in windows})
        samples = np.full((max(map(len, windows)), edges[-1]), np.nan, dtype=kind)
        for start, window in zip(edges, windows, strict=False):
            samples[: len(window), start : start + window.shape[1]] = window
        return cls(samples, edges)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def channels(self) -> int:
        return len(self.samples)

    @cached_property
    def lengths(self) -> Codes:
        return np.diff(self.edges)

    @cached_property
    def steps(self) -> Floats:
        """Channels by windows: the least difference that a window's samples tell apart.

        That is the sensor's step, or the rounding of the file if it is coarser. NaN if flat.
        """
        steps = np.full((self.channels, len(self)), np.nan)
        for length in np.unique(self.lengths[self.lengths > 1]):
            alike = np.flatnonzero(self.lengths == length)
            for rows in np.array_split(alike, min(len(alike), 1 + len(alike) * length // _BLOCK)):
                at = self.edges[rows, None] + np.arange(length)
                for number, values in enumerate(self.samples):
                    steps[number, rows] = _steps(values[at].astype(float))
        return steps

    def window(self, row: int) -> Array:
        return self.samples[:, self.edges[row] : self.edges[row + 1]]

    def channel(self, number: int) -> Floats:
        values: Floats = self.samples[number].astype(float)
        values[np.isinf(values)] = np.nan
        return values

    def owners(self, positions: Codes) -> Codes:
        """The window that holds each position."""
        return np.searchsorted(self.edges, positions, "right") - 1

    def features(self, channels: int) -> Floats:
        """Features by windows: each channel's level, extremes, spread and roughness."""
        starts, found = np.minimum(self.edges[:-1], self.edges[-1] - 1), []
        for values in (np.nan_to_num(self.channel(number)) for number in range(channels)):
            found += [extreme.reduceat(values, starts) for extreme in (np.minimum, np.maximum)]
            mean = np.add.reduceat(values, starts) / np.maximum(self.lengths, 1)
            changes = np.abs(np.diff(values, prepend=0))
            changes[starts] = 0
            for part in (np.abs(values - np.repeat(mean, self.lengths)), changes):
                found.append(np.add.reduceat(part, starts) / np.maximum(self.lengths, 1))
            found.append(mean)
        return np.array(found)

    @cached_property
    def smooth(self) -> bool:
        """Whether a sample follows the one before it, as numbered features seldom do."""
        rows = np.flatnonzero(self.lengths >= SHORTEST)
        if not len(rows := rows[:: 1 + len(rows) // 500]):
            return False
        common = self.lengths[rows].min()
        starts = [self.window(row)[:, :common] for row in rows.tolist()]
        block = np.nan_to_num(starts, posinf=0, neginf=0)
        block = block - block.mean(axis=0)
        block = block / np.maximum(block.std(axis=0), 1e-30)
        block = block - block.mean(axis=2, keepdims=True)
        return bool((block[..., 1:] * block[..., :-1]).sum() > _SMOOTH * (block**2).sum())


@dataclass(frozen=True, eq=False)
class Stretches:
    """What the test windows share with the training windows."""

    links: dict[int, Link]
    """By position in the test set: a training window, and the share of the test window in it."""
    unjudged: Mask
    """Other test windows, too short, flat, periodic or coarse for an overlap of half to count."""
    shortest: int
    """The samples that a stretch needs, to be sure of being looked at."""


def _steps(windows: Floats) -> Floats:
    windows[np.isinf(windows)] = np.nan
    gaps = np.diff(np.sort(windows, axis=1), axis=1)
    extent = np.nansum(gaps, axis=1)
    # Arithmetic leaves values that were equal a hair apart.
    least = np.where(gaps > 1e-6 * extent[:, None], gaps, np.inf).min(axis=1)
    return np.where(extent > 0, np.maximum(least, _PRECISION * extent), np.nan)
