"""Tables whose cells have types of their own: JSON, JSON Lines and Parquet."""

from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from harness.errors import InputError
from harness.formats.documents import read_json, read_json_lines
from harness.formats.grid import check_names
from harness.formats.limits import MAX_BYTES, check_shape, check_size, open_text

MAPPING_COLUMNS = ["id", "value"]
"""The headers given to a JSON object that holds one plain value for each id."""


def read_records(path: Path, *, lines: bool) -> pd.DataFrame:
    if _one_object_a_line(path, lines):
        rows = list(read_json_lines(path, whole=True))
    else:
        rows = _rows(read_json(path), path)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(path, f"record {number} is not an object. Give one for each row.")
    keys = list(dict.fromkeys(key for row in rows for key in row))
    check_shape(path, len(rows), len(keys))
    names = check_names(path, [key.strip() for key in keys])
    columns = ([row.get(key) for row in rows] for key in keys)
    return pd.DataFrame(
        {name: pd.Series(cells, dtype=object) for name, cells in zip(names, columns, strict=True)}
    )


def read_parquet(path: Path, *, compact: bool) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(path)
        check_shape(path, about.num_rows, about.num_columns)
        sizes = (about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_size(path, sum(sizes), MAX_BYTES)
        # Text is read as a dictionary, so that its full size is known before it is spelt out.
        text = [f.name for f in about.schema.to_arrow_schema() if _is_text(f.type)]
        table = pq.ParquetFile(path, read_dictionary=text).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(path, f"is not a readable Parquet file ({error}).") from None
    names = check_names(path, [name.strip() for name in table.column_names])
    check_size(path, sum(map(_spelt_out_bytes, table.columns)), MAX_BYTES)
    columns = {
        name: _series(column, compact)
        for name, column in zip(names, table.columns, strict=True)
        if not (name == "__index_level_0__" and pa.types.is_integer(column.type))
    }
    return pd.DataFrame(columns, copy=False)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _spelt_out_bytes(column: pa.ChunkedArray) -> int:
    import pyarrow.compute as pc

    if not (pa.types.is_dictionary(column.type) and _is_text(column.type.value_type)):
        return int(column.nbytes)
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in column.chunks)
    return sum(pc.sum(part).as_py() or 0 for part in lengths)


def _series(column: pa.ChunkedArray, compact: bool) -> pd.Series:
    if pa.types.is_nested(column.type):
        return pd.Series(column.to_pylist(), dtype=object)
    if pa.types.is_dictionary(column.type) and not compact:
        column = column.cast(column.type.value_type)
    return column.to_pandas(integer_object_nulls=True)


def _one_object_a_line(path: Path, named_so: bool) -> bool:
    """Tools write either layout under either extension, so the first two lines decide."""
    with open_text(path, whole=True) as stream:
        first = [line.strip() for line in islice((x for x in stream if not x.isspace()), 2)]
    if not first:
        raise InputError(path, "is empty.")
    if not (first[0].startswith("{") and first[0].endswith("}")):
        return named_so and not first[0].startswith("[")
    return named_so or len(first) > 1


def _rows(document: Any, path: Path) -> list[Any]:
    """The rows of a list, of an object that wraps one, or of an object of columns."""
    if isinstance(document, list):
        return document
    if isinstance(document, dict):
        values = list(document.values())
        tables = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
        if not any(isinstance(value, dict | list) for value in values):
            return [dict(zip(MAPPING_COLUMNS, pair, strict=True)) for pair in document.items()]
        if all(isinstance(v, list) and len(v) == len(values[0]) for v in values) and not tables:
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        if len(tables) == 1:
            return tables[0]
        if all(isinstance(value, dict) for value in values):
            keys = dict.fromkeys(key for value in values for key in value)
            check_shape(path, len(keys), len(values))
            named = not all(key.isdecimal() for key in keys)
            return [
                ({"index": key} if named else {}) | {c: document[c].get(key) for c in document}
                for key in keys
            ]
    raise InputError(path, "is JSON, but not a table. Give a list with an object for each row.")
