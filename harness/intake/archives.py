"""Unpacks an archive that a stranger made."""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from harness.config.rebuild import GIB, size_text
from harness.errors import InputError

MAX_BYTES = 16 * GIB
MAX_ENTRIES = 100_000
MAX_EXPANSION = 200
"""How many times its own size an archive may unpack to, beyond the first 64 MiB."""

_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)


@dataclass(frozen=True)
class _Entry:
    name: str
    mode: int
    size: int
    open: Callable[[], IO[bytes] | None]


def unpack(
    archive: Path, into: Path, max_bytes: int = MAX_BYTES, max_entries: int = MAX_ENTRIES
) -> None:
    """Write out its folders and regular files. Anything else is refused."""
    room = allowed = min(max_bytes, GIB // 16 + MAX_EXPANSION * archive.stat().st_size)
    try:
        for count, entry in enumerate(_entries(archive), 1):
            room -= entry.size
            if room < 0:
                raise InputError(archive, f"unpacks to more than the {size_text(allowed)} allowed.")
            if count > max_entries:
                raise InputError(archive, f"holds more than the limit of {max_entries:,} files.")
            _write(archive, entry, into)
    except (*_DAMAGED, NotImplementedError, RuntimeError) as error:
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else "it ends early"
        raise InputError(
            archive, f"is not a folder, or a zip or tar archive that can be read ({cause})."
        ) from None


def _entries(archive: Path) -> Iterator[_Entry]:
    # A tar that ends with a zip file, such as a wheel, also passes for a zip.
    if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                mode = info.external_attr >> 16
                if not stat.S_IFMT(mode):
                    mode |= stat.S_IFDIR if info.is_dir() else stat.S_IFREG
                name = info.filename.replace("\\", "/")
                yield _Entry(name, mode, info.file_size, partial(zipped.open, info))
        return
    with tarfile.open(archive) as tar:
        for member in tar:
            kind = stat.S_IFDIR if member.isdir() else stat.S_IFREG if member.isreg() else 0
            mode = kind | stat.S_IMODE(member.mode)
            yield _Entry(member.name, mode, member.size, partial(tar.extractfile, member))


def _write(archive: Path, entry: _Entry, into: Path) -> None:
    name = PurePosixPath(entry.name)
    if name.is_absolute() or ".." in name.parts:
        raise InputError(archive, f"{entry.name!r} leads outside the archive. Use relative paths.")
    target = into / name
    if stat.S_ISDIR(entry.mode):
        target.mkdir(parents=True, exist_ok=True)
        target.chmod(0o755 if name.parts else 0o700)
        return
    source = entry.open() if stat.S_ISREG(entry.mode) else None
    if source is None:
        raise InputError(archive, f"{entry.name!r} is a link or device. Pack the file itself.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    target.chmod(0o755 if entry.mode & 0o100 else 0o644)
