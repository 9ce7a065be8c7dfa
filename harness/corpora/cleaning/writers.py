"""Copies a shard of any format without some of its records, numbered as its reader numbers them."""

import codecs
import gzip
import io
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from xopen import xopen

from harness.corpora.account import UnreadableError
from harness.corpora.cleaning.json_records import RAW, kept_lines, kept_values
from harness.corpora.json_records import in_lines
from harness.corpora.pieces import Piece
from harness.corpora.shards import Shard
from harness.corpora.streams import open_stream
from harness.corpora.tables import raw_rows

TITLE = -1
"""The number given to what stands above the rows of a table, or on a workbook's other sheets."""
_CODECS = {b"\x1f\x8b": "gz", b"BZh": "bz2", b"\xfd7zXZ\0": "xz", b"\x28\xb5\x2f\xfd": "zst"}


def write_without(
    shard: Shard, fields: Sequence[str], dropped: Collection[int], outs: Sequence[IO[bytes]]
) -> None:
    """`outs` are for the shard, and then for each of its companions."""
    if not dropped:
        for source, out in zip((shard, *shard.companions), outs, strict=True):
            with source.open() as file:
                shutil.copyfileobj(file, out)
    elif shard.format == "tokens":
        from harness.corpora.cleaning.tokens import write_tokens

        write_tokens(shard, dropped, outs)
    elif shard.format in ("parquet", "arrow"):
        from harness.corpora.cleaning.columnar import write_arrow, write_parquet

        with shard.open() as file:
            (write_arrow if shard.format == "arrow" else write_parquet)(file, dropped, outs[0])
    else:
        _write_stream(shard, fields, dropped, outs[0])


def _write_stream(
    shard: Shard, fields: Sequence[str], dropped: Collection[int], out: IO[bytes]
) -> None:
    with shard.open() as file:
        head = file.read(8)
    codec = next((name for magic, name in _CODECS.items() if head.startswith(magic)), None)
    with open_stream(Piece(shard), keep_bom=True) as stream:
        chunks = _kept(stream, shard.format, fields, dropped)
        if (shard.format, codec) == ("wet", "gz"):
            # Readers of web archives seek to a record, so each must be a gzip member of its own.
            chunks, codec = (gzip.compress(chunk, 6, mtime=0) for chunk in chunks), None
        with _packing(out, codec) as packed:
            for chunk in chunks:
                packed.write(chunk)


def _packing(out: IO[bytes], codec: Any) -> AbstractContextManager[Any]:
    return xopen(out, "wb", threads=0, format=codec) if codec else nullcontext(out)


def _kept(
    stream: io.BufferedReader, kind: str, fields: Sequence[str], dropped: Collection[int]
) -> Iterator[bytes]:
    if stream.peek().startswith(codecs.BOM_UTF8):
        yield stream.read(len(codecs.BOM_UTF8))
    if kind == "excel":
        yield _kept_sheet(stream, dropped)
    elif kind == "csv":
        yield from (text.encode(errors=RAW) for text in _kept_rows(stream, fields, dropped))
    elif kind == "wet":
        yield from _kept_pages(stream, dropped)
    else:
        yield from (kept_lines if in_lines(stream, kind) else kept_values)(stream, fields, dropped)


def _kept_rows(
    stream: io.BufferedReader, fields: Sequence[str], dropped: Collection[int]
) -> Iterator[str]:
    top, rows = raw_rows(stream, fields, RAW)
    if TITLE in dropped:
        # With no title, what was taken for the header is the first row of the data.
        top = top[-1:] if len(top) > 1 else []
    yield from (row.text for row in top)
    record = -1
    for row in rows:
        if row.blank or (record := record + 1) not in dropped:
            yield row.text


def _kept_sheet(stream: io.BufferedReader, dropped: Collection[int]) -> bytes:
    from harness.formats.workbook import without_rows

    if TITLE in dropped:
        raise UnreadableError(
            "An item stands outside the table's rows: in its title or header, or on another sheet, "
            "which may be hidden. Remove it there, or save the table alone."
        )
    with NamedTemporaryFile(suffix=".xlsx") as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        without_rows(Path(copy.name), dropped).save(saved := io.BytesIO())
    return saved.getvalue()


def _kept_pages(stream: io.BufferedReader, dropped: Collection[int]) -> Iterator[bytes]:
    record, line = -1, stream.readline()
    while line:
        header = line
        while line.strip():
            header += (line := stream.readline())
        if not (length := re.search(rb"(?im)^content-length:\s*(\d+)", header)):
            raise UnreadableError("A record has no Content-Length.")
        page = header + stream.read(int(length[1]))
        while (line := stream.readline()).isspace():
            page += line
        if (
            re.search(rb"(?im)^warc-type:\s*warcinfo", header)
            or (record := record + 1) not in dropped
        ):
            yield page
