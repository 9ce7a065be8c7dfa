"""Cleans one shard, the same in this process, in another, or on another machine."""

import os
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from audit.contamination.holders import Holder
from audit.contamination.search import Search
from harness.corpora.account import Account, Document, UnreadableError
from harness.corpora.cleaning.folder import Folder
from harness.corpora.cleaning.writers import TITLE, write_without
from harness.corpora.pieces import Piece
from harness.corpora.reading import note_no_text
from harness.corpora.shards import Shard
from harness.corpora.streams import breaking_off
from harness.corpora.tasks import search_piece, version_of
from harness.errors import HarnessError
from harness.writing import write_together


@dataclass(frozen=True)
class Task:
    shard: Shard
    fields: tuple[str, ...]
    folder: Folder
    names: tuple[str, ...]
    """In the folder: the shard's, and then those of its companions."""
    key: str | None
    """It stands for the items and this version of the shard. None if a change would not show."""


@dataclass
class Outcome:
    """What a shard's marker holds."""

    key: str | None
    account: Account
    holders: list[Holder] = field(default_factory=list)
    written: list[tuple[int, int]] = field(default_factory=list)
    """The size and time of each file. A text file that holds an item has none."""


class _Account(Account):
    def unnumbered(self, text: str) -> Document:
        return TITLE, super().unnumbered(text)[1]


def outcome_of(task: Task) -> Outcome | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.msgpack.decode(task.folder.marker(task.names[0]).read_bytes(), type=Outcome)
    return None


def is_done(task: Task) -> bool:
    done = outcome_of(task)
    if not (task.key and done) or done.key != task.key or done.account.unread:
        return False
    return done.written == _written(task)


def _written(task: Task) -> list[tuple[int, int]]:
    paths = (task.folder.path / name for name in task.names)
    return [(s.st_size, s.st_mtime_ns) for s in (path.stat() for path in paths if path.exists())]


def run_tasks(search: Search, tasks: Sequence[Task]) -> int:
    """Leave a marker for each, and return the bytes that were read."""
    for task in tasks:
        if not task.folder.drafts.is_dir():
            raise HarnessError(f"a worker cannot see {task.folder.path}. Use shared storage.")
        try:
            outcome = _clean(search, task)
        except UnreadableError as error:
            outcome = Outcome(None, Account(unread=[(None, str(error))]))
        write_together([(task.folder.marker(task.names[0]), msgspec.msgpack.encode(outcome))])
    return sum(task.shard.size for task in tasks)


def _clean(search: Search, task: Task) -> Outcome:
    """A shard that was not searched to its end is not written, since the rest may hold items."""
    with breaking_off():
        version = version_of(task.shard)
    account, holders, as_text = _search(search, task.shard, task.fields)
    note_no_text(task.shard, task.fields, [account])
    if account.unread:
        return Outcome(None, account)
    dropped = {holder.record for holder in holders}
    if dropped and (as_text or not account.records):
        return Outcome(task.key, account, holders)
    with TemporaryDirectory(dir=task.folder.drafts) as scratch:
        drafts = [Path(scratch, Path(name).name) for name in task.names]
        _write(task, dropped, drafts)
        with breaking_off():
            if version_of(task.shard) != version:
                raise UnreadableError("The file changed while it was read. Clean it again.")
        if dropped:
            _confirm(
                search, task, drafts, None if TITLE in dropped else account.records - len(dropped)
            )
        for draft, name in zip(drafts, task.names, strict=True):
            (task.folder.path / name).parent.mkdir(parents=True, exist_ok=True)
            draft.replace(task.folder.path / name)
    return Outcome(task.key, account, holders, _written(task))


def _search(
    search: Search, shard: Shard, fields: Sequence[str]
) -> tuple[Account, list[Holder], bool]:
    return search_piece(
        Piece(shard), fields, lambda text, read: search.holders(text, lambda: read.size), _Account
    )


def _write(task: Task, dropped: Collection[int], drafts: Sequence[Path]) -> None:
    try:
        with ExitStack() as stack:
            outs = [stack.enter_context(draft.open("xb")) for draft in drafts]
            write_without(task.shard, task.fields, dropped, outs)
        for draft in drafts:
            # A network file system may report a full disk only now.
            with draft.open("ab") as file:
                os.fsync(file.fileno())
    except OSError as error:
        raise HarnessError(
            f"{task.folder.path / task.names[0]} could not be written: {error.strerror or error}. "
            "Run it again to resume."
        ) from None


def _confirm(search: Search, task: Task, drafts: Sequence[Path], records: int | None) -> None:
    """Scan what was written, since a file's layout is told from its content, which has changed."""
    shard, *companions = (
        replace(source, location=str(draft), size=draft.stat().st_size, etag=None)
        for source, draft in zip((task.shard, *task.shard.companions), drafts, strict=True)
    )
    if records == 0:
        return
    account, left, _ = _search(search, replace(shard, companions=tuple(companions)), task.fields)
    if left or account.unread or records not in (None, account.records):
        raise UnreadableError(
            "Without its matching records the file reads differently. Save it as JSON Lines."
        )
