"""Reads JSON Lines, and JSON arrays of any length."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from audit.contamination.batch import Batch
from audit.contamination.compiled import Positions
from audit.contamination.kernel.json_lines import field_of_lines
from harness.corpora.account import (
    Account,
    Document,
    UnreadableError,
)
from harness.corpora.fields import EVERY, MissingFieldError, field_names, record_text, whole_text
from harness.corpora.json_parts import BrokenJsonError, json_parts
from harness.corpora.lines import Block, line_blocks
from harness.corpora.pieces import Piece
from harness.formats.documents import table_rows
from harness.formats.layout import is_json_lines

_FIRST_RECORDS = 1000
_TRUNCATED = "The file is truncated: its last line breaks off."
_OLD_MAC = "Its lines end in a bare carriage return. Save it with line feeds."
_UNPARSED = (ValueError, RecursionError)


def read_json(
    stream: io.BufferedReader, piece: Piece, fields: Sequence[str], account: Account
) -> Iterator[Batch]:
    if piece.start or in_lines(stream, piece.shard.format):
        return _lines(stream, fields, account, is_first=not piece.start)
    return account.batches(_values(stream, fields, account))


def in_lines(stream: io.BufferedReader, kind: str) -> bool:
    return is_json_lines(stream.peek().decode(errors="replace"), named_so=kind != "json")


def _lines(
    stream: io.BufferedReader, fields: Sequence[str], account: Account, is_first: bool
) -> Iterator[Batch]:
    for block in line_blocks(stream, account):
        # The quick way serves where each line has one plain string.
        plain = len(fields) == 1 and EVERY not in fields
        if plain and (taken := field_of_lines(*block, fields[0], account.records)):
            batch, edges = taken
            with suppress(*_UNPARSED):
                account.present = account.present or field_names(_parse(block.line(edges, 0)))
            yield from account.counted(batch, fields[0], partial(_rest, block, edges, fields[0]))
            continue
        yield from account.batches(_each_line(block.lines(), fields, account))
        if is_first and account.records >= _FIRST_RECORDS:
            _require_field(account)
    if is_first:
        _require_field(account)
    if account.bad_records and not (account.documents or account.present or account.unread):
        raise UnreadableError("No line of the file is JSON.")


def _rest(block: Block, edges: Positions, text_field: str, row: int) -> str:
    """A line too short for a second field, as half of some corpora are, needs no parsing."""
    if len(line := block.line(edges, row)) <= len(text_field) + len('{"": ""}\r\n'):
        return ""
    try:
        return whole_text(_parse(line))
    except _UNPARSED:
        return _unescaped(line).decode(errors="replace")


def _each_line(lines: list[bytes], fields: Sequence[str], account: Account) -> Iterator[Document]:
    for line in lines:
        if line.isspace():
            account.records += 1
            continue
        try:
            yield from _documents(_parse(line), line, fields, account, alone=len(lines) == 1)
        except _UNPARSED:
            if line.endswith(b"\n"):
                yield account.salvage(_unescaped(line), "The line is not JSON.")
            else:
                yield account.records, _unescaped(line)
                account.lose(_OLD_MAC if b"}\r{" in line else _TRUNCATED)


def _parse(line: bytes) -> Any:
    try:
        return msgspec.json.decode(line)
    except ValueError:
        # Python writes NaN and lone surrogates, which strict JSON forbids.
        return json.loads(line)


def _unescaped(line: bytes) -> bytes:
    """The text of a line that does not parse, with its escapes read where they are whole."""
    return re.sub(
        rb"(?:\\u[0-9a-fA-F]{4}|\\[nrt\\])+",
        lambda run: json.loads(b'"%s"' % run[0]).encode(errors="replace"),
        line,
    )


def _documents(
    record: Any, raw: bytes | str, fields: Sequence[str], account: Account, *, alone: bool = False
) -> list[Document]:
    account.present = account.present or field_names(record)
    text = record_text(record, fields, account.fields)
    if alone and not account.records and (rows := table_in(record, fields)):
        return [d for row in rows for d in _documents(row, str(row), fields, account)]
    if text is not None:
        return [account.record(text, fields, lambda: whole_text(record))]
    line = raw if isinstance(raw, bytes) else raw.encode(errors="replace")
    return [account.salvage(_unescaped(line), "The record has no text field.")]


def table_in(record: Any, fields: Sequence[str]) -> list[Any] | None:
    """The only value of a file may be its whole table: wrapped, or as numbered columns."""
    if record_text(record, fields, set()) is None or _is_columns(record):
        rows = table_rows(record, Path())
        if rows and record_text(rows[0], fields, set()) is not None:
            return rows
    return None


def _is_columns(record: Any) -> bool:
    columns = record.values() if isinstance(record, dict) else [None]
    return all(isinstance(cells, dict) and "".join(cells).isdecimal() for cells in columns)


def _require_field(account: Account) -> None:
    if account.present and not account.fields:
        raise MissingFieldError(account.present)


def _values(
    stream: io.BufferedReader, fields: Sequence[str], account: Account
) -> Iterator[Document]:
    try:
        for part in json_parts(stream, "replace"):
            if part.is_value:
                yield from _documents(
                    part.value, part.text, fields, account, alone=not part.in_array
                )
                if account.records == _FIRST_RECORDS:
                    _require_field(account)
    except (BrokenJsonError, RecursionError):
        _require_field(account)
        raise UnreadableError("The JSON is truncated or broken here.") from None
    _require_field(account)
