"""Reads a submission's own files, as far as the search for answers goes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from xopen import xopen

from audit.label_leaks.assess import FILE_MIB, TOTAL_MIB, Contents
from harness.config.rebuild import MIB
from harness.errors import InputError
from harness.formats.limits import TABLE_FORMATS, extension
from harness.formats.table import read_table


def read_files(files: Mapping[str, Path]) -> Iterator[Contents]:
    """Small files go first, so that padding with large ones hides nothing."""
    room = TOTAL_MIB * MIB
    for name, path in sorted(files.items(), key=lambda file: file[1].stat().st_size):
        allowed = max(min(FILE_MIB * MIB, room), 0)
        content = _start(path, allowed + 1)
        is_text = b"\0" not in content[:4096]
        table, is_read = None, is_text or extension(path) in TABLE_FORMATS
        room -= len(content) * is_read
        if extension(path) in TABLE_FORMATS and len(content) <= allowed:
            with suppress(InputError):
                table = read_table(path)
        text = content[:allowed].decode(errors="replace") if is_text else ""
        yield Contents(name, text, table, cut_short=is_read and len(content) > allowed)


def _start(path: Path, size: int) -> bytes:
    try:
        with xopen(path, "rb", threads=0) as file:
            return file.read(max(size, 4096))
    except Exception:  # Each codec has errors of its own, and a run could not read it either.
        return b""
