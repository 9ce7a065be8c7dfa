"""How near unrelated rows of measurements come to each other.

The columns of a curve, such as a spectrum, follow a few quantities, so agreeing in all of them is
little harder than agreeing in a few. The number of rows within a distance grows as a power of that
distance, which is the table's intrinsic dimension (Levina and Bickel, 2004).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.arrays import Floats
from audit.leakage.chance import SIMILAR, evenly

_ROWS = 100
_RANKS = 5


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The distinct training rows, scaled so that cells agree within 1."""

    cells: Floats

    def match_rate(self, row: Floats, partner: Floats) -> float:
        """The chance that an unrelated row lies as near to this one as its partner does."""
        own = float(_distances(row, partner[None])[0])
        others = _distances(row, self._sample)
        # The rows that agree may be versions of one record, so the scale is the nearest other.
        beyond = others[others > max(own, 1)]
        if not len(beyond):
            return 0
        within = max(len(others) - len(beyond), 1) / len(others)
        return float(within * (own / beyond.min()) ** self._dimension)

    @cached_property
    def _dimension(self) -> float:
        """The step in log distance from a row's kth neighbour to the next is exponential, with a
        rate of k times the dimension.

        Copies make one such step long, which the median over rows and ranks passes over.
        """
        nearest = np.array(
            [np.sort(_distances(row, self._sample)) for row in evenly(self._sample, _ROWS)]
        )[:, 1 : _RANKS + 2]
        steps = np.diff(np.log(np.maximum(nearest, np.finfo(float).tiny)), axis=1)
        scaled = np.median(steps, axis=0) * np.arange(1, steps.shape[1] + 1)
        typical = float(np.median(scaled)) if len(scaled) else 0
        return math.log(2) / typical if typical else math.inf

    @cached_property
    def _sample(self) -> Floats:
        return evenly(self.cells)


def _distances(row: Floats, others: Floats) -> Floats:
    """The tolerance within which each would be similar to the row, so edited cells add nothing."""
    last = int(SIMILAR * len(row)) - 1
    return np.partition(np.abs(others - row), last, axis=1)[:, last]
