"""The SQLite file behind a cache of scans or lookups."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from harness.errors import HarnessError


@contextmanager
def cache_database(path: Path) -> Iterator[sqlite3.Connection]:
    # What it holds quotes the items, which may be private.
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            yield database
    except (sqlite3.Error, msgspec.DecodeError, zlib.error) as error:
        raise HarnessError(
            f"{path}: the scan cache cannot be used: {error}. Free some space, or delete the file."
        ) from None
