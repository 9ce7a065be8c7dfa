"""Reads CSV and its relatives."""

import csv
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from audit.cells import DECIMAL_COMMA, GAPS, THOUSANDS
from harness.errors import InputError
from harness.formats.grid import read_grid
from harness.formats.layout import SAMPLE_LINES, Dialect
from harness.formats.limits import MAX_LINE_BYTES, open_text


def read_delimited(path: Path, *, compact: bool) -> tuple[pa.Table, frozenset[str]]:
    """The table, and the columns whose decimal commas were rewritten."""
    csv.field_size_limit(MAX_LINE_BYTES)
    with open_text(path) as stream:
        head = list(islice(stream, SAMPLE_LINES))
        if head and head[0].startswith("```"):
            raise InputError(path, "starts with a Markdown code fence. Remove the ``` lines.")
        dialect = Dialect(head)
        rows = dialect.rows(chain(head, stream))
        try:
            table = read_grid(path, rows, compact=compact)
        except csv.Error as error:
            raise InputError(
                path,
                f"a quote is not closed properly, at or above line {rows.line_num} ({error}). "
                'Write a quote inside a quoted cell as "".',
            ) from None
    return _with_decimal_points(table, expected=dialect.separator == ";")


def _with_decimal_points(table: pa.Table, *, expected: bool) -> tuple[pa.Table, frozenset[str]]:
    """Rewrite 12,5 as 12.5 in columns of numbers, where the file shows that this is meant.

    1,234 may be a thousand. Unless semicolons suggest decimal commas, 1,2 may be a list.
    """
    numeric = [at for at, column in enumerate(table.columns) if _holds_comma_numbers(column)]

    def proves(column: pa.ChunkedArray) -> bool:
        cells = column.filter(pc.match_substring(column, ","))
        if expected:
            return not pc.all(pc.match_substring_regex(cells, rf"^\s*{THOUSANDS}%?\s*$")).as_py()
        return bool(pc.any(pc.match_substring_regex(cells, r"^-?0,\d\d|,\d{5}")).as_py())

    proven = [at for at in numeric if proves(table.column(at))]
    chosen = numeric if proven and expected else proven
    for at in chosen:
        column = table.column(at)
        rewritten = pc.replace_substring(pc.replace_substring(column, ".", ""), ",", ".")
        table = table.set_column(at, table.column_names[at], rewritten)
    return table, frozenset(table.column_names[at] for at in chosen)


def _holds_comma_numbers(column: pa.ChunkedArray) -> bool:
    if column.type != pa.string() or not pc.any(pc.match_substring(column, ",")).as_py():
        return False
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(column))
    numbers = pc.match_substring_regex(cells, rf"^{DECIMAL_COMMA}\s?%?$")
    # Fingerprints and the ledger know a column that holds a lone point by its text as saved.
    gaps = pc.is_in(cells, pa.array(GAPS - {"."}))
    return bool(pc.all(pc.or_(numbers, gaps)).as_py())
