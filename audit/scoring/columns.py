"""A column of inputs, with equal values made equal however they were saved."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.scoring.answers import Codes, Floats, numbers

# These mark a gap only among numbers. Among words, `NA` or `None` may be a real value.
_GAPS = frozenset({"", "?", "-", ".", "na", "n/a", "#n/a", "nan", "none", "null"})


@dataclass(frozen=True, eq=False)
class Column:
    codes: Codes
    """Equal for equal cells, and -1 for an empty one."""
    names: tuple[str, ...]
    """The text behind each code."""
    values: Floats | None
    """The cells as numbers, if they all are."""


def read_column(cells: Sequence[object]) -> Column:
    codes, spellings = pd.factorize(np.array([_text(cell) for cell in cells], dtype=object))
    filled = np.array([text.casefold() not in _GAPS for text in spellings], dtype=bool)
    # Trying a few first spares parsing a whole column of prose.
    numeric = filled.any() and all(
        not np.isnan(numbers(spellings[filled][:count])).any() for count in (5, None)
    )
    values = np.where(filled, numbers(spellings), np.nan) if numeric else None
    # Long ids differ in digits that a float does not hold.
    if values is not None and np.nanmax(np.abs(values)) < 2**53:
        merged, distinct = pd.factorize(values)
        return Column(merged[codes], tuple(map(str, distinct)), values[codes])
    merged, distinct = pd.factorize(np.where(spellings == "", None, spellings))
    return Column(merged[codes], tuple(distinct), None)


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, list | dict):
        return json.dumps(cell, sort_keys=True, ensure_ascii=False, default=str)
    absent = cell is None or cell is pd.NA or (isinstance(cell, float) and math.isnan(cell))
    return "" if absent else str(cell)
