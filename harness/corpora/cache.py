"""Finished pieces, by what was looked for and what the piece held, or its URL and ETag."""

import hashlib
import secrets
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import msgspec

from audit.contamination.search import METHOD, Search
from harness.corpora.database import cache_database
from harness.corpora.tasks import Reading, Task

FILE_NAME = "scans-1.sqlite"
_READERS = 3
"""Raised when a reader would give another account of the same bytes."""
_SCHEMA = """
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS secret (id INTEGER PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS readings (
        key BLOB, digest BLOB, reading BLOB NOT NULL, PRIMARY KEY (key, digest)
    );
"""


def question(search: Search) -> bytes:
    """All that a reading depends on, besides the text and how it is stored."""
    method = (METHOD, version("benchvet"), unicodedata.unidata_version, bool(search.rules))
    model = search.paraphrases.embed.identity if search.paraphrases else None
    return ascii((_READERS, method, model, search.sought)).encode()


class Cache:
    def __init__(self, database: sqlite3.Connection, search: Search) -> None:
        self._database = database
        with database:
            database.executescript(_SCHEMA)
            database.execute("INSERT OR IGNORE INTO secret VALUES (1, ?)", [secrets.token_bytes()])
        (secret,) = database.execute("SELECT value FROM secret").fetchone()
        self._question = hashlib.sha256(secret + question(search)).digest()

    def prepare(self, task: Task) -> Task:
        """Tell the task which contents need no scan. Only those of its own size can match."""
        piece, shard = task.piece, task.piece.shard
        kind = shard.vocabulary.identity if shard.vocabulary else shard.format
        how = (task.fields, kind, shard.incidental, not piece.start, piece.row_groups)
        key = hashlib.sha256(self._question + ascii((how, piece.size)).encode()).digest()
        rows = self._database.execute("SELECT digest FROM readings WHERE key = ?", [key])
        return replace(task, key=key, known=frozenset(digest for (digest,) in rows))

    def load(self, task: Task, digest: bytes | None) -> Reading:
        (stored,) = self._database.execute(
            "SELECT reading FROM readings WHERE key = ? AND digest = ?", [task.key, digest]
        ).fetchone()
        return msgspec.msgpack.decode(stored, type=Reading)

    def store(self, finished: Sequence[tuple[Task, bytes | None, Reading]]) -> None:
        """Keep those that were read to the end. The others may do better next time."""
        rows = [
            (task.key, digest, msgspec.msgpack.encode(reading))
            for task, digest, reading in finished
            if not reading.account.unread
        ]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO readings VALUES (?, ?, ?)", rows)


@contextmanager
def open_cache(folder: Path | None, search: Search) -> Iterator[Cache | None]:
    if folder is None:
        yield None
        return
    with cache_database(folder / FILE_NAME) as database:
        yield Cache(database, search)
