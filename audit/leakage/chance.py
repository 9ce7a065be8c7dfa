"""How easily two unrelated cases could agree, so that a coincidence is not called a leak."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.arrays import Floats, Mask

SIMILAR = 0.8
"""Rows that agree in this share of their cells may be versions of one record."""
FALSE_DISCOVERY = 0.01
_SAMPLE = 2000
_GIVEN = 40
_RARE = 0.1
_RARE_CELLS = 4


@dataclass(frozen=True, eq=False)
class Background:
    """The rows of both splits, scaled so that cells agree when they differ by 1 or less."""

    cells: Floats

    @cached_property
    def counts(self) -> Floats:
        """For each cell, how many cells of its column agree with it."""
        counts = np.empty(self.cells.shape)
        for place, column in enumerate(self.cells.T):
            ordered = np.sort(column)
            reach = np.searchsorted(ordered, column + 1, "right")
            counts[:, place] = reach - np.searchsorted(ordered, column - 1)
        return counts

    def match_rate(self, row: int, partner: int, shares: Floats) -> float:
        """The chance that an unrelated row agrees with this one wherever its partner does.

        Multiplying the columns' shares would understate it where columns depend on each other. So
        the commonest k cells are counted together in the data, each of the rest is given the share
        that a rarer cell implies, and the k that makes a match likeliest is taken.
        """
        alike = np.abs(self._sample - self.cells[row]) <= 1
        agreeing = np.abs(self.cells[partner] - self.cells[row]) <= 1
        # Other versions of the same record are no sign that it is ordinary.
        rare = alike[:, shares < _RARE]
        related = rare.sum(axis=1) >= max(_RARE_CELLS, SIMILAR * rare.shape[1])
        for copied in (row, partner):
            related |= (self._sample == self.cells[copied]).all(axis=1)
        unrelated = alike[~related]
        order = np.flatnonzero(agreeing)[np.argsort(-shares[agreeing], kind="stable")]
        together = np.logical_and.accumulate(unrelated[:, order], axis=1).sum(axis=0)
        implied = _implied(unrelated[:, order[::-1]])
        rest = np.cumprod(np.maximum(shares[order[::-1]], implied))[::-1]
        return float((np.append(1, together / len(alike)) * np.append(rest, 1)).max())

    @cached_property
    def _sample(self) -> Floats:
        return evenly(self.cells)


def evenly(rows: Floats, most: int = _SAMPLE) -> Floats:
    return rows.take(np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int), axis=0)


def _implied(alike: Mask) -> Floats:
    """For each column, a lower limit on its share among the rows that agree in an earlier one."""
    agrees = alike.astype(np.float32)
    both = agrees[:, :_GIVEN].T @ agrees
    given = both.diagonal()[:, None]
    share = both / np.maximum(given, 1)
    limit = share - 1.5 * np.sqrt(share * (1 - share) / np.maximum(given, 1))
    implied: Floats = np.triu(limit * (given >= _RARE_CELLS), 1).max(axis=0).astype(float)
    return implied


def beyond_chance(chances: Mapping[int, float], tested: int) -> set[int]:
    """The rows that Benjamini and Hochberg's procedure picks out of all those tested."""
    rows = sorted(chances, key=chances.__getitem__)
    passing = [
        rank for rank, row in enumerate(rows, 1) if chances[row] <= FALSE_DISCOVERY * rank / tested
    ]
    return set(rows[: max(passing, default=0)])
