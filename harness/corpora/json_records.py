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
from audit.contamination.kernel.escapes import unescape
from harness.corpora.account import (
    BATCH,
    TOO_LARGE,
    Account,
    Document,
    UnreadableError,
)
from harness.corpora.fields import EVERY, MissingFieldError, field_names, record_text, whole_text
from harness.corpora.pieces import MAX_RECORD, Piece
from harness.formats.documents import table_rows
from harness.formats.layout import is_json_lines

_LONGEST_SKIP = 8 * MAX_RECORD
_FIRST_RECORDS = 1000
_BETWEEN = re.compile(r"[\s,]*")
_UNPARSED = (ValueError, RecursionError)


def read_json(
    stream: io.BufferedReader, piece: Piece, fields: Sequence[str], account: Account
) -> Iterator[Batch]:
    head = "" if piece.start else stream.peek().decode(errors="replace").lstrip()
    if is_json_lines(head, named_so=piece.shard.format != "json"):
        return _lines(stream, fields, account, is_first=not piece.start)
    return account.batches(_values(stream, head.startswith("["), fields, account))


def _lines(
    stream: io.BufferedReader, fields: Sequence[str], account: Account, is_first: bool
) -> Iterator[Batch]:
    layout = msgspec.defstruct(
        "Record", [("text", msgspec.Raw)], rename={"text": fields[0]}, gc=False
    )
    decode: Any = msgspec.json.Decoder(layout).decode
    for lines in _blocks(stream, account):
        batch = None
        # The quick way serves where each line has one plain string.
        if len(fields) == 1 and EVERY not in fields:
            with suppress(*_UNPARSED):
                numbers = range(account.records, account.records + len(lines))
                batch = unescape(Batch.of([decode(line).text for line in lines], numbers))
                account.present = account.present or field_names(_parse(lines[0]))
        if batch is not None:
            yield from account.counted(batch, fields[0], partial(_rest, lines, fields[0]))
            continue
        yield from account.batches(_each_line(lines, fields, account))
        if is_first and account.records >= _FIRST_RECORDS:
            _require_field(account)
    if is_first:
        _require_field(account)
    if account.bad_records and not (account.documents or account.present or account.unread):
        raise UnreadableError("No line of the file is JSON.")


def _rest(lines: list[bytes], text_field: str, row: int) -> str:
    """A line too short for a second field, as half of some corpora are, needs no parsing."""
    if len(lines[row]) <= len(text_field) + len('{"": ""}\r\n'):
        return ""
    try:
        return whole_text(_parse(lines[row]))
    except _UNPARSED:
        return _unescaped(lines[row]).decode(errors="replace")


def _blocks(stream: io.BufferedReader, account: Account) -> Iterator[list[bytes]]:
    lines: list[bytes] = []
    size = 0
    try:
        while line := stream.readline(MAX_RECORD + 1):
            if len(line) <= MAX_RECORD:
                lines.append(line)
            size += len(line)
            if size >= BATCH and lines:
                yield lines
                lines, size = [], 0
            if len(line) > MAX_RECORD:
                account.lose(TOO_LARGE)
                _skip_line(stream, line)
    except UnreadableError as error:
        if lines:
            yield lines
        account.lose(str(error))
        return
    if lines:
        yield lines


def _skip_line(stream: io.BufferedReader, read: bytes) -> None:
    for _ in range(_LONGEST_SKIP // BATCH):
        if not read or read.endswith(b"\n"):
            return
        read = stream.readline(BATCH)
    raise UnreadableError("That record has no end in sight, so the rest of the file was left.")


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
                account.lose("The file is truncated: its last line breaks off.")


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
    # The only value of a file may be its whole table: wrapped, or as numbered columns.
    if alone and not account.records and (text is None or _is_columns(record)):
        rows = table_rows(record, Path())
        if rows and record_text(rows[0], fields, account.fields) is not None:
            return [d for row in rows for d in _documents(row, str(row), fields, account)]
    if text is not None:
        return [account.record(text, fields, lambda: whole_text(record))]
    line = raw if isinstance(raw, bytes) else raw.encode(errors="replace")
    return [account.salvage(_unescaped(line), "The record has no text field.")]


def _is_columns(record: Any) -> bool:
    columns = record.values() if isinstance(record, dict) else [None]
    return all(isinstance(cells, dict) and "".join(cells).isdecimal() for cells in columns)


def _require_field(account: Account) -> None:
    if account.present and not account.fields:
        raise MissingFieldError(account.present)


def _values(
    stream: io.BufferedReader, in_array: bool, fields: Sequence[str], account: Account
) -> Iterator[Document]:
    """The elements of an array, or objects one after another, without holding the whole file."""
    reader = io.TextIOWrapper(stream, "utf-8", "replace")
    decode = json.JSONDecoder(strict=False).raw_decode
    text, at = reader.read(BATCH).lstrip(), int(in_array)
    while True:
        at = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
        if text.startswith("]" if in_array else "[", at):
            in_array, at = not in_array, at + 1
            continue
        try:
            record, end = decode(text, at)
            documents = _documents(record, text[at:end], fields, account, alone=not in_array)
        except _UNPARSED:
            if len(text) - at > MAX_RECORD:
                raise UnreadableError(f"The JSON is broken here. Or else: {TOO_LARGE}") from None
            more = reader.read(max(BATCH, min(len(text) - at, MAX_RECORD // 4)))
            text, at = text[at:] + more, 0
            if more:
                continue
            _require_field(account)
            if text or in_array:
                raise UnreadableError("The JSON is truncated or broken here.") from None
            return
        yield from documents
        at = end
        if account.records == _FIRST_RECORDS:
            _require_field(account)
