"""Tables whose cells have types of their own: JSON, JSON Lines, Parquet and Arrow."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from harness.errors import InputError
from harness.formats.documents import read_json_columns
from harness.formats.limits import MAX_BYTES, check_names, check_shape, check_size


def read_records(path: Path, *, lines: bool) -> pd.DataFrame:
    columns = read_json_columns(path, lines=lines).items()
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns})


def read_columnar(path: Path, kind: str, *, compact: bool) -> pd.DataFrame:
    try:
        table = _parquet(path) if kind == "parquet" else _arrow(path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(path, f"is not a readable {kind.title()} file ({error}).") from None
    names = check_names(path, [name.strip() for name in table.column_names])
    check_size(path, sum(map(_spelt_out_bytes, table.columns)), MAX_BYTES)
    columns = {
        name: _series(column, compact)
        for name, column in zip(names, table.columns, strict=True)
        if not (name == "__index_level_0__" and pa.types.is_integer(column.type))
    }
    return pd.DataFrame(columns, copy=False)


def open_arrow(file: BinaryIO) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """Arrow's file and stream layouts go by the same extension."""
    is_file = file.read(6) == b"ARROW1"
    file.seek(0)
    source = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(file)
    stored = map(source.get_batch, range(source.num_record_batches)) if is_file else source
    return source.schema, (rows.validate(full=True) or rows for rows in stored)


def _arrow(path: Path) -> pa.Table:
    batches, rows, size = [], 0, 0
    with path.open("rb") as file:
        schema, stored = open_arrow(file)
        for batch in stored:
            check_shape(path, rows := rows + len(batch), len(schema))
            check_size(path, size := size + batch.nbytes, MAX_BYTES)
            batches.append(batch)
    return pa.Table.from_batches(batches, schema)


def _parquet(path: Path) -> pa.Table:
    import pyarrow.parquet as pq

    about = pq.read_metadata(path)
    check_shape(path, about.num_rows, about.num_columns)
    sizes = (about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    check_size(path, sum(sizes), MAX_BYTES)
    # Text is read as a dictionary, so that its full size is known before it is spelt out.
    text = [field.name for field in about.schema.to_arrow_schema() if _is_text(field.type)]
    return pq.ParquetFile(path, read_dictionary=text).read()


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _spelt_out_bytes(column: pa.ChunkedArray) -> int:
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
