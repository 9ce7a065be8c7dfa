"""Keeps what has been measured of stored answers, by content, so that it is never out of date."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from msgspec import DecodeError, msgpack

from audit.data import Runs
from audit.stored import Stored
from harness.config.project import Project
from harness.hashing import code_digest

T = TypeVar("T")

FILE_NAME = "scores.sqlite"
_LIBRARIES = ("benchvet", "numpy", "scipy", "math-verify", "sympy")


@dataclass(frozen=True)
class ScoreCache:
    """A look has been spent by now, so a cache that cannot be used only costs time."""

    project: Project

    def each(
        self, terms: object, stored: Sequence[Stored], measure: Callable[[Runs], T], kind: type[T]
    ) -> list[T]:
        if not stored:
            return []
        key = hashlib.sha256(ascii((code_digest(_LIBRARIES), terms)).encode()).digest()
        known: dict[bytes, T] = {}
        with self._unless_broken(), self._opened() as link:
            decode = msgpack.Decoder(kind).decode
            rows = link.execute("SELECT answers, result FROM measured WHERE terms = ?", [key])
            known = {answers: decode(result) for answers, result in rows}
        absent = {one.digest: one for one in stored if one.digest not in known}
        if new := {answers: measure(one.runs) for answers, one in absent.items()}:
            with self._unless_broken(), self._opened() as link, link:
                added = ((key, answers, msgpack.encode(result)) for answers, result in new.items())
                link.executemany("REPLACE INTO measured VALUES (?, ?, ?)", added)
        known |= new
        return [known[one.digest] for one in stored]

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.project.cache / FILE_NAME)) as link:
            link.execute(
                """CREATE TABLE IF NOT EXISTS measured (
                    terms BLOB, answers BLOB, result BLOB, PRIMARY KEY (terms, answers)
                )"""
            )
            yield link

    @contextmanager
    def _unless_broken(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError):
            pass  # It is full, read-only or busy.
        except (sqlite3.DatabaseError, DecodeError):
            with suppress(OSError):
                (self.project.cache / FILE_NAME).unlink()
