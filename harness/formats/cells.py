"""Cells as text, and a column of them as numbers."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.cells import DECIMAL_COMMA, digits, is_ambiguous, is_gap, is_percentage, quantity
from audit.cells import listed as listed
from audit.columns import cell_text as cell_text


class CellError(ValueError):
    """A cell cannot be read as what its column holds."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(problem)
        self.cell = cell


def parse_numbers(cells: Sequence[str], words: Mapping[str, float]) -> list[float]:
    """The values of one column's cells. NaN marks a missing one, and 83% is 0.83."""
    decimal_comma, in_percent = _comma_is_decimal(cells), any(map(is_percentage, cells))

    def parse(cell: str) -> float:
        if (word := cell.strip().lower()) in words or is_gap(cell):
            return words.get(word, math.nan)
        value = quantity(cell, decimal_comma=decimal_comma)
        if value is None or math.isinf(value):
            raise CellError(cell, "is not a number. Correct it or leave it empty.")
        if in_percent and abs(value) > 1 and not is_percentage(cell):
            raise CellError(cell, "lacks the % that others have. Write them all alike.")
        return float(value)

    return list(map(parse, cells))


def _comma_is_decimal(cells: Sequence[str]) -> bool:
    """Only other cells of the column can say what 1,234 means."""
    doubtful = [cell for cell in cells if "," in cell and is_ambiguous(cell)]
    plain = [digits(cell) for cell in cells if not is_ambiguous(cell)] if doubtful else []
    if any("," in text and re.fullmatch(DECIMAL_COMMA, text) for text in plain):
        return True
    if doubtful and not any("." in text or text.count(",") > 1 for text in plain):
        problem = "could hold a decimal comma or a thousands separator. Write it without the comma."
        raise CellError(doubtful[0], problem)
    return False


def distinct_text(cells: pd.Series) -> tuple[NDArray[np.int32], list[str]]:
    """Each cell's code, and the text of each code in order of appearance."""
    if cells.dtype == object:
        # Factorising the values themselves would merge 1, 1.0 and True.
        cells = pd.Series([cell_text(cell) for cell in cells], dtype=object)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = distinct.to_numpy() if distinct.dtype.kind == "f" else distinct
    return codes.astype(np.int32), [cell_text(value) for value in values]
