"""Reads whole lines a block at a time, without making an object of each."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from audit.contamination.batch import PADDING
from audit.contamination.compiled import Positions
from harness.corpora.account import BATCH, TOO_LARGE, Account, UnreadableError
from harness.corpora.pieces import MAX_RECORD
from harness.corpora.streams import CHUNK

_LARGEST_BLOCK = 1 << 22
_LONGEST_SKIP = 8 * MAX_RECORD


class Block(NamedTuple):
    content: bytearray
    size: int
    """`PADDING` zeros follow."""

    def lines(self) -> list[bytes]:
        return io.BytesIO(self.content[: self.size]).readlines()

    def line(self, edges: Positions, number: int) -> bytes:
        return bytes(self.content[edges[number] : edges[number + 1]])


def line_blocks(stream: io.BufferedReader, account: Account) -> Iterator[Block]:
    """Each block's memory is used again for the next."""
    content, wanted = bytearray(), CHUNK
    while True:
        # Large blocks spare work in Python, but a small file should not pay for their memory.
        wanted = min(2 * wanted, _LARGEST_BLOCK)
        if len(content) < wanted + CHUNK:
            content = bytearray(wanted + CHUNK)
        size, rest, failure = 0, b"", None
        try:
            # Asking for more than the stream holds would lose that, if reading on then failed.
            size = stream.readinto1(memoryview(content)[:CHUNK])
            while 0 < size < wanted and (
                read := stream.readinto1(memoryview(content)[size:wanted])
            ):
                size += read
            if size == wanted and not content.endswith(b"\n", 0, size):
                rest = stream.readline(MAX_RECORD + 1)
        except UnreadableError as error:
            failure = error
        whole = content.rfind(b"\n", 0, size) + 1
        too_large = size - whole + len(rest) > MAX_RECORD
        size, tail = (whole, b"") if too_large or failure else (size, rest)
        if size + len(tail) + PADDING > len(content):
            content = content[:size] + bytes(len(tail) + PADDING)
        content[size : size + len(tail) + PADDING] = tail + bytes(PADDING)
        if size := size + len(tail):
            yield Block(content, size)
        if too_large:
            account.lose(TOO_LARGE)
            failure = _skip_line(stream, rest)
        if failure:
            account.lose(str(failure))
        if failure or not (size or too_large):
            return


def _skip_line(stream: io.BufferedReader, read: bytes) -> UnreadableError | None:
    try:
        for _ in range(_LONGEST_SKIP // BATCH):
            if not read or read.endswith(b"\n"):
                return None
            read = stream.readline(BATCH)
    except UnreadableError as error:
        return error
    return UnreadableError("That record has no end in sight, so the rest of the file was left.")
