"""Leakage between two files, with no benchmark to say what their columns hold."""

import re
from dataclasses import replace

from audit.columns import read_column
from audit.findings import Finding, Notes
from audit.leakage.assess import note_leakage, note_unavailable, reference_worth
from audit.leakage.result import Leakage
from audit.leakage.subjects import note_ungrouped
from audit.metrics.rule import Rule
from audit.values import NotChecked
from harness.errors import InputError
from harness.formats.arrays import ARRAYS
from harness.formats.table import Table, header_key
from harness.items.kinds.samples import Samples
from harness.items.overlap import Roles, read_overlap

_ID_HEADER = re.compile(r"(.*_)?(id|idx|index|uuid)|row|")
_MAX_CLASSES = 20


class SplitReport(Leakage):
    """What `benchvet leakage` prints. Rows are named by their number, from 0."""

    findings: tuple[Finding, ...]
    not_checked: tuple[NotChecked, ...]


def compare_splits(
    train: Table, test: Table, named: Roles, label: str | None, unavailable: list[str]
) -> SplitReport:
    """Compare `named.kinds`, or else every column that both have and that plays no other role."""
    if named.group_pattern is not None:
        try:
            re.compile(named.group_pattern)
        except re.error as error:
            raise InputError("--group-pattern", f"is not a regular expression: {error}.") from None
        if named.group is None:
            raise InputError("--group-pattern", "needs --group, the column to search.")
    for table in (train, test):
        if not len(table):
            raise InputError(table.path, "has no rows.")
    common = [name for name in test.frame if train.find(name)]
    if not common:
        raise InputError(
            test.path, f"has no column in common with {train.path}. Match the headers."
        )
    ids = [*named.ids, *(name for name in common if _is_id(name, train, test))]
    ids += filter(None, (named.site, named.device))
    chosen = [name for name, kind in named.kinds.items() if not isinstance(kind, Samples)]
    timed = named.window and named.window.start and (named.window.start, named.window.end)
    chosen += filter(None, timed) if chosen and timed else ()
    inputs = chosen or [name for name in common if not label or name != test.column(label)]
    taken = {test.column(name) for name in (*named.ids, *named.kinds, label) if name}
    candidates = [name for name in common if name not in taken]
    guess = [role for role in ("group", "site") if getattr(named, role) is None]
    overlap = read_overlap(
        train, test, replace(named, inputs=inputs, ids=ids, guess=guess), candidates
    )
    notes = Notes()
    ids = [*map(str, range(len(train))), *map(str, range(len(test)))]
    known = [*train.text(label), *test.text(label)] if label and overlap.images else None
    found = overlap.summary(ids, notes, known)
    note_leakage(found, overlap, notes, _option)
    if named.group is None and overlap.subjects is None:
        note_ungrouped(train, candidates, notes)
    if test.path.suffix.lower() in ARRAYS and overlap.windows and overlap.windows.names:
        notes.skip(
            "leakage.duplicates",
            f"{test.path.name} was read as one recording, so its rows were not compared as items.",
            "If each row is an item or a short window, save both sides as tables.",
        )
    given = [name for name in unavailable if train.find(name) or test.column(name)]
    note_unavailable("The data holds", given, notes)
    worth = None
    if overlap.images:
        if overlap.leaked:
            reason = "The score without the leaked images needs a model's predictions."
            notes.skip("leakage.worth", reason, "Give them to `benchvet audit`.")
    elif label:
        labels = [*_labels(train, label), *_labels(test, label)]
        column = read_column(labels)
        measured = column.values is not None and len(column.names) > _MAX_CLASSES
        worth = reference_worth(overlap, Rule("mae" if measured else "accuracy"), labels, notes)
    else:
        notes.skip(
            "leakage.worth", "No column is known to hold the label.", "Name it with --label."
        )
    return SplitReport(
        **{**dict(found), "worth": worth, "unavailable": tuple(given)},
        findings=tuple(notes.findings),
        not_checked=tuple(
            note.model_copy(update={"check": note.check.removeprefix("leakage.")})
            for note in notes.not_checked
        ),
    )


def _option(key: str) -> str:
    name = "window" if key == "window.length" else key.removeprefix("window.")
    return f"--{name.replace('_', '-')}"


def _is_id(name: str, *tables: Table) -> bool:
    """A copied row with a new id is still a copy."""
    return bool(_ID_HEADER.fullmatch(header_key(name))) and all(
        len(set(table.text(name))) == len(table) for table in tables
    )


def _labels(table: Table, column: str) -> list[str]:
    cells = [cell.strip() for cell in table.text(column)]
    if "" in cells:
        raise InputError(
            table.path,
            f"--label: {column!r} is empty in data row {cells.index('') + 1}. Fill it in.",
        )
    return cells
