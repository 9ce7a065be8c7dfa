"""The unit of work, the same in this process, in another, or on another machine."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cryptography.hazmat.primitives.poly1305 import Poly1305

from audit.contamination.batch import Batch
from audit.contamination.search import Search
from audit.contamination.tally import Tally
from harness.corpora.account import BATCH, Account, UnreadableError
from harness.corpora.fields import MissingFieldError
from harness.corpora.pieces import Piece
from harness.corpora.reading import no_such_field, read_piece
from harness.corpora.shards import Shard
from harness.corpora.streams import breaking_off

Found = TypeVar("Found")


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
            version = version_of(task.piece.shard)
            digest = None if task.key is None else _digest(task.piece, task.key)
        if digest in task.known:
            return TaskResult(task.number, digest, None)
        reading = _read(search, task)
        with breaking_off():
            if version_of(task.piece.shard) != version:
                reading.account.lose("The file changed while it was read. Scan it again.")
    except UnreadableError as error:
        return TaskResult(task.number, None, Reading(Account(unread=[(None, str(error))]), Tally()))
    return TaskResult(task.number, digest, reading)


def _read(search: Search, task: Task) -> Reading:
    account, tally, _ = search_piece(task.piece, task.fields, lambda text, _: search.scan(text))
    return Reading(account, tally)


def search_piece(
    piece: Piece,
    fields: Sequence[str],
    look: Callable[[Iterator[Batch], Account], Found],
    new_account: type[Account] = Account,
) -> tuple[Account, Found, bool]:
    """What `look` finds in the piece, and whether a file of records had to be read as text."""
    shard, account = piece.shard, new_account()
    try:
        found = look(read_piece(piece, fields, account), account)
        if account.documents or not (shard.incidental and account.unread):
            return account, found, False
    except MissingFieldError as missing:
        if not shard.incidental:
            raise no_such_field(shard.name, fields, missing.present) from None
    account = Account(bad=[(None, "The file has no text field, and was searched as plain text.")])
    return account, look(read_piece(piece, (), account, as_text=True), account), True


def version_of(shard: Shard) -> list[tuple[int, int]]:
    """It changes when a local file, or one beside it that describes it, is written to."""
    states = (Path(file.location).stat() for file in (shard, *shard.companions) if not file.remote)
    return [(status.st_size, status.st_mtime_ns) for status in states]


def _digest(piece: Piece, key: bytes) -> bytes:
    """Poly1305 under a secret key resists crafted collisions, at a seventh of SHA-256's cost."""
    for companion in piece.shard.companions:
        key = hashlib.sha256(key + _digest(Piece(companion), key)).digest()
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
