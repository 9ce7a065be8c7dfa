"""Cells as text."""

import json
from datetime import datetime, time
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.cells import listed as listed


class CellError(ValueError):
    """A cell cannot be read as what its column holds."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(problem)
        self.cell = cell


def cell_text(cell: Any) -> str:
    """What a CSV file would hold. An absent value is ''."""
    if isinstance(cell, dict | list):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, str):
        # JSON can spell half of a surrogate pair, which no output could encode.
        return cell if cell.isascii() else cell.encode(errors="backslashreplace").decode()
    if pd.isna(cell):
        return ""
    if isinstance(cell, datetime):
        whole_day = cell.time() == time() and cell.tzinfo is None
        return cell.date().isoformat() if whole_day else str(cell)
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def distinct_text(cells: pd.Series) -> tuple[NDArray[np.int32], list[str]]:
    """Each cell's code, and the text of each code in order of appearance."""
    if cells.dtype == object:
        # Factorising the values themselves would merge 1, 1.0 and True.
        cells = pd.Series([cell_text(cell) for cell in cells], dtype=object)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = distinct.to_numpy() if distinct.dtype.kind == "f" else distinct
    return codes.astype(np.int32), [cell_text(value) for value in values]
