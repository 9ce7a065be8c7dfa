"""A column of inputs, with equal values made equal however they were saved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.arrays import Codes, Floats
from audit.cells import canonical, cell_text, is_gap, numbers

_STRAY = 0.05
_FEW_LEVELS = 10


@dataclass(frozen=True, eq=False)
class Column:
    codes: Codes
    """Equal for equal cells, and -1 for an empty one."""
    names: tuple[str, ...]
    """The text behind each code."""
    values: Floats | None
    """The cells as numbers, where that is what the column holds."""


def read_column(cells: Sequence[object]) -> Column:
    written = [cell_text(cell, sort_keys=True).strip() for cell in cells]
    codes, spellings = pd.factorize(np.array(written, dtype=object))
    values = _measurements(spellings, np.bincount(codes))
    # Long ids differ in digits that a float does not hold.
    if values is not None and np.nanmax(np.abs(values)) < 2**53:
        merged, distinct = pd.factorize(values)
        return Column(merged[codes], tuple(map(str, distinct)), values[codes])
    texts = np.array([canonical(text) or None for text in spellings], dtype=object)
    merged, distinct = pd.factorize(texts)
    return Column(merged[codes], tuple(distinct), None)


def _measurements(spellings: Sequence[str], counts: Codes) -> Floats | None:
    """Each spelling's value, unless the column is text. A stray `error` among numbers is a gap."""
    # Trying a few first spares parsing a whole column of prose.
    if np.isnan(numbers(spellings[:50])).all():
        return None
    values = numbers(spellings)
    parsed = ~np.isnan(values)
    stray = ~parsed & np.array([not is_gap(text) for text in spellings])
    allowed = _STRAY * counts[parsed].sum() if parsed.sum() > _FEW_LEVELS else 0
    return values if counts[stray].sum() <= allowed else None
