"""The ledger as text, one entry a line, for a leaderboard that keeps it in git."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from audit.values import Value
from harness.config.document import describe
from harness.errors import InputError
from harness.formats.limits import open_text, peek
from harness.ledger.entry import GENESIS, Entry
from harness.ledger.items import Version
from harness.ledger.outside import Recorded
from harness.ledger.store import Ledger

FORMAT = "benchvet-ledger"


class Header(Value):
    format: Literal["benchvet-ledger"] = "benchvet-ledger"
    version: Literal[1] = 1


def export_lines(ledger: Ledger) -> Iterator[str]:
    """A later export starts with the whole of an earlier one, so a diff shows only new lines."""
    yield Header().model_dump_json()
    for entry in ledger.entries():
        yield json.dumps({"number": entry.number} | entry.content() | {"hash": entry.hash})


def is_export(path: Path) -> bool:
    return path.is_file() and f'"{FORMAT}"' in peek(path)[:100]


def fast_forward(ledger: Ledger, path: Path) -> Recorded:
    """Append what the export has beyond the ledger. Refuse it if the two have parted ways."""
    theirs = _read_export(path)
    with ledger.writing():
        ours = ledger.query("SELECT hash FROM entries ORDER BY number")
        for entry, (digest,) in zip(theirs, ours, strict=False):
            if entry.hash != digest:
                raise InputError(
                    path,
                    f"is a fork: it and the ledger differ from entry {entry.number} on. "
                    "Nothing was imported. Keep one writer, and import before each audit.",
                )
        if ledger.highest_number() != len(ours):
            raise InputError(
                ledger.path, "has lost entries. Move it aside, and import into a new ledger."
            )
        added = ledger.append(theirs[len(ours) :])
        return Recorded(
            source="ledger",
            added=len(added),
            already_recorded=len(theirs) - len(added),
            ledger=ledger.head(),
        )


def _read_export(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    with open_text(path) as text:
        lines = [(number, line) for number, line in enumerate(text, 1) if line.strip()]
    for position, (number, line) in enumerate(lines):
        try:
            if position == 0:
                Header.model_validate_json(line)
                continue
            entry = Entry.model_validate_json(line)
            if entry.kind in ("data", "items"):
                Version.model_validate(entry.detail)
        except ValidationError as error:
            raise InputError(path, f"line {number}: {describe(error)}") from None
        previous = entries[-1].hash if entries else GENESIS
        if entry.number != position or entry.hash != entry.hash_after(previous):
            raise InputError(
                path, f"line {number}: the chain breaks here. A line was edited, moved or removed."
            )
        entries.append(entry)
    return entries
