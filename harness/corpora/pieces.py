"""Cuts large shards into pieces that workers read, and the cache keeps, one by one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from harness.corpora.shards import Shard

PIECE = 32 << 20
MAX_RECORD = 32 << 20
ENOUGH_SHARDS = 1000
"""So many keep any cluster busy, and opening each to cut it would take longer than it saves."""


@dataclass(frozen=True)
class Piece:
    shard: Shard
    start: int = 0
    end: int | None = None
    """Byte offsets. None is the end of the file."""
    row_groups: tuple[int, ...] | None = None
    footer: int | None = None
    """Where a Parquet file's description of its row groups begins."""

    @property
    def size(self) -> int:
        return (self.shard.size if self.end is None else self.end) - self.start


def cut(shards: Sequence[Shard]) -> Iterator[Piece]:
    for shard in shards:
        pieces = [Piece(shard)]
        plain = not (shard.remote or shard.compressed)
        if plain and shard.size > 1.5 * PIECE and len(shards) < ENOUGH_SHARDS:
            # A damaged file stays whole, and its reader says what is wrong.
            with suppress(OSError, ValueError):
                if shard.format in ("jsonl", "json"):
                    pieces = _by_lines(shard)
                elif shard.format == "parquet":
                    pieces = _by_row_groups(shard) or pieces
                elif shard.format == "tokens":
                    from harness.corpora.tokens.documents import by_documents

                    pieces = by_documents(shard)
        yield from pieces


def _by_lines(shard: Shard) -> list[Piece]:
    starts = [0]
    with shard.open() as file:
        first = file.readline(MAX_RECORD).strip()
        is_lines = first.startswith(b"{") and first.endswith(b"}")
        for nominal in range(PIECE, shard.size - PIECE // 2, PIECE) if is_lines else ():
            file.seek(nominal)
            if file.readline(PIECE // 2).endswith(b"\n"):
                starts.append(file.tell())
    return [
        *(Piece(shard, start, end) for start, end in pairwise(starts)),
        Piece(shard, starts[-1]),
    ]


def _by_row_groups(shard: Shard) -> list[Piece]:
    from pyarrow import parquet

    layout = parquet.read_metadata(shard.location)
    footer = shard.size - layout.serialized_size - 8
    pieces: list[Piece] = []
    groups: list[int] = []
    edges: list[int] = []
    for number in range(layout.num_row_groups):
        groups.append(number)
        for column in map(layout.row_group(number).column, range(layout.num_columns)):
            start = column.dictionary_page_offset or column.data_page_offset
            edges += [start, start + column.total_compressed_size]
        if max(edges) - min(edges) >= PIECE or number == layout.num_row_groups - 1:
            pieces.append(Piece(shard, min(edges), max(edges), tuple(groups), footer))
            groups, edges = [], []
    return pieces
