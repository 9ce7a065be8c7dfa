"""How small a difference a test set can show."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from audit.arrays import Floats

_Z = float(special.ndtri(0.975) + special.ndtri(0.8))


def min_detectable_difference(of_differences: Floats, leaders: Sequence[int]) -> float | None:
    """The gap that a two-sided 5% test finds 80% of the time, between a typical pair of leaders.

    None where no two of them differ on any item.
    """
    variances = of_differences[np.ix_(leaders, leaders)]
    return _Z * math.sqrt(variances[variances > 0].mean()) if variances.any() else None


def items_needed(n_items: int, detectable: float, wanted: float) -> int:
    """The size at which the detectable difference falls to the wanted one."""
    return math.ceil(n_items * (detectable / wanted) ** 2)


def saturation_index(first: float, fifth: float, n_items: int) -> float:
    """The index of evaleval/benchmark-saturation, which takes √n as the effective size."""
    if first == fifth:
        return 1.0
    variance = (first * (1 - first) + fifth * (1 - fifth)) / math.sqrt(n_items)
    return math.exp(-((first - fifth) ** 2) / variance) if variance else 0.0


def fragility(leader: Floats, rivals: Floats) -> int:
    """The fewest results that must flip for a rival to draw level. Item scores run from 0 to 1."""
    counts = []
    for rival in rivals:
        swings = np.sort(np.append(leader, 1 - rival))[::-1]
        closed = np.append(0, swings.cumsum())
        counts.append(int(np.searchsorted(closed, leader.sum() - rival.sum() - 1e-9)))
    return min(counts)
