"""What a server gave for each item, so that a lookup resumes and nothing is asked twice."""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from audit.contamination.lookup import METHOD, Retrieved
from audit.contamination.phrases import Sought
from harness.errors import HarnessError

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
    # Excerpts quote the items, which may be private.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / FILE_NAME
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            yield Cache(database, index)
    except (sqlite3.Error, msgspec.DecodeError, zlib.error) as error:
        raise HarnessError(
            f"{path}: the cache cannot be used: {error}. Free some space, or delete the file."
        ) from None
