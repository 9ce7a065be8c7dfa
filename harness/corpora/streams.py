"""A shard's bytes after decompression, with one error for every way of breaking off."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xopen import xopen

from harness.corpora.account import UnreadableError
from harness.corpora.fields import MissingFieldError
from harness.corpora.pieces import Piece

CHUNK = 1 << 17


class _Stream(io.RawIOBase):
    """Gives all that can be decoded before it fails, and stops at the end of the piece."""

    def __init__(self, file: io.BufferedReader, piece: Piece) -> None:
        self._file = file
        self._given = 0
        self._size = piece.end and piece.size
        if piece.start:
            file.seek(piece.start)
        self._quick_gzip = not piece.start and file.peek().startswith(b"\x1f\x8b")
        source: Any = file if piece.start else xopen(file, "rb", threads=0)
        # A second buffer around a decoder would lose its content when the decoder fails.
        wrapped = source is not file and isinstance(source, io.BufferedReader)
        self._source = source.detach() if wrapped else source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        wanted = len(buffer) if self._size is None else min(len(buffer), self._size - self._given)
        with breaking_off():
            if self._source is self._file:
                size: int = self._file.readinto1(memoryview(buffer)[:wanted])
            else:
                size = len(chunk := self._read(min(wanted, CHUNK)))
                buffer[:size] = chunk
        self._given += size
        return size

    def _read(self, wanted: int) -> bytes:
        try:
            return bytes(self._source.read1(wanted))
        except EOFError:
            if not self._quick_gzip:
                raise
        # The quick decoder drops the last stretch before a truncation. The standard one does not.
        self._file.seek(0)
        self._source, self._quick_gzip = gzip.GzipFile(fileobj=self._file), False
        self._source.seek(self._given)
        return self._read(wanted)


@contextmanager
def breaking_off() -> Iterator[None]:
    try:
        yield
    except (UnreadableError, MissingFieldError):
        raise
    except EOFError:
        raise UnreadableError("The file is truncated.") from None
    except Exception as error:  # Each codec and each store has errors of its own.
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise UnreadableError(f"The file cannot be read: {cause[:200].rstrip('.')}.") from None


@contextmanager
def open_stream(piece: Piece, *, keep_bom: bool = False) -> Iterator[io.BufferedReader]:
    with breaking_off():
        file = piece.shard.open()
    with file:
        with breaking_off():
            stream: io.BufferedReader = io.BufferedReader(_Stream(file, piece), CHUNK)
        head = b"" if piece.start else stream.peek()
        if piece.shard.compressed and not piece.shard.size and not head:
            raise UnreadableError("The file is truncated.")
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UnreadableError("The file is UTF-16. Save it as UTF-8.")
        if head.startswith(b"version https://git-lfs"):
            raise UnreadableError("The file is only a Git LFS pointer. Run `git lfs pull`.")
        if head.startswith(b"/annex/objects/"):
            raise UnreadableError("The file is only a git-annex pointer. Run `git annex get`.")
        if head.startswith(codecs.BOM_UTF8) and not keep_bom:
            stream.read(len(codecs.BOM_UTF8))
        yield stream
