"""Copies Parquet and Arrow without some rows, with the same schema, groups and compression."""

import io
from collections.abc import Collection, Iterable, Iterator
from typing import IO, Any

import pyarrow as pa
from pyarrow import parquet

from harness.formats.records import open_arrow

_FRAMES = {b"\x04\x22\x4d\x18": "lz4", b"\x28\xb5\x2f\xfd": "zstd"}


def write_parquet(file: IO[bytes], dropped: Collection[int], out: IO[bytes]) -> None:
    source = parquet.ParquetFile(file, pre_buffer=False)
    about = source.metadata
    columns = list(map(about.row_group(0).column, range(about.num_columns)))
    codecs = {c.path_in_schema: c.compression.replace("UNCOMPRESSED", "NONE") for c in columns}
    options = {
        "compression": codecs if len(kinds := set(codecs.values())) > 1 else kinds.pop(),
        "use_deprecated_int96_timestamps": any(c.physical_type == "INT96" for c in columns),
        "use_compliant_nested_type": not any(".list.item" in path for path in codecs),
        "write_page_index": any(c.has_offset_index for c in columns),
    }
    groups = (source.read_row_group(n, use_threads=False) for n in range(about.num_row_groups))
    with parquet.ParquetWriter(out, source.schema_arrow, **options) as writer:
        for rows in _kept(groups, dropped):
            writer.write_table(rows, row_group_size=len(rows))


def write_arrow(file: io.BufferedReader, dropped: Collection[int], out: IO[bytes]) -> None:
    is_file = file.read(6) == b"ARROW1"
    # Only a buffer's own frame, after its length, tells how it was compressed.
    file.seek(8 * is_file)
    bodies = (message.body for message in pa.ipc.MessageReader.open_stream(file))
    body = next(body for body in bodies if body is not None and body.size)
    options = pa.ipc.IpcWriteOptions(compression=_FRAMES.get(body[8:12].to_pybytes()))
    file.seek(0)
    schema, stored = open_arrow(file)
    with (pa.ipc.new_file if is_file else pa.ipc.new_stream)(
        out, schema, options=options
    ) as writer:
        for rows in _kept(stored, dropped):
            writer.write_batch(rows)


def _kept(groups: Iterable[Any], dropped: Collection[int]) -> Iterator[Any]:
    first = 0
    for rows in groups:
        kept = [row not in dropped for row in range(first, first + len(rows))]
        first += len(rows)
        if any(kept):
            yield rows if all(kept) else rows.filter(pa.array(kept))
