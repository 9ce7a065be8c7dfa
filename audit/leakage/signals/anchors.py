"""Places that two windows pick alike wherever they share a stretch, however each was scaled.

A fixed filter scores every position, and the best of every run of positions is an anchor. That is
winnowing (Schleimer and others, 2003), with a score that rounding barely moves in place of a hash.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from audit.arrays import Codes, Floats
from audit.leakage.signals.windows import Windows

TAPS = 12
"""The samples that describe an anchor."""
_BLOCK = 1 << 20
# Orthonormal, and blind to a constant. Smooth signals then vary along few axes, as k-d trees like.
_BASIS = fft.dct(np.eye(TAPS), norm="ortho")[:, 1:]
# Uneven weights, so that whole-number samples seldom tie.
_MIX = np.cos(np.arange(1, TAPS) ** 2.0)
_FILTER = _BASIS @ _MIX


@dataclass(frozen=True)
class Scale:
    shortest: int
    """Windows that share this many samples share an anchor."""

    @property
    def stride(self) -> int:
        return max(1, self.shortest // (2 * TAPS))

    @property
    def span(self) -> int:
        """From an anchor's first sample to its last."""
        return (TAPS - 1) * self.stride + 1


def anchors(windows: Windows, values: Floats, scale: Scale) -> Codes:
    """The first positions of the anchors in one channel's `values`. A flat stretch has none."""
    run, found = max(scale.shortest - scale.span + 1, 1), [np.empty(0, np.intp)]
    for start in range(0, len(values), _BLOCK):
        low, high = max(start - run, 0), min(start + _BLOCK + run, len(values) - scale.span + 1)
        if high <= low:
            break
        first, score = values[low:high], np.zeros(high - low)
        for tap in range(1, TAPS):
            ahead = tap * scale.stride
            score += _FILTER[tap] * (values[low + ahead : high + ahead] - first)
        score = np.nan_to_num(np.abs(score), copy=False)
        ends = windows.edges[slice(*np.searchsorted(windows.edges, [low, high + scale.span]))]
        astride = (ends[:, None] - low - np.arange(1, scale.span)).ravel()
        score[astride[(astride >= 0) & (astride < len(score))]] = 0
        best = (ndimage.grey_closing(score, size=run) == score) & (score > 0)
        best[1:] &= score[1:] != score[:-1]
        chosen = np.flatnonzero(best) + low
        found.append(chosen[(chosen >= start) & (chosen < start + _BLOCK)])
    return np.concatenate(found)


def shapes(values: Floats, positions: Codes, scale: Scale) -> Floats:
    """A point for each anchor, which an offset, a gain or a change of sign leaves in place."""
    points, taps = np.empty((len(positions), TAPS - 1)), np.arange(TAPS) * scale.stride
    for start in range(0, len(positions), _BLOCK // TAPS):
        part = slice(start, start + _BLOCK // TAPS)
        taken = values[positions[part, None] + taps]
        shape = (taken - taken[:, :1]) @ _BASIS
        points[part] = shape / np.copysign(np.linalg.norm(shape, axis=1), shape @ _MIX)[:, None]
    return points


def distinct(points: Floats) -> Codes:
    """The first of each set of equal points, which a k-d tree could not part."""
    return np.unique((points @ np.sqrt(np.arange(2.0, TAPS + 1))).round(9), return_index=True)[1]
