"""Reads delimited text a row at a time, and a workbook whole."""

import csv
import io
import shutil
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from harness.corpora.account import TOO_LARGE, Account, Document, UnreadableError
from harness.corpora.fields import EVERY, MissingFieldError, is_dialogue, whole_text
from harness.corpora.pieces import MAX_RECORD
from harness.corpora.streams import breaking_off
from harness.formats.layout import SAMPLE_LINES, Dialect, Row, header_key


def sheet_rows(
    stream: io.BufferedReader, fields: Sequence[str], account: Account
) -> Iterator[Document]:
    from harness.formats.workbook import beside_table, read_workbook

    with breaking_off(), NamedTemporaryFile(suffix=".xlsx") as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        table, beside = read_workbook(Path(copy.name)), beside_table(Path(copy.name))
    document = _reader(table.column_names, fields, account)
    yield account.unnumbered("\n\n".join(beside))
    yield from (document(list(row.values())) for row in table.to_pylist())


def _reader(header: Row, fields: Sequence[str], account: Account) -> Callable[[Row], Document]:
    account.present = [name.strip() for name in header]
    names = list(map(header_key, header))
    held = [field for field in fields if header_key(field) in names]
    if EVERY in fields or is_dialogue(header, fields):
        account.fields.update(held, [EVERY if EVERY in fields else fields[0]])
        read = list(range(len(names)))
    elif held:
        account.fields.update(held)
        read = [at for field in held for at, name in enumerate(names) if name == header_key(field)]
    else:
        raise MissingFieldError(account.present)
    return lambda row: account.record(
        "\n".join([row[column] for column in read]), fields, lambda: whole_text(row)
    )


class RawRow(NamedTuple):
    text: str
    """As it was saved, with its line ends."""
    cells: Row | csv.Error

    @property
    def blank(self) -> bool:
        return isinstance(self.cells, list) and not any(map(str.strip, self.cells))


def raw_rows(
    stream: io.BufferedReader, fields: Sequence[str], errors: str
) -> tuple[list[RawRow], Iterator[RawRow]]:
    """The rows down to the header, and those below it."""
    text = io.TextIOWrapper(stream, "utf-8", errors, newline="")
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

    def each(rows: Iterator[Row]) -> Iterator[RawRow]:
        while True:
            raw.clear()
            cells: Row | csv.Error | None
            try:
                cells = next(rows, None)
            except csv.Error as error:
                cells = error
            if cells is None:
                return
            yield RawRow("".join(raw), cells)

    rows = each(dialect.rows(lines()))
    return list(islice(rows, dialect.header_row + 1)), rows


def csv_rows(
    stream: io.BufferedReader, fields: Sequence[str], account: Account
) -> Iterator[Document]:
    top, rows = raw_rows(stream, fields, "replace")
    if not top:
        return
    names = top[-1].cells
    if isinstance(names, csv.Error) or any(isinstance(row.cells, csv.Error) for row in top):
        raise UnreadableError("The header's quotes do not pair up.")
    document = _reader(names, fields, account)
    if len(top) > 1 or EVERY in fields:
        # What was taken for a title or a header may be the first of the data.
        yield account.unnumbered("".join(row.text for row in top))
    for text, cells in (row for row in rows if not row.blank):
        if isinstance(cells, csv.Error):
            if "end of data" in str(cells):
                yield account.records, text.encode()
                raise UnreadableError("The file is truncated, or a quote is not closed.")
            yield account.salvage(text.encode(), "The row's quotes do not pair up.")
        elif len(cells) < len(names) and not text.endswith(("\n", "\r")):
            yield account.records, text.encode()
            raise UnreadableError("The file is truncated: its last row breaks off.")
        elif len(cells) < len(names) or any(cells[len(names) :]):
            cause = f"The row has {len(cells)} cells, and the header {len(names)}."
            yield account.salvage(text.encode(), cause)
        else:
            yield document(cells)
