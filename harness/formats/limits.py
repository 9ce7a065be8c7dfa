"""Opens a user's file, once it is known to lie within the stated limits."""

import io
import lzma
import struct
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import TextIO

from xopen import isal_zlib, xopen, zlib_ng

from harness.errors import InputError

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile

MIB = 1 << 20
MAX_BYTES = 2048 * MIB
"""After decompression, for formats that are read a row at a time."""
MAX_DOCUMENT_BYTES = 512 * MIB
"""After decompression, for formats that are read whole."""
MAX_LINE_BYTES = 64 * MIB
MAX_COLUMNS = 100_000
MAX_CELLS = 100_000_000
MAX_DEPTH = 100

COMPRESSED = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
TABLE_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".psv", ".tab"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".arrow", ".feather"), "arrow"),
    **dict.fromkeys((".xlsx", ".xlsm"), "excel"),
    ".json": "json",
}
_NAME_LENGTHS = struct.Struct("<26xHH")
"""A member's fixed header ends with the lengths of the two fields before its data."""
_DAMAGED: tuple[type[Exception], ...] = (
    EOFError,
    OSError,
    zstd.ZstdError,
    lzma.LZMAError,
    struct.error,
    zipfile.BadZipFile,
    *(module.error for module in (zlib, isal_zlib, zlib_ng) if module),
)
_NOT_TEXT = "holds NUL bytes, as UTF-16 text or a pickle does. Save it as UTF-8 text, or Parquet."


def extension(path: PurePath) -> str:
    """The suffix that names the format: `.csv` for `a.CSV.gz`."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED else name.suffix


def require_file(path: Path) -> None:
    if not path.is_file():
        problem = "is not a regular file." if path.exists() else "there is no such file."
        raise InputError(path, problem)


def check_names(path: Path, names: list[str]) -> list[str]:
    for name, times in Counter(names).most_common(1):
        if times > 1:
            raise InputError(path, f"the header {name!r} appears {times} times. Rename one.")
    return names


def check_shape(path: Path, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(path, f"has more than the limit of {MAX_COLUMNS:,} columns.")
    if rows * columns > MAX_CELLS:
        raise InputError(path, f"has more than the limit of {MAX_CELLS:,} cells.")


def check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(path, f"is larger than the limit of {limit // MIB:,} MiB, uncompressed.")


@contextmanager
def open_text(path: Path, *, whole: bool = False) -> Iterator[TextIO]:
    """The file's text, decompressed, with line ends as they were saved.

    It is measured first, in constant memory, so that a small archive of a vast file is refused.
    """
    require_file(path)
    with _readable(path):
        _measure(path, whole)
        with xopen(path, "rb", threads=0) as stream:
            yield io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")


def peek(path: Path) -> str:
    """The start of a file, by which its format is recognised."""
    with _readable(path), xopen(path, "rb", threads=0) as stream:
        return stream.read(MIB).decode(errors="replace")


class Archive:
    """A zip file's members. Of several with one name, the last counts."""

    def __init__(self, path: Path, file: zipfile.ZipFile) -> None:
        self._path = path
        self._file = file
        self.names = list(dict.fromkeys(file.namelist()))

    def text(self, name: str) -> str:
        member = self._file.getinfo(name)
        if member.compress_type != zipfile.ZIP_ZSTANDARD:
            return self._file.read(member).decode()
        # zipfile stops after a member's first Zstandard frame, so its bytes are taken raw.
        with self._path.open("rb") as raw:
            raw.seek(member.header_offset)
            raw.seek(sum(_NAME_LENGTHS.unpack(raw.read(_NAME_LENGTHS.size))), io.SEEK_CUR)
            frames = io.BytesIO(raw.read(min(member.compress_size, MAX_DOCUMENT_BYTES)))
        with zstd.open(frames) as stream:
            content: bytes = stream.read(member.file_size)
        if zlib.crc32(content) != member.CRC:
            raise zipfile.BadZipFile(f"{name} fails its checksum")
        return content.decode()


@contextmanager
def open_zip(path: Path, limit: int) -> Iterator[Archive]:
    require_file(path)
    with _readable(path), zipfile.ZipFile(path) as archive:
        sizes = [member.file_size for member in archive.infolist()]
        check_size(path, sum(sizes), limit)
        check_size(path, max(sizes, default=0), MAX_DOCUMENT_BYTES)
        yield Archive(path, archive)


def _measure(path: Path, whole: bool) -> None:
    limit = MAX_DOCUMENT_BYTES if whole else MAX_BYTES
    check_size(path, path.stat().st_size, limit)
    size = line = lines = 0
    with xopen(path, "rb", threads=0) as stream:
        while block := stream.read(MIB):
            size += len(block)
            check_size(path, size, limit)
            if b"\0" in block:
                raise InputError(path, _NOT_TEXT)
            end = max(block.rfind(b"\n"), block.rfind(b"\r"))
            line = line + len(block) if end < 0 else len(block) - end
            if line > MAX_LINE_BYTES and not whole:
                raise InputError(path, f"has a line over the limit of {MAX_LINE_BYTES // MIB} MiB.")
            lines += block.count(b"\n")
            check_shape(path, lines, 1)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(path, "is not UTF-8 text. Save it as UTF-8.") from None
    except PermissionError:
        raise InputError(path, "cannot be read: permission denied.") from None
    except _DAMAGED as error:
        raise InputError(path, f"is damaged or cut short ({error}). Copy it again.") from None
