"""Makes a table of rows of text, as a CSV file or a worksheet holds them."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.errors import InputError
from harness.formats.layout import SAMPLE_ROWS, Row, find_header, reach
from harness.formats.limits import check_names, check_shape

_BATCH_CELLS = 500_000
_INDEX_HEADER = re.compile(r"|Unnamed: 0(\.\d+)?")


def read_grid(path: Path, rows: Iterator[Row], *, compact: bool = False) -> pa.Table:
    """The table under the header, without blank rows, empty margins or a pandas index."""
    sample = list(islice(rows, SAMPLE_ROWS))
    if not any(map(reach, sample)):
        raise InputError(path, "is empty." if next(rows, None) is None else "starts with no table.")
    top = find_header(sample)
    header = [cell.strip() for cell in sample[top]]
    width = len(header)
    check_shape(path, 1, width)
    body = enumerate(chain(sample[top + 1 :], rows), top + 2)
    parts: list[list[pa.Array]] = [[] for _ in header]
    seen = 0
    while batch := _cells(path, islice(body, max(250, _BATCH_CELLS // width)), width):
        seen += len(batch) // width
        check_shape(path, seen, width)
        columns = _columns(pa.array(batch, pa.string()), width)
        for column, cells in zip(parts, columns, strict=True):
            column.append(_packed(cells, column) if compact else cells)
    columns = [pa.chunked_array(part, None if part else pa.string()) for part in parts]
    kept = _without_margins(header, columns)
    names = check_names(path, [header[at] or f"Unnamed: {at}" for at in kept])
    return pa.table([columns[at] for at in kept], names=names)


def _cells(path: Path, rows: Iterator[tuple[int, Row]], width: int) -> list[str]:
    """The rows end to end. Keeping each as a list would have the garbage collector set the pace."""
    cells: list[str] = []
    for number, row in rows:
        if len(row) == width:
            cells += row
        elif reach(row) <= width:
            cells += row[:width] + [""] * (width - len(row))
        else:
            raise InputError(
                path,
                f"row {number} has {reach(row)} cells under {width} headers. "
                "Put quotes round any cell that holds the separator, or add the header.",
            )
    return cells


def _columns(cells: pa.Array, width: int) -> list[pa.Array]:
    """The cells of each column, less the blank rows."""
    lengths = pc.binary_length(pc.utf8_trim_whitespace(cells)).to_numpy()
    starts = np.flatnonzero(lengths.reshape(-1, width).any(axis=1)) * width
    return [cells.take(starts + column) for column in range(width)]


def _packed(cells: pa.Array, earlier: list[pa.Array]) -> pa.Array:
    """Store a long column's repeated cells once, if its first batch shows that they repeat."""
    if earlier:
        return cells.dictionary_encode() if pa.types.is_dictionary(earlier[0].type) else cells
    repeats = len(cells) > 20_000 and len(cells.unique()) < len(cells) / 2
    return cells.dictionary_encode() if repeats else cells


def _without_margins(header: list[str], columns: list[pa.ChunkedArray]) -> list[int]:
    def only(at: int, pattern: str) -> bool:
        cells = columns[at].cast(pa.string())
        return bool(pc.all(pc.match_substring_regex(cells, pattern), min_count=0).as_py())

    kept = [at for at, name in enumerate(header) if name or not only(at, r"^\s*$")]
    while len(kept) > 1 and _INDEX_HEADER.fullmatch(header[kept[0]]):
        if not only(kept[0], r"^(0|[1-9]\d*)$"):
            break
        del kept[0]
    return kept
