"""What a server gave for each item, so that a lookup resumes and nothing is asked twice."""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from audit.contamination.lookup import METHOD, Retrieved
from audit.contamination.phrases import Sought
from harness.corpora.database import cache_database

FILE_NAME = "lookups-1.sqlite"
_SCHEMA = """
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS retrieved (key BLOB PRIMARY KEY, value BLOB NOT NULL);
"""


class Cache:
    def __init__(self, database: sqlite3.Connection, index: object) -> None:
        """`index` tells one index, and one version of it, from another."""
        self._database, self._index = database, index
        database.executescript(_SCHEMA)

    def load(self, sought: Sought) -> Retrieved | None:
        rows = self._database.execute(
            "SELECT value FROM retrieved WHERE key = ?", [self._key(sought)]
        )
        row = rows.fetchone()
        return msgspec.msgpack.decode(zlib.decompress(row[0]), type=Retrieved) if row else None

    def store(self, sought: Sought, got: Retrieved) -> None:
        if not got.failed:
            row = self._key(sought), zlib.compress(msgspec.msgpack.encode(got))
            with self._database:
                self._database.execute("INSERT OR REPLACE INTO retrieved VALUES (?, ?)", row)

    def _key(self, sought: Sought) -> bytes:
        return hashlib.sha256(ascii((METHOD, self._index, sought)).encode()).digest()


@contextmanager
def open_cache(folder: Path | None, index: object) -> Iterator[Cache | None]:
    if folder is None:
        yield None
        return
    with cache_database(folder / FILE_NAME) as database:
        yield Cache(database, index)
