"""How much it says that two windows agree along a stretch.

Only a surprise is evidence. A sample counts by how far it lies from the best guess that earlier
samples allow, in units of what the two windows can tell apart. So a flat, saturated, periodic or
coarsely quantised stretch counts for nothing, however long and exact the agreement is.
"""

import math

import numpy as np

from audit.arrays import Floats, Mask
from audit.leakage.signals.compiled import compiled

_FEWEST_LEVELS = 6
# One jump is one coincidence, however far it goes.
_MOST_BITS_A_SAMPLE = 3.0
_HIT = 0.6
_BLOCK = 12
_ORDER = 8


@compiled
def bits(window: Floats, start: int, end: int, step: float, enough: float) -> float:
    """The information in `window[start:end]`, counted until there is `enough`."""
    x = window[start:end]
    if _levels(x, step) < _FEWEST_LEVELS or _periodic(window, step) or _sines(window, step):
        return 0.0
    repeated = _repeated(window, start, end, step)
    most, stride = 0.0, 1
    # A slow signal surprises only from further back. A sum of sines does from nowhere.
    while most < enough and len(x) >= _BLOCK * stride:
        order = max(2, min(_ORDER, len(x) // (5 * stride)))
        # A guess hits only within half a step. From further back, beats guess each other too.
        reach = _HIT * step if stride == 1 else step
        errors, total = _unpredicted(x, stride, order), 0.0
        for at in range(2 * stride, len(x)):
            change = x[at] - x[at - stride]
            bend = change - (x[at - stride] - x[at - 2 * stride])
            surprise = min(abs(change), abs(bend), abs(errors[at])) / reach
            if surprise > 1 and math.isfinite(bend) and not repeated[at]:
                total += min(math.log2(surprise), _MOST_BITS_A_SAMPLE)
        most, stride = max(most, total / stride), 2 * stride
    return most


@compiled
def _levels(x: Floats, step: float) -> int:
    """The different values, up to as many as are asked for."""
    seen, count = np.zeros(_FEWEST_LEVELS), 0
    for value in x:
        new = math.isfinite(value) and count < _FEWEST_LEVELS
        for other in range(count):
            new = new and abs(value - seen[other]) > step / 2
        if new:
            seen[count], count = value, count + 1
    return count


@compiled
def _periodic(x: Floats, step: float) -> bool:
    """Whether the window repeats itself after some time, which need be no whole sample."""
    fewest = max(2 * _BLOCK, len(x) // 8)
    for lag in range(2, len(x) - fewest):
        along = size = 0.0
        moving = misses = 0
        # The first round finds the fraction of a sample, and the second holds every sample to it.
        for exact in range(2):
            fraction, moving, misses = along / size if size > 0 else 0.0, 0, 0
            for at in range(1, len(x) - lag - 1):
                gap, slope = x[at] - x[at + lag], x[at + lag + 1] - x[at + lag]
                if max(abs(gap), abs(slope)) > 2 * step:
                    if exact:
                        bend = abs(x[at + 1] - 2 * x[at] + x[at - 1])
                        missed = abs(gap - fraction * slope) > 1.5 * step + bend / 8
                    else:
                        missed = not min(slope, 0) - step < gap < max(slope, 0) + step
                        weight = 0.0 if missed or not slope else 1 / abs(slope)
                        along, size = along + weight * gap * slope, size + weight * slope**2
                    moving, misses = moving + 1, misses + missed
                    if misses > 4 + moving // 4:
                        break
            if moving < fewest or 10 * misses > moving:
                break
            if exact:
                return True
    return False


@compiled
def _sines(x: Floats, step: float) -> bool:
    """Whether one linear rule carries the window along, as it does a few sines and a trend."""
    if len(x) < 6 * _ORDER:
        return False
    stride, squares, count = len(x) // (3 * _ORDER), 0.0, 0
    for error in _unpredicted(x, stride, _ORDER):
        squares, count = squares + error**2, count + (error != 0)
    return 2 * count > len(x) and squares < count * step**2 / 4


@compiled
def _repeated(window: Floats, start: int, end: int, step: float) -> Mask:
    """The samples of the stretch whose course the window takes elsewhere too."""
    repeated = np.zeros(end - start, np.bool_)
    for block in range(start, end, _BLOCK):
        own = max(min(block, end - _BLOCK), start)
        for other in range(len(window) - _BLOCK + 1):
            offset, at = window[own] - window[other], 1
            while at < _BLOCK and abs(window[own + at] - window[other + at] - offset) < step / 2:
                at += 1
            if at == _BLOCK and other != own:
                for sample in range(own - start, own - start + _BLOCK):
                    repeated[sample] = True
                break
    return repeated


@compiled
def _unpredicted(x: Floats, stride: int, order: int) -> Floats:
    """The errors of the best linear prediction from samples `stride` apart. The first are 0."""
    first = order * stride
    # A constant, the earlier samples, and last the sample itself.
    terms = np.zeros((order + 2, len(x)))
    for at in range(first, len(x)):
        whole = True
        for lag in range(order + 1):
            whole = whole and math.isfinite(x[at - lag * stride])
        if whole:
            terms[0, at] = 1
            for lag in range(order + 1):
                terms[order + 1 - lag, at] = x[at - lag * stride]
    for done in range(order + 1):  # Gram and Schmidt.
        for later in range(done + 1, order + 2):
            along = size = 0.0
            for at in range(first, len(x)):
                along += terms[done, at] * terms[later, at]
                size += terms[done, at] ** 2
            share = along / size if size > 0 else 0.0
            for at in range(first, len(x)):
                terms[later, at] -= share * terms[done, at]
    return terms[order + 1, :]
