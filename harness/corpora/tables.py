"""Reads Parquet, Arrow and CSV a few rows at a time."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from audit.contamination.batch import Batch
from audit.contamination.machine import PADDING
from harness.corpora.account import BATCH, TOO_LARGE, Account, Document, UnreadableError
from harness.corpora.fields import EVERY, MissingFieldError, field_names, record_text, steps
from harness.corpora.pieces import MAX_RECORD, Piece
from harness.corpora.streams import breaking_off, open_stream

_ROWS = 256


def read_columns(piece: Piece, fields: Sequence[str], account: Account) -> Iterator[Batch]:
    for rows in _row_batches(piece, fields, account):
        if rows is None:
            raise MissingFieldError(account.present)
        plain = len(fields) == 1 and rows.schema.names == [fields[0]]
        batch = _from_buffers(rows.column(0), account) if plain else None
        if batch is not None:
            account.fields.update(fields)
            yield batch
            continue
        yield from account.batches(_each_row(rows.to_pylist(), fields, account))


def _row_batches(piece: Piece, fields: Sequence[str], account: Account) -> Iterator[Any]:
    """Only the columns that hold the text, or None if there are none."""
    import pyarrow as pa
    from pyarrow import parquet

    with breaking_off(), piece.shard.open() as file:
        if piece.shard.format == "parquet":
            source = parquet.ParquetFile(file, buffer_size=BATCH, pre_buffer=False)
            account.present = source.schema_arrow.names
        else:
            is_file = file.read(6) == b"ARROW1"
            file.seek(0)
            source = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(file)
            account.present = source.schema.names
        wanted = {name for field in fields for name in (field, steps(field)[0])}
        columns = [name for name in account.present if name in wanted or EVERY in fields]
        if not columns:
            yield None
        elif piece.shard.format == "parquet":
            yield from source.iter_batches(_ROWS, piece.row_groups, columns, use_threads=False)
        else:
            stored = map(source.get_batch, range(source.num_record_batches)) if is_file else source
            for rows in stored:
                rows.validate(full=True)
                for start in range(0, len(rows), _ROWS):
                    yield rows.select(columns).slice(start, _ROWS)


def _from_buffers(column: Any, account: Account) -> Batch | None:
    """Arrow keeps strings as the scan wants them. None for any other column."""
    if str(column.type) not in ("string", "large_string") or column.null_count or not len(column):
        return None
    _, offsets, content = column.buffers()
    width = np.int32 if str(column.type) == "string" else np.int64
    edges = np.frombuffer(offsets, width, column.offset + len(column) + 1)[column.offset :]
    if edges[-1] - edges[0] > MAX_RECORD:
        return None
    text = np.frombuffer(content or b"", np.uint8)[edges[0] : edges[-1]]
    records = range(account.records, account.records + len(column))
    account.records += len(column)
    account.documents += len(column)
    account.size += len(text)
    return Batch(np.pad(text, (0, PADDING)), (edges - edges[0]).astype(np.int64), records)


def _each_row(rows: list[Any], fields: Sequence[str], account: Account) -> Iterator[Document]:
    for row in rows:
        text = record_text(row, fields, account.fields) or ""
        if not account.records:
            account.present = list(dict.fromkeys([*account.present, *field_names(row)]))
        if len(text) > MAX_RECORD:
            account.lose(TOO_LARGE)
        else:
            yield account.document(text)


def read_csv(piece: Piece, fields: Sequence[str], account: Account) -> Iterator[Batch]:
    with open_stream(piece) as stream:
        text = io.TextIOWrapper(stream, "utf-8", "replace", newline="")
        yield from account.batches(_csv_rows(text, fields, account))


def _csv_rows(text: io.TextIOBase, fields: Sequence[str], account: Account) -> Iterator[Document]:
    raw: list[str] = []
    size = 0

    def lines() -> Iterator[str]:
        nonlocal size
        while line := text.readline(MAX_RECORD + 1):
            size = len(line) + (size if raw else 0)
            if size > MAX_RECORD:
                raise UnreadableError(TOO_LARGE)
            raw.append(line)
            yield line

    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    header = next((line for line in lines() if line.strip()), None)
    if header is None:
        return
    delimiter = max(",\t;", key=header.count)
    account.present = [name.strip() for name in next(csv.reader([header], delimiter=delimiter))]
    names = [name.casefold() for name in account.present]
    columns = {
        field: names.index(field.casefold()) for field in fields if field.casefold() in names
    }
    if EVERY in fields:
        columns[EVERY] = 0
    if not columns:
        raise MissingFieldError(account.present)
    account.fields.update(columns)
    read = range(len(names)) if EVERY in fields else list(columns.values())
    rows = csv.reader(lines(), delimiter=delimiter, strict=True)
    while True:
        raw.clear()
        try:
            cells = next(rows, None)
        except csv.Error as error:
            if "end of data" in str(error):
                yield account.records, "".join(raw).encode()
                raise UnreadableError("The file is truncated, or a quote is not closed.") from None
            yield account.salvage("".join(raw).encode(), "The row's quotes do not pair up.")
            continue
        if cells is None:
            return
        if not any(cells):
            continue
        if len(cells) < len(names) and not raw[-1].endswith(("\n", "\r")):
            yield account.records, "".join(raw).encode()
            raise UnreadableError("The file is truncated: its last row breaks off.")
        if len(cells) < len(names) or any(cells[len(names) :]):
            cause = f"The row has {len(cells)} cells, and the header {len(names)}."
            yield account.salvage("".join(raw).encode(), cause)
        else:
            yield account.document("\n".join(cells[column] for column in read))
