"""Metrics of a confusion matrix that are no mean: F1, predictive values, MCC and kappa."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from typing import Any

import numpy as np

from audit.arrays import Codes, Floats
from audit.statistics.ratios import divide, mean_of


@dataclass(frozen=True, eq=False)
class _Confusion:
    """Each item's true and predicted class, and its group."""

    truth: Floats
    answer: Floats
    groups: Codes

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    def _by_group(self, values: Any) -> Floats:
        return np.bincount(self.groups, values, self.n_groups).astype(float)

    def _support(self, members: Any) -> float:
        """The independent groups behind these items, discounted for unequal sizes."""
        sizes = self._by_group(members)
        return float(divide(sizes.sum() ** 2, sizes @ sizes, 1))


class F1(_Confusion):
    """Of class 1: twice its hits, over the times that it is true plus those that it is named."""

    @cached_property
    def _terms(self) -> tuple[Floats, Floats]:
        return self._by_group(2 * self.truth * self.answer), self._by_group(
            self.truth + self.answer
        )

    @property
    def value(self) -> float:
        return float(self.weighted(np.ones(self.n_groups))) if self.truth.any() else np.nan

    @property
    def support(self) -> float:
        return self._support(self.truth)

    def weighted(self, weights: Floats) -> Floats:
        above, below = self._terms
        return divide(weights @ above, weights @ below)

    def jackknife(self) -> Floats:
        above, below = self._terms
        return divide(above.sum() - above, below.sum() - below)


class Precision(F1):
    """Of class 1: its hits, over the times that it is named. Never naming it scores 0."""

    @cached_property
    def _terms(self) -> tuple[Floats, Floats]:
        return self._by_group(self.truth * self.answer), self._by_group(self.answer)

    @property
    def support(self) -> float:
        return self._support(self.answer)

    def weighted(self, weights: Floats) -> Floats:
        return np.nan_to_num(super().weighted(weights))

    def jackknife(self) -> Floats:
        return np.nan_to_num(super().jackknife())


class Matthews(_Confusion):
    """For any number of classes. A constant answer scores 0, and one true class leaves no value."""

    @cached_property
    def _counts(self) -> tuple[Floats, Floats, Any, Any]:
        """Each group's items and hits, and its count of each true and each predicted class."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self.groups))
        shape = (self.n_groups, int(max(self.truth.max(), self.answer.max())) + 1)
        true, named = (
            csr_array((ones, (self.groups, side.astype(np.intp))), shape)
            for side in (self.truth, self.answer)
        )
        return self._by_group(ones), self._by_group(self.truth == self.answer), true, named

    @property
    def value(self) -> float:
        return float(self.weighted(np.ones((1, self.n_groups)))[0])

    @cached_property
    def support(self) -> float:
        classes = np.unique(self.truth, return_inverse=True)[1]
        return replace(mean_of(self.truth, self.groups), classes=classes).support

    def weighted(self, weights: Floats) -> Floats:
        items, hits, true, named = (weights @ count for count in self._counts)
        pairs = (true, named), (true, true), (named, named)
        return self._from_sums(items, hits, *((a * b).sum(-1) for a, b in pairs))

    def jackknife(self) -> Floats:
        items, hits, true, named = self._counts

        def without_each(a: Any, b: Any) -> Any:
            all_a, all_b = a.sum(0), b.sum(0)
            return all_a @ all_b - a @ all_b - b @ all_a + (a * b).sum(1)

        pairs = (true, named), (true, true), (named, named)
        sums = starmap(without_each, pairs)
        return self._from_sums(items.sum() - items, hits.sum() - hits, *sums)

    def _from_sums(self, *sums: Floats) -> Floats:
        return correlation(*sums)


class Kappa(Matthews):
    """Cohen's. A constant answer scores 0, and one true class leaves no value."""

    def _from_sums(self, *sums: Floats) -> Floats:
        items, hits, both, true, _ = sums
        value = divide(hits * items - both, items**2 - both)
        return np.where(items**2 - true > 1e-12 * items**2, value, np.nan)


class QuadraticKappa(Matthews):
    """A disagreement costs the square of the distance between two grades."""

    @cached_property
    def _moments(self) -> Floats:
        true, named = self.truth - self.truth.mean(), self.answer - self.truth.mean()
        terms = np.ones(len(true)), true, named, true**2, named**2, true * named
        return np.column_stack([self._by_group(term) for term in terms])

    def weighted(self, weights: Floats) -> Floats:
        return self._from_sums(*(weights @ self._moments).T)

    def jackknife(self) -> Floats:
        return self._from_sums(*(self._moments.sum(axis=0) - self._moments).T)

    def _from_sums(self, *sums: Floats) -> Floats:
        items, true, named, true_squares, named_squares, products = sums
        expected = items * (true_squares + named_squares) - 2 * true * named
        value = divide(2 * (items * products - true * named), expected).clip(-1, 1)
        varied = items * true_squares - true**2 > 1e-9 * items * true_squares
        # A constant answer leaves only rounding error.
        return np.where(varied, np.where(np.abs(value) < 1e-12, 0, value), np.nan)


def correlation(items: Any, hits: Any, both: Floats, true: Floats, named: Floats) -> Floats:
    """The last three are sums, over classes, of products of their counts."""
    # Weights that are not whole leave rounding error where a spread is nothing.
    spreads = [np.where(s > 1e-12 * items**2, s, 0) for s in (items**2 - true, items**2 - named)]
    value = divide(hits * items - both, np.sqrt(spreads[0] * spreads[1]), 0).clip(-1, 1)
    return np.where(spreads[0] > 0, value, np.nan)
