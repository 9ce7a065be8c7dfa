"""The unit of work, the same in this process, in another, or on another machine."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.poly1305 import Poly1305

from audit.contamination.search import Search
from audit.contamination.tally import Tally
from harness.corpora.account import BATCH, Account, UnreadableError
from harness.corpora.fields import MissingFieldError
from harness.corpora.pieces import Piece
from harness.corpora.reading import no_such_field, read_piece
from harness.corpora.streams import breaking_off


@dataclass(frozen=True)
class Task:
    number: int
    piece: Piece
    fields: tuple[str, ...]
    key: bytes | None = None
    """For the digest of its content. None where nothing is cached."""
    known: frozenset[bytes] = frozenset()
    """Digests that the cache can answer, so that workers need no access to it."""


@dataclass(frozen=True)
class Reading:
    """What one piece held."""

    account: Account
    tally: Tally


@dataclass(frozen=True)
class TaskResult:
    number: int
    digest: bytes | None
    reading: Reading | None
    """None where the cache has it."""


def run_tasks(search: Search, tasks: Sequence[Task]) -> list[TaskResult]:
    return [_run(search, task) for task in tasks]


def _run(search: Search, task: Task) -> TaskResult:
    try:
        with breaking_off():
            version = _version(task.piece)
            digest = None if task.key is None else _digest(task.piece, task.key)
        if digest in task.known:
            return TaskResult(task.number, digest, None)
        reading = _read(search, task)
        with breaking_off():
            if _version(task.piece) != version:
                reading.account.lose("The file changed while it was read. Scan it again.")
    except UnreadableError as error:
        return TaskResult(task.number, None, Reading(Account(unread=[(None, str(error))]), Tally()))
    return TaskResult(task.number, digest, reading)


def _read(search: Search, task: Task) -> Reading:
    shard, account = task.piece.shard, Account()
    try:
        tally = search.scan(read_piece(task.piece, task.fields, account))
        if account.documents or not (shard.incidental and account.unread):
            return Reading(account, tally)
    except MissingFieldError as missing:
        if not shard.incidental:
            raise no_such_field(shard.name, task.fields, missing.present) from None
    account = Account(bad=[(None, "The file has no text field, and was searched as plain text.")])
    return Reading(account, search.scan(read_piece(task.piece, (), account, as_text=True)))


def _version(piece: Piece) -> tuple[int, int] | None:
    if piece.shard.remote:
        return None
    status = Path(piece.shard.location).stat()
    return status.st_size, status.st_mtime_ns


def _digest(piece: Piece, key: bytes) -> bytes:
    """Poly1305 under a secret key resists crafted collisions, at a seventh of SHA-256's cost."""
    if piece.shard.etag:
        return hashlib.sha256(
            key + ascii((piece.shard.location, piece.shard.etag)).encode()
        ).digest()
    digest, buffer = Poly1305(key), memoryview(bytearray(min(BATCH, piece.size or BATCH)))
    ranges = [(piece.start, piece.end and piece.size)]
    if piece.footer is not None:
        ranges.append((piece.footer, None))
    with piece.shard.open() as file:
        for start, left in ranges:
            if start:
                file.seek(start)
            while size := file.readinto(buffer[:left]):
                digest.update(buffer[:size])
                left = left and left - size
    return digest.finalize()
