"""The SQLite file that holds the ledger."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from audit.reuse.result import ChainHead
from harness.config.project import Project
from harness.errors import HarnessError
from harness.ledger.entry import GENESIS, Entry

FILE_NAME = "ledger.sqlite"
LOCK_SECONDS = 120

_FIELDS = tuple(Entry.model_fields)
_FIRST = (
    # AUTOINCREMENT remembers the highest number, which shows a tail that was simply deleted.
    """CREATE TABLE entries (
        number INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, time TEXT, items TEXT, team TEXT,
        candidate TEXT, source TEXT, revealed TEXT, feedback TEXT, looks INTEGER, figures INTEGER,
        digits INTEGER, seeds INTEGER, score REAL, lossy INTEGER, key TEXT, detail TEXT, hash TEXT
    )""",
    """CREATE INDEX entries_by_team ON entries (
        kind, items, team, source, revealed, digits, seeds, looks, figures, lossy, time, feedback,
        score
    )""",
    "CREATE INDEX entries_by_key ON entries (key)",
    *(
        f"""CREATE TRIGGER entries_no_{change.lower()} BEFORE {change} ON entries
        BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"""
        for change in ("UPDATE", "DELETE")
    ),
    # The other tables may hold what was withheld. They are never exported.
    "CREATE TABLE item_keys (items TEXT PRIMARY KEY, keys TEXT)",
    "CREATE TABLE answers (items TEXT, key TEXT, runs BLOB, PRIMARY KEY (items, key))",
    """CREATE TABLE entrants (
        items TEXT, key TEXT, team TEXT, candidate TEXT, time TEXT, submission TEXT, answered TEXT,
        PRIMARY KEY (items, key, team, candidate)
    )""",
    "CREATE TABLE holds (token TEXT PRIMARY KEY, benchmark TEXT, team TEXT)",
)
_SECOND = (
    """CREATE TABLE snapshots (
        items TEXT, digest TEXT, snapshot BLOB, PRIMARY KEY (items, digest)
    )""",
    "CREATE TABLE unreported (benchmark TEXT, team TEXT, candidate TEXT)",
)
_MIGRATIONS = (_FIRST, _SECOND)
VERSION = len(_MIGRATIONS)


@dataclass(frozen=True)
class Ledger:
    path: Path
    connection: sqlite3.Connection

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Exclude other writers from the first read, and keep all of the block or none of it."""
        self.connection.execute("BEGIN IMMEDIATE")
        with self.connection:
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Many queries that see one state of the file, and lock it once."""
        self.connection.execute("SAVEPOINT reading")
        try:
            yield
        finally:
            self.connection.execute("RELEASE reading")

    def query(self, sql: str, *values: Any) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    def head(self) -> ChainHead:
        last = self.query("SELECT number, hash FROM entries ORDER BY number DESC LIMIT 1")
        number, digest = last[0] if last else (0, GENESIS)
        return ChainHead(entries=number, head=digest)

    def highest_number(self) -> int:
        """The number of the last entry that was ever written."""
        return int(self.query("SELECT total(seq) FROM sqlite_sequence")[0][0])

    def append(self, drafts: Iterable[Entry]) -> list[Entry]:
        """Number, chain and write the entries. Call it while `writing`."""
        previous, added = self.head().head, []
        for number, draft in enumerate(drafts, self.highest_number() + 1):
            numbered = draft.model_copy(update={"number": number})
            previous = numbered.hash_after(previous)
            added.append(numbered.model_copy(update={"hash": previous}))
        self.connection.executemany(
            f"INSERT INTO entries VALUES ({', '.join(f':{name}' for name in _FIELDS)})",
            (vars(entry) | {"detail": json.dumps(entry.detail)} for entry in added),
        )
        return added

    def rows(self, where: str = "1", *values: Any) -> Iterator[dict[str, Any]]:
        """Entries as they are stored, oldest first."""
        sql = f"SELECT {', '.join(_FIELDS)} FROM entries WHERE {where} ORDER BY number"
        return (dict(zip(_FIELDS, row, strict=True)) for row in self.query(sql, *values))

    def entries(self, where: str = "1", *values: Any) -> list[Entry]:
        try:
            return [read_row(row) for row in self.rows(where, *values)]
        except (ValueError, TypeError):
            raise HarnessError(
                f"{self.path}: an entry is damaged. `benchvet ledger verify` finds it."
            ) from None


def read_row(row: dict[str, Any]) -> Entry:
    return Entry.model_validate(row | {"detail": json.loads(row["detail"])})


@contextmanager
def open_ledger(project: Project) -> Iterator[Ledger]:
    path = project.state / FILE_NAME
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_SECONDS, isolation_level=None)) as link:
            ledger = Ledger(path, link)
            _prepare(ledger)
            yield ledger
    except sqlite3.DatabaseError as error:
        raise HarnessError(f"{path}: the ledger cannot be used: {error}.") from error


def _prepare(ledger: Ledger) -> None:
    def version() -> int:
        return int(ledger.query("PRAGMA user_version")[0][0])

    try:
        if version() < VERSION:
            with ledger.writing():
                for number, statements in enumerate(_MIGRATIONS[version() :], version() + 1):
                    for statement in (*statements, f"PRAGMA user_version = {number}"):
                        ledger.query(statement)
    except sqlite3.OperationalError as error:
        if version() != 1 or not error.sqlite_errorname.startswith("SQLITE_READONLY"):
            raise
        # A read-only copy can still be shown and verified.
        for statement in _SECOND:
            ledger.query(statement.replace("TABLE", "TEMP TABLE"))
    if version() > VERSION:
        raise HarnessError(
            f"{ledger.path}: the ledger has version {version()}, and this benchvet reads "
            f"{VERSION}. Upgrade benchvet."
        )
