"""Reads the one table in an Excel workbook."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice, pairwise
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl
import pyarrow as pa
from openpyxl.utils import get_column_letter

from harness.errors import InputError
from harness.formats.cells import cell_text
from harness.formats.grid import read_grid
from harness.formats.layout import SAMPLE_ROWS, Row, find_header, reach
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


def beside_table(path: Path) -> list[str]:
    """The text that `read_workbook` leaves: down to the header, and each other sheet."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            table = _only_table(book, path)
            top = list(islice(_rows(table), SAMPLE_ROWS))
            others = (_rows(sheet) for sheet in book.worksheets if sheet is not table)
            parts = (top[: find_header(top) + 1], *others)
            return ["\n".join(cell for row in rows for cell in row if cell) for rows in parts]


def without_rows(path: Path, rows: Collection[int]) -> Any:
    """The workbook less those rows of its table. Formulas, which cannot follow, become values."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as quick:
            table = _only_table(quick, path)
            cells = list(_rows(table))
        book = openpyxl.load_workbook(path, data_only=True)
    top, sheet = find_header(cells[:SAMPLE_ROWS]), book[table.title]
    filled = [at for at in range(top + 1, len(cells)) if reach(cells[at])]
    gone, last = sorted(filled[row] + 1 for row in rows), sheet.max_row
    column = get_column_letter(sheet.max_column)
    for shift, (row, following) in enumerate(pairwise([*gone, last + 1]), 1):
        if following > row + 1:
            sheet.move_range(f"A{row + 1}:{column}{following - 1}", rows=-shift)
    sheet.delete_rows(last - len(gone) + 1, len(gone))
    return book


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
