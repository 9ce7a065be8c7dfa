"""Reads tables that have no header, as much research data and most lists of answers do."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from harness.errors import InputError
from harness.formats.layout import SAMPLE_LINES, Dialect, Row, reach
from harness.formats.limits import MAX_LINE_BYTES, check_names, check_shape, open_text
from harness.formats.table import Table

SPACES = " "
"""As a separator, any run of white space."""


@dataclass(frozen=True)
class Opening:
    """How a file of delimited text begins."""

    separator: str
    quoted: bool
    first: Row
    """Its header, or else its first row."""


def opening(path: Path, separator: str | None = None) -> Opening:
    """Only where every cell is a number are spaces taken for separators unasked."""
    with open_text(path) as stream:
        head = [line for line in islice(stream, SAMPLE_LINES) if line.strip()]
    if not head:
        raise InputError(path, "is empty.")
    dialect = Dialect(head)
    quoted = dialect.rows(iter(())).dialect.quoting != csv.QUOTE_NONE
    if separator is None:
        words = [line.split() for line in head[:20]]
        numeric = all(len(row) > 1 and all(map(is_number, row)) for row in words)
        separator = SPACES if numeric and "\t" not in head[0] else dialect.separator
    return Opening(separator, quoted, next(_rows(path, iter(head), separator, quoted), []))


def read_headless(path: Path, names: Sequence[str] = (), separator: str | None = None) -> Table:
    """Without `names`, the columns are numbered from 1."""
    start, rows = opening(path, separator), list[Row]()
    names = check_names(path, list(names)) or [str(n + 1) for n in range(len(start.first))]
    with open_text(path) as stream:
        for row in _rows(path, stream, start.separator, start.quoted):
            if not reach(row) <= len(names) <= len(row):
                problem = f"row {len(rows) + 1} has {len(row)} cells, and not {len(names)}."
                raise InputError(path, f"{problem} Check the columns and the separator.")
            rows.append(row[: len(names)])
            check_shape(path, len(rows), len(names))
    return Table(path, pd.DataFrame(rows, columns=list(names), dtype="str"))


def read_array(path: Path) -> pd.DataFrame:
    """An .npy file. One of pickled objects is refused."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception:  # The header is parsed as Python, and fails in as many ways.
        raise InputError(path, "is not a NumPy array of numbers or text.") from None
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufU" or not array.nbytes:
        raise InputError(path, "should hold numbers or text, with a row for each item.")
    check_shape(path, len(array), array.size // len(array))
    return pd.DataFrame(np.array(array))


def is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _rows(path: Path, lines: Iterator[str], separator: str, quoted: bool) -> Iterator[Row]:
    if separator == SPACES:
        yield from filter(None, map(str.split, lines))
        return
    csv.field_size_limit(MAX_LINE_BYTES)
    rows = csv.reader(
        lines, delimiter=separator, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    )
    try:
        yield from filter(None, rows)
    except csv.Error as error:
        raise InputError(path, f"cannot be split into cells ({error}).") from None
