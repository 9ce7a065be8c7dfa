"""Checks the ledger against its own chain, and against the heads that reports carry."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from audit.reuse.result import ChainHead
from audit.values import NotChecked, Value
from harness.errors import InputError
from harness.formats.limits import open_text
from harness.ledger.entry import GENESIS
from harness.ledger.store import Ledger, read_row

MAX_PROBLEMS = 20


class Verification(Value):
    intact: bool
    entries: int
    head: str
    reports: int
    """How many earlier reports it was checked against."""
    problems: tuple[str, ...]
    """The first few."""
    not_checked: tuple[NotChecked, ...] = ()


class _HasHead(Value):
    """A report, or any other output that carries the chain's head."""

    ledger: ChainHead


_NO_REPORTS = NotChecked(
    check="truncation",
    reason="A chain that was cut short or wholly rewritten can still agree with itself.",
    supply="Name earlier reports to check it against.",
)


def verify(ledger: Ledger, reports: Sequence[Path]) -> Verification:
    heads = {path: _read_head(path) for path in reports}
    ledger.query("BEGIN")
    problems = list(_breaks(ledger))
    for path, head in heads.items():
        found = ledger.query("SELECT hash FROM entries WHERE number = ?", head.entries)
        if head.entries and not found:
            problems.append(f"{path} saw entry {head.entries}, which is gone.")
        elif head.entries and found[0][0] != head.head:
            problems.append(f"{path} saw another entry {head.entries}: the chain was rewritten.")
    last = ledger.query("SELECT CAST(hash AS TEXT) FROM entries ORDER BY number DESC LIMIT 1")
    return Verification(
        intact=not problems,
        entries=ledger.query("SELECT count(*) FROM entries")[0][0],
        head=str(last[0][0]) if last else GENESIS,
        reports=len(heads),
        problems=tuple(problems[:MAX_PROBLEMS]),
        not_checked=() if heads else (_NO_REPORTS,),
    )


def _breaks(ledger: Ledger) -> Iterator[str]:
    previous, expected = GENESIS, 1
    for row in ledger.rows():
        if row["number"] != expected:
            yield _removed(expected, row["number"] - 1)
        elif not _follows(row, previous):
            yield f"Entry {row['number']} was edited."
        previous, expected = str(row["hash"]), row["number"] + 1
    if ledger.highest_number() >= expected:
        yield _removed(expected, ledger.highest_number())


def _follows(row: dict[str, object], previous: str) -> bool:
    try:
        return read_row(row).hash_after(previous) == row["hash"]
    except (ValueError, TypeError):
        return False


def _removed(first: int, last: int) -> str:
    which = f"Entry {first} was" if first >= last else f"Entries {first} to {last} were"
    return f"{which} removed."


def _read_head(path: Path) -> ChainHead:
    with open_text(path / "report.json" if path.is_dir() else path, whole=True) as text:
        content = text.read()
    try:
        return _HasHead.model_validate_json(content).ledger
    except ValidationError:
        raise InputError(
            path, "carries no ledger head. Give the report.json of an audit that was scored."
        ) from None
