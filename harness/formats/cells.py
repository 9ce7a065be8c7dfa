"""Cells as text, and a column of them as numbers."""

import math
import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.cells import (
    DECIMAL_COMMA,
    decimal,
    digits,
    is_ambiguous,
    is_gap,
    is_percentage,
    quantity,
)
from audit.cells import cell_text as cell_text
from audit.cells import listed as listed

_DOTTED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+")
_SHOWS = {
    ".": re.compile(r"[-+]?(0?\.\d+|\d+\.(\d\d?|\d{4,})|\d+(,\d{3})+\.\d+|\d+(,\d{3}){2,})"),
    # 1,2 alone could be a list.
    ",": re.compile(r"[-+]?(0,\d\d+|\d+,(\d\d|\d{4,})|\d+(\.\d{3})+,\d+)"),
}


class CellError(ValueError):
    """A cell cannot be read as what its column holds."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(problem)
        self.cell = cell


def parse_numbers(
    cells: Sequence[str],
    words: Mapping[str, float],
    in_file: Callable[[], set[str]],
    *,
    dotted: bool,
) -> list[float]:
    """The values of one column's cells. NaN marks a missing one, and 83% is 0.83.

    `in_file` gives the decimal marks of the whole file, for a column that does not show its own.
    If `dotted`, or beside 987,50 in its own column, 1.234 is over a thousand.
    """
    dotted = dotted or _points_are_thousands(cells)
    decimal_comma, in_percent = _comma_is_decimal(cells, in_file), any(map(is_percentage, cells))

    def parse(cell: str) -> float:
        if (word := cell.strip().lower()) in words or is_gap(cell):
            return words.get(word, math.nan)
        grouped = dotted and _DOTTED_THOUSANDS.fullmatch(digits(cell))
        value = quantity(cell.replace(".", "") if grouped else cell, decimal_comma=decimal_comma)
        if value is None or math.isinf(value):
            raise CellError(cell, "is not a number. Correct it or leave it empty.")
        if in_percent and abs(value) > 1 and not is_percentage(cell):
            raise CellError(cell, "lacks the % that others have. Write them all alike.")
        return float(value)

    return list(map(parse, cells))


def decimal_marks(cells: Sequence[str]) -> set[str]:
    """What a column of numbers shows its decimal mark to be. 1,234 and 1.234 show nothing."""
    if any(decimal(cell) is None and not is_gap(cell) for cell in cells):
        return set()
    return {mark for mark, form in _SHOWS.items() for cell in cells if form.fullmatch(digits(cell))}


def _has_decimal_comma(cells: Sequence[str]) -> bool:
    """In a cell that can be read in no other way."""
    plain = (digits(cell) for cell in cells if not is_ambiguous(cell))
    return any("," in text and re.fullmatch(DECIMAL_COMMA, text) for text in plain)


def _points_are_thousands(cells: Sequence[str]) -> bool:
    if not _has_decimal_comma([cell for cell in cells if "," in cell]):
        return False
    doubtful = [cell for cell in cells if _DOTTED_THOUSANDS.fullmatch(digits(cell))]
    if doubtful and "." in decimal_marks(cells):
        problem = "could hold decimals or thousands, since the column has both decimal marks."
        raise CellError(doubtful[0], f"{problem} Write them all alike.")
    return True


def _comma_is_decimal(cells: Sequence[str], in_file: Callable[[], set[str]]) -> bool:
    """Only other cells can say what 1,234 means: those of its column, or else of its file."""
    doubtful = [cell for cell in cells if "," in cell and is_ambiguous(cell)]
    if not doubtful:
        return False
    if _has_decimal_comma(cells):
        return True
    plain = [digits(cell) for cell in cells if not is_ambiguous(cell)]
    if any("." in text or text.count(",") > 1 for text in plain):
        return False
    if len(marks := in_file()) == 1:
        return "," in marks
    # 987 beside 1,234 is a count that passes a thousand, unless 1500 goes without a comma.
    longest = max((len(text.lstrip("+-")) for text in plain if text[-1:].isdecimal()), default=0)
    passes = longest == 3 and any(digits(cell).lstrip("+-")[1] == "," for cell in doubtful)
    if not marks and (passes or any(re.search("[$£]", cell) for cell in doubtful)):
        return False
    problem = "could hold a decimal comma or a thousands separator. Write it without the comma."
    raise CellError(doubtful[0], problem)


def distinct_text(cells: pd.Series) -> tuple[NDArray[np.int32], list[str]]:
    """Each cell's code, and the text of each code in order of appearance."""
    if cells.dtype == object:
        # Factorising the values themselves would merge 1, 1.0 and True.
        cells = pd.Series([cell_text(cell) for cell in cells], dtype=object)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = distinct.to_numpy() if distinct.dtype.kind == "f" else distinct
    return codes.astype(np.int32), [cell_text(value) for value in values]
