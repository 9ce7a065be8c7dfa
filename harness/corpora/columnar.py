"""Reads Parquet and Arrow a few rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from audit.contamination.batch import PADDING, Batch
from harness.corpora.account import BATCH, TOO_LARGE, Account, Document
from harness.corpora.fields import (
    EVERY,
    MissingFieldError,
    field_names,
    is_dialogue,
    record_text,
    steps,
    whole_text,
)
from harness.corpora.pieces import MAX_RECORD, Piece
from harness.corpora.streams import breaking_off
from harness.formats.layout import header_key

_ROWS = 256


def read_columns(piece: Piece, fields: Sequence[str], account: Account) -> Iterator[Batch]:
    """Only the columns that hold the text are read, unless a row has none there."""
    wanted = {header_key(name) for field in fields for name in (field, steps(field)[0])}
    rest = _OtherColumns(piece)

    def choose(schema: Any) -> list[str]:
        account.present = schema.names
        whole = EVERY in fields or is_dialogue(schema.names, fields)
        if not (chosen := [name for name in schema.names if whole or header_key(name) in wanted]):
            raise MissingFieldError(account.present)
        rest.names = [f.name for f in schema if f.name not in chosen and "string" in str(f.type)]
        return chosen

    for rows in _row_batches(piece, choose):
        plain = len(fields) == 1 and rows.schema.names == [fields[0]]
        batch = _from_buffers(rows.column(0), account.records) if plain else None
        if batch is not None:
            yield from account.counted(batch, fields[0], partial(rest.text, account.records))
        else:
            yield from account.batches(_each_row(rows.to_pylist(), fields, account, rest))


class _OtherColumns:
    """A second reader, which opens and advances only when a row is asked for."""

    def __init__(self, piece: Piece) -> None:
        self.names: list[str] = []
        self._batches = _row_batches(piece, lambda _: self.names)
        self._rows: Any = None
        self._end = 0

    def text(self, first: int, offset: int = 0) -> str:
        if not self.names:
            return ""
        while first + offset >= self._end:
            self._rows = next(self._batches)
            self._end += len(self._rows)
        at = first + offset - (self._end - len(self._rows))
        return whole_text(self._rows.slice(at, 1).to_pylist())


def _row_batches(piece: Piece, choose: Callable[[Any], list[str]]) -> Iterator[Any]:
    from pyarrow import parquet

    with breaking_off(), piece.shard.open() as file:
        if piece.shard.format == "parquet":
            source = parquet.ParquetFile(file, buffer_size=BATCH, pre_buffer=False)
            columns = choose(source.schema_arrow)
            yield from source.iter_batches(_ROWS, piece.row_groups, columns, use_threads=False)
            return
        from harness.formats.records import open_arrow

        schema, stored = open_arrow(file)
        columns = choose(schema)
        for rows in stored:
            for start in range(0, len(rows), _ROWS):
                yield rows.select(columns).slice(start, _ROWS)


def _from_buffers(column: Any, first: int) -> Batch | None:
    """Arrow keeps strings as the scan wants them. None for any other column."""
    if str(column.type) not in ("string", "large_string") or column.null_count or not len(column):
        return None
    _, offsets, content = column.buffers()
    width = np.int32 if str(column.type) == "string" else np.int64
    edges = np.frombuffer(offsets, width, column.offset + len(column) + 1)[column.offset :]
    if edges[-1] - edges[0] > MAX_RECORD:
        return None
    text = np.frombuffer(content or b"", np.uint8)[edges[0] : edges[-1]]
    records = range(first, first + len(column))
    return Batch(np.pad(text, (0, PADDING)), (edges - edges[0]).astype(np.int64), records)


def _each_row(
    rows: list[Any], fields: Sequence[str], account: Account, rest: _OtherColumns
) -> Iterator[Document]:
    for row in rows:
        text = record_text(row, fields, account.fields) or ""
        if not account.records:
            account.present = list(dict.fromkeys([*account.present, *field_names(row)]))
        if len(text) > MAX_RECORD:
            account.lose(TOO_LARGE)
        else:
            yield account.record(text, fields, lambda: rest.text(account.records))
