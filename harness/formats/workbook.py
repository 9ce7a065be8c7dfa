"""Reads the one table in an Excel workbook."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl
import pyarrow as pa

from harness.errors import InputError
from harness.formats.cells import cell_text
from harness.formats.grid import read_grid
from harness.formats.layout import SAMPLE_ROWS, Row, reach
from harness.formats.limits import MAX_DOCUMENT_BYTES, open_zip


def read_workbook(path: Path) -> pa.Table:
    with open_zip(path, MAX_DOCUMENT_BYTES), path.open("rb") as stream, warnings.catch_warnings():
        # openpyxl warns of every style and extension that it does not keep.
        warnings.simplefilter("ignore")
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            return read_grid(path, _rows(_only_table(book, path)))
        except InputError:
            raise
        except (IndexError, KeyError, ParseError, TypeError, ValueError) as error:
            raise InputError(path, f"is not a readable Excel workbook ({error}).") from None


def _only_table(book: Any, path: Path) -> Any:
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    tables = [
        sheet
        for sheet in sheets
        if sum(reach(row) > 1 for row in islice(_rows(sheet), SAMPLE_ROWS)) > 1
    ]
    if len(tables) > 1:
        names = ", ".join(repr(sheet.title) for sheet in tables)
        raise InputError(path, f"has tables on several sheets ({names}). Save the one alone.")
    return (tables or sheets)[0]


def _rows(sheet: Any) -> Iterator[Row]:
    # The dimensions that a sheet declares are often wrong, and would cut rows off.
    sheet.reset_dimensions()
    return ([_text(cell) for cell in row] for row in sheet.iter_rows())


def _text(cell: Any) -> str:
    """Excel has one kind of number: 1.0 is 1, and it stores the 007 that it shows as 7."""
    value = cell.value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return cell_text(value)
