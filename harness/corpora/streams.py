"""A shard's bytes after decompression, with one error for every way of breaking off."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xopen import xopen

from harness.corpora.account import UnreadableError
from harness.corpora.pieces import Piece

_CHUNK = 1 << 17


class _Stream(io.RawIOBase):
    """Gives all that can be decoded before it fails, and stops at the end of the piece."""

    def __init__(self, source: Any, left: int | None) -> None:
        self._source = source
        self._left = left

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with breaking_off():
            # `readinto1` would lose what is buffered if the read that follows it fails.
            chunk = self._source.read1(
                len(buffer) if self._left is None else min(len(buffer), self._left)
            )
        size = len(chunk)
        buffer[:size] = chunk
        if self._left is not None:
            self._left -= size
        return size


@contextmanager
def breaking_off() -> Iterator[None]:
    try:
        yield
    except UnreadableError:
        raise
    except EOFError:
        raise UnreadableError("The file is truncated.") from None
    except Exception as error:  # Each codec and each store has errors of its own.
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise UnreadableError(f"The file cannot be read: {cause[:200].rstrip('.')}.") from None


@contextmanager
def open_stream(piece: Piece) -> Iterator[io.BufferedReader]:
    with breaking_off():
        file = piece.shard.open()
    with file:
        with breaking_off():
            if piece.start:
                file.seek(piece.start)
            source = file if piece.start else xopen(file, "rb", threads=0)
        stream: io.BufferedReader = io.BufferedReader(
            _Stream(source, piece.end and piece.size), _CHUNK
        )
        head = b"" if piece.start else stream.peek()
        if piece.shard.compressed and not piece.shard.size and not head:
            raise UnreadableError("The file is truncated.")
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UnreadableError("The file is UTF-16. Save it as UTF-8.")
        if head.startswith(b"version https://git-lfs"):
            raise UnreadableError("The file is only a Git LFS pointer. Run `git lfs pull`.")
        if head.startswith(codecs.BOM_UTF8):
            stream.read(len(codecs.BOM_UTF8))
        yield stream
