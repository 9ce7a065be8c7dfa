"""Searches a submission's own files for held-out items with their answers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from xopen import xopen

from harness.checks.answer_key import AnswerKey, tokens
from harness.config.rebuild import MIB
from harness.errors import InputError
from harness.formats.limits import TABLE_FORMATS, extension
from harness.formats.table import read_table

FILE_BYTES = 16 * MIB
TOTAL_BYTES = 64 * MIB


@dataclass(frozen=True)
class Leak:
    file: str
    ids: tuple[str, ...]


@dataclass(frozen=True)
class Search:
    leaks: tuple[Leak, ...]
    unread: int
    """Files that were passed over, whole or in part, for their size."""


def search_files(files: Mapping[str, Path], keys: Sequence[AnswerKey]) -> Search:
    """Small files go first, so that padding with large ones hides nothing."""
    leaks, unread, room = [], 0, TOTAL_BYTES
    for name, path in sorted(files.items(), key=lambda file: file[1].stat().st_size):
        allowed = max(min(FILE_BYTES, room), 0)
        content = _start(path, allowed + 1)
        is_text = b"\0" not in content[:4096]
        table = None
        if is_text or extension(path) in TABLE_FORMATS:
            room -= len(content)
            unread += len(content) > allowed
        if extension(path) in TABLE_FORMATS and len(content) <= allowed:
            with suppress(InputError):
                table = read_table(path)
        words = tokens(content[:allowed].decode(errors="replace")) if is_text else ()
        if ids := tuple(item for key in keys for item in key.leaked_ids(words, table)):
            leaks.append(Leak(name, ids))
    return Search(tuple(leaks), unread)


def _start(path: Path, size: int) -> bytes:
    try:
        with xopen(path, "rb", threads=0) as file:
            return file.read(max(size, 4096))
    except Exception:  # Each codec has errors of its own, and a run could not read it either.
        return b""
