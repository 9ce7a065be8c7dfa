"""Reads CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from harness.errors import InputError
from harness.formats.grid import SAMPLE_ROWS, Row, find_header, reach, read_grid
from harness.formats.limits import MAX_LINE_BYTES, open_text
from harness.formats.numbers import COMMA_NUMBER, MISSING, THOUSANDS

_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 2000


def read_delimited(path: Path, *, compact: bool) -> pa.Table:
    csv.field_size_limit(MAX_LINE_BYTES)
    with open_text(path) as stream:
        head = list(islice(stream, _SAMPLE_LINES))
        if head and head[0].startswith("```"):
            raise InputError(path, "starts with a Markdown code fence. Remove the ``` lines.")
        if declared := re.fullmatch(r"sep=([\t;,|])\s*", head[0] if head else ""):
            separator, head[0] = declared[1], "\n"
        else:
            separator = max(_SEPARATORS, key=lambda candidate: _fit(head, candidate))
            separator = separator if _fit(head, separator) > (0, 0) else ","
        rows = _rows(path, chain(head, stream), separator, head)
        table = read_grid(path, rows, compact=compact)
    return _with_decimal_points(table, expected=separator == ";")


def _sample(head: list[str], separator: str, *, padded: bool = True) -> list[Row]:
    rows = csv.reader(head, delimiter=separator, skipinitialspace=padded)
    try:
        return list(islice(rows, SAMPLE_ROWS))
    except csv.Error:
        return []


def _fit(head: list[str], separator: str) -> tuple[int, int]:
    """How many rows this separator splits alike, and into how many cells."""
    widths = [len(row) for row in _sample(head, separator) if reach(row)]
    if not widths:
        return 0, 0
    width = Counter(reversed(widths[len(widths) // 2 :])).most_common(1)[0][0]
    return (widths.count(width), width) if width > 1 else (0, 0)


def _rows(path: Path, lines: Iterable[str], separator: str, head: list[str]) -> Iterator[Row]:
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=_is_padded(head, separator),
        quoting=csv.QUOTE_MINIMAL if _is_quoted(head, separator) else csv.QUOTE_NONE,
        strict=True,
    )
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(
            path,
            f"a quote is not closed properly, at or above line {reader.line_num} ({error}). "
            'Write a quote inside a quoted cell as "".',
        ) from None


def _is_padded(head: list[str], separator: str) -> bool:
    """A space after each separator is layout if the header has it too, and else the cell's own."""
    sample = _sample(head, separator, padded=False)
    if not any(map(reach, sample)):
        return False
    header = sample[find_header(sample)]
    return len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)


def _is_quoted(head: list[str], separator: str) -> bool:
    """Many tab-separated data sets use no quoting, and their text starts with a quotation."""
    opens_a_quotation = re.compile(r'(^|\t)"([^"\t]|"")+"[^"\t\r\n]')
    return separator != "\t" or not any(map(opens_a_quotation.search, head))


def _with_decimal_points(table: pa.Table, *, expected: bool) -> pa.Table:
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
    for at in numeric if proven and expected else proven:
        column = table.column(at)
        rewritten = pc.replace_substring(pc.replace_substring(column, ".", ""), ",", ".")
        table = table.set_column(at, table.column_names[at], rewritten)
    return table


def _holds_comma_numbers(column: pa.ChunkedArray) -> bool:
    if column.type != pa.string() or not pc.any(pc.match_substring(column, ",")).as_py():
        return False
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(column))
    numbers = pc.match_substring_regex(cells, rf"^{COMMA_NUMBER}\s?%?$")
    return bool(pc.all(pc.or_(numbers, pc.is_in(cells, pa.array(sorted(MISSING))))).as_py())
