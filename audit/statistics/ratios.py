"""Metrics that are a ratio of sums, or the mean of one such ratio a class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.arrays import Codes, Floats


def divide(above: Floats, below: Floats, otherwise: float = np.nan) -> Floats:
    shape = np.broadcast_shapes(np.shape(above), np.shape(below))
    quotient: Floats = np.divide(
        above, below, out=np.full(shape, otherwise, float), where=below > 0
    )
    return quotient


@dataclass(frozen=True, eq=False)
class Ratios:
    """Terms, each of which adds to one class's numerator and denominator from one group."""

    groups: Codes
    n_groups: int
    classes: Codes
    above: Floats
    below: Floats
    power: float = 1
    """Applied last: a half turns a mean square into RMSE."""

    @cached_property
    def totals(self) -> tuple[Floats, Floats]:
        return self._sums(self.classes)

    @property
    def value(self) -> float:
        return float(self._mean_ratio(*self.totals))

    @cached_property
    def sizes(self) -> Floats:
        """How much each group adds to the denominators."""
        return np.bincount(self.groups, self.below, self.n_groups).astype(float)

    @cached_property
    def support(self) -> float:
        """The independent groups behind the rarest class, discounted for unequal sizes."""
        _, classes, _, below = self._cells
        sizes = divide(self.totals[1] ** 2, np.bincount(classes, below**2).astype(float), np.inf)
        return float(sizes.min())

    def weighted(self, weights: Floats) -> Floats:
        groups, classes, *cells = self._cells
        if len(self.totals[0]) == 1:
            sums = [weights @ np.bincount(groups, cell, self.n_groups)[:, None] for cell in cells]
        else:
            from scipy.sparse import csr_array

            shape = (self.n_groups, len(self.totals[0]))
            sums = [weights @ csr_array((cell, (groups, classes)), shape) for cell in cells]
        return self._mean_ratio(*sums)

    def jackknife(self) -> Floats:
        """Leaving a group out changes only the classes that it touches."""
        groups, classes, above, below = self._cells
        ratios = divide(*self.totals, 0)
        left = self.totals[1][classes] - below
        change = divide(self.totals[0][classes] - above, left, 0) - ratios[classes]
        emptied = np.bincount(groups, (left == 0) & (below > 0), self.n_groups)
        total = ratios.sum() + np.bincount(groups, change, self.n_groups)
        return self._raised(divide(total, np.count_nonzero(self.totals[1]) - emptied.astype(float)))

    @cached_property
    def _cells(self) -> tuple[Codes, Codes, Floats, Floats]:
        width = len(self.totals[0])
        cells, members = np.unique(self.groups * width + self.classes, return_inverse=True)
        return cells // width, cells % width, *self._sums(members)

    def _sums(self, by: Codes) -> tuple[Floats, Floats]:
        return np.bincount(by, self.above).astype(float), np.bincount(by, self.below).astype(float)

    def _mean_ratio(self, above: Floats, below: Floats) -> Floats:
        return self._raised(divide(divide(above, below, 0).sum(-1), (below > 0).sum(-1)))

    def _raised(self, mean: Floats) -> Floats:
        return mean if self.power == 1 else np.maximum(mean, 0) ** self.power


def mean_of(values: Floats, groups: Codes, power: float = 1) -> Ratios:
    one_class, ones = np.zeros_like(groups), np.ones(len(values))
    return Ratios(groups, int(groups.max()) + 1, one_class, values, ones, power)
