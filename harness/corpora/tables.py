"""Reads Parquet, Arrow and CSV a few rows at a time, and a workbook whole."""

import csv
import io
import shutil
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np

from audit.contamination.batch import PADDING, Batch
from harness.corpora.account import BATCH, TOO_LARGE, Account, Document, UnreadableError
from harness.corpora.fields import EVERY, MissingFieldError, field_names, record_text, steps
from harness.corpora.pieces import MAX_RECORD, Piece
from harness.corpora.streams import breaking_off
from harness.formats.layout import SAMPLE_LINES, Dialect, header_key

_ROWS = 256


def read_columns(piece: Piece, fields: Sequence[str], account: Account) -> Iterator[Batch]:
    for rows in _row_batches(piece, fields, account):
        plain = len(fields) == 1 and rows.schema.names == [fields[0]]
        batch = _from_buffers(rows.column(0), account) if plain else None
        if batch is not None:
            yield account.counted(batch, fields[0])
        else:
            yield from account.batches(_each_row(rows.to_pylist(), fields, account))


def _row_batches(piece: Piece, fields: Sequence[str], account: Account) -> Iterator[Any]:
    """Only the columns that hold the text."""
    from pyarrow import parquet

    with breaking_off(), piece.shard.open() as file:
        if piece.shard.format == "parquet":
            source = parquet.ParquetFile(file, buffer_size=BATCH, pre_buffer=False)
            account.present = source.schema_arrow.names
        else:
            from harness.formats.records import open_arrow

            schema, stored = open_arrow(file)
            account.present = schema.names
        wanted = {header_key(name) for field in fields for name in (field, steps(field)[0])}
        columns = [
            name for name in account.present if header_key(name) in wanted or EVERY in fields
        ]
        if not columns:
            raise MissingFieldError(account.present)
        if piece.shard.format == "parquet":
            yield from source.iter_batches(_ROWS, piece.row_groups, columns, use_threads=False)
        else:
            for rows in stored:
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


def sheet_rows(
    stream: io.BufferedReader, fields: Sequence[str], account: Account
) -> Iterator[Document]:
    from harness.formats.workbook import read_workbook

    with breaking_off(), NamedTemporaryFile(suffix=".xlsx") as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        table = read_workbook(Path(copy.name))
    for row in table.select(_columns(table.column_names, fields, account)).to_pylist():
        yield account.document("\n".join(row.values()))


def _columns(header: Sequence[str], fields: Sequence[str], account: Account) -> list[int]:
    account.present = [name.strip() for name in header]
    names = list(map(header_key, header))
    held = {field: names.index(key) for field in fields if (key := header_key(field)) in names}
    if not held and EVERY not in fields:
        raise MissingFieldError(account.present)
    account.fields.update(held, {EVERY}.intersection(fields))
    return list(range(len(names)) if EVERY in fields else held.values())


def csv_rows(
    stream: io.BufferedReader, fields: Sequence[str], account: Account
) -> Iterator[Document]:
    text = io.TextIOWrapper(stream, "utf-8", "replace", newline="")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    head = stream.peek().decode(errors="replace")
    dialect = Dialect(list(islice(io.StringIO(head, newline=""), SAMPLE_LINES)), fields)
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

    rows = dialect.rows(lines())
    try:
        names = next(islice(rows, dialect.header_row, None), None)
    except csv.Error:
        raise UnreadableError("The header's quotes do not pair up.") from None
    if names is None:
        return
    read = _columns(names, fields, account)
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
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < len(names) and not raw[-1].endswith(("\n", "\r")):
            yield account.records, "".join(raw).encode()
            raise UnreadableError("The file is truncated: its last row breaks off.")
        if len(cells) < len(names) or any(cells[len(names) :]):
            cause = f"The row has {len(cells)} cells, and the header {len(names)}."
            yield account.salvage("".join(raw).encode(), cause)
        else:
            yield account.document("\n".join(cells[column] for column in read))
