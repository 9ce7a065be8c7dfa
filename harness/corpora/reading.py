"""Reads a piece of a shard, whatever its format, and accounts for all of it."""

import io
from collections.abc import Iterator, Sequence
from itertools import groupby
from types import SimpleNamespace

from audit.cells import listed
from audit.contamination.batch import Batch
from audit.contamination.items import MAX_ITEM_CHARACTERS
from harness.corpora.account import TOO_LARGE, Account, Document, UnreadableError
from harness.corpora.columnar import read_columns
from harness.corpora.fields import EVERY
from harness.corpora.json_records import read_json
from harness.corpora.pieces import MAX_RECORD, Piece
from harness.corpora.shards import Shard
from harness.corpora.streams import breaking_off, open_stream
from harness.corpora.tables import csv_rows, sheet_rows
from harness.errors import InputError

_PART = 1 << 21


def read_piece(
    piece: Piece, fields: Sequence[str], account: Account, *, as_text: bool = False
) -> Iterator[Batch]:
    """Raises MissingFieldError if the first records have none of the fields."""
    try:
        yield from _read(piece, "text" if as_text else piece.shard.format, fields, account)
    except UnreadableError as error:
        account.lose(str(error))


def no_such_field(source: str, fields: Sequence[str], present: Sequence[str]) -> InputError:
    wanted = "field" if EVERY in fields else f"field {' or '.join(map(repr, fields))}"
    return InputError(
        source,
        f"has no {wanted} that holds text. It has: {', '.join(present) or 'none'}. Name the text "
        "with --corpus-field, or with the corpus's `text` key. Token ids must be decoded first.",
    )


def require_text(
    name: str, fields: Sequence[str], pieces: Sequence[Piece], accounts: Sequence[Account]
) -> None:
    """Finding nothing where nothing was looked at must not pass for a result.

    A corpus with no text is refused. A shard with none gains a problem in its account.
    """
    if not any(account.unread for account in accounts):
        present = next((account.present for account in accounts if account.present), None)
        unseen = [field for field in fields if not any(field in a.fields for a in accounts)]
        if present and unseen:
            raise no_such_field(name, unseen, present)
        if not any(account.has_text for account in accounts):
            if present:
                raise no_such_field(name, fields, present)
            raise InputError(name, "holds no text. Check the path and the text field.")
    for shard, own in groupby(zip(pieces, accounts, strict=True), lambda pair: pair[0].shard):
        note_no_text(shard, fields, [account for _, account in own])


def note_no_text(shard: Shard, fields: Sequence[str], parts: Sequence[Account]) -> None:
    is_plain = shard.format == "text" or (shard.format == "unnamed" and not parts[0].records)
    if is_plain or shard.incidental or any(a.has_text or a.unread for a in parts):
        return
    if any(a.documents or a.bad_records for a in parts):
        has = f" It has: {', '.join(parts[0].present)}." if parts[0].present else ""
        parts[0].unread.append((None, f"No record has any text in {listed(list(fields))}.{has}"))
    elif not parts[0].bad:
        parts[0].bad.append((None, "The file holds no records."))


def _read(piece: Piece, kind: str, fields: Sequence[str], account: Account) -> Iterator[Batch]:
    if kind in ("parquet", "arrow"):
        yield from read_columns(piece, fields, account)
        return
    if kind == "tokens":
        from harness.corpora.tokens.documents import read_tokens

        account.fields.update(fields)
        yield from read_tokens(piece, account)
        return
    with open_stream(piece) as stream:
        if kind == "excel":
            yield from account.batches(sheet_rows(stream, fields, account))
        elif kind == "csv":
            yield from account.batches(csv_rows(stream, fields, account))
        elif kind == "wet":
            yield from account.batches(_pages(stream, account))
        elif is_plain_text(kind, stream):
            yield from _read_text(stream, piece.shard.name, account)
        else:
            yield from read_json(stream, piece, fields, account)


def is_plain_text(kind: str, stream: io.BufferedReader) -> bool:
    """`part-00000.gz` is often JSON Lines, whose escapes would hide text. `LICENSE` is not."""
    return kind == "text" or (kind == "unnamed" and not stream.peek().startswith(b'{"'))


def _read_text(stream: io.BufferedReader, name: str, account: Account) -> Iterator[Batch]:
    """A file is one document. A long one is read in parts that overlap by the longest item."""
    head = stream.peek()[:1024].decode(errors="replace")
    if name.lower().endswith((".bin", ".npy", ".ds")) and ("\0" in head or "\ufffd" in head[:-1]):
        raise UnreadableError(
            "The file is not text. If it holds token ids, name their tokenizer with --tokenizer, "
            "or with the corpus's `tokenizer` key."
        )
    if "\0" in head or head.startswith("%PDF-"):
        raise UnreadableError("The file is not text, nor a format that is read. Unpack it.")
    if head.count("\ufffd") > len(head) / 4:
        raise UnreadableError("The file is not UTF-8 text. Unpack it, or save it as UTF-8.")
    reader = io.TextIOWrapper(stream, "utf-8", "replace", newline="")
    account.documents = 1
    carried, offset = "", 0
    while fresh := reader.read(_PART):
        account.size += len(fresh.encode())
        account.has_text = account.has_text or not fresh.isspace()
        text = carried + fresh
        yield Batch.of([text.encode()], [0], offset)
        carried = text[-MAX_ITEM_CHARACTERS:]
        offset += len(text) - len(carried)


def _pages(stream: io.BufferedReader, account: Account) -> Iterator[Document]:
    from warcio.archiveiterator import ArchiveIterator

    with breaking_off():
        # Reading a whole block would lose the pages that lie just before a truncation.
        for record in ArchiveIterator(SimpleNamespace(read=stream.read1), no_record_parse=True):
            if record.length is not None and record.length > MAX_RECORD:
                account.lose(TOO_LARGE)
                continue
            content = record.raw_stream.read(MAX_RECORD)
            if len(content) != record.length:
                raise EOFError
            if record.rec_type != "warcinfo":
                yield account.record(content.decode(errors="replace"), (), str)
