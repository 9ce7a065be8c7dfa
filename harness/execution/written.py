"""Reads the file of predictions that a repository's code already writes."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from audit.cells import canonical
from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from harness.config.repository import Writes
from harness.errors import InputError
from harness.execution.outputs import Outputs
from harness.formats.cells import listed
from harness.formats.documents import read_json
from harness.formats.headless import is_number, read_array, read_headless
from harness.formats.limits import COMPRESSED, extension, open_text, peek
from harness.formats.predictions import align
from harness.formats.saving import format_of
from harness.formats.table import Table
from harness.runners.interface import Fault

_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?[eE][-+]\d\d")
_FLAT_LIST = re.compile(r"\s*\[\s*[^\s{\]]")


def output_name(writes: Writes) -> str:
    """Of the same format, and with nothing in it that a submission chose."""
    path = Path(writes.path.lower())
    known = extension(path) if format_of(path) != "csv" else ".csv"
    return f"written{known}{path.suffix if path.suffix in COMPRESSED else ''}"


def read_written(
    left: Outputs,
    writes: Writes,
    ids: Sequence[str],
    rows: Sequence[str],
    notes: Notes,
    rule: Rule | None = None,
) -> Predictions:
    """The answers in the order of `ids`. `rows` are those ids in the order of the run's file."""
    try:
        names = () if writes.prediction or writes.probability else _column_names(rule)
        table = _table(left, writes, len(rows), wide=bool(names))
        if writes.id is None and len(table) != len(rows):
            problem = f"has {len(table):,} rows for {len(rows):,} items, and no `id` to go by."
            raise InputError(table.path, problem)
        columns = {"id": _cells(table, writes.id) if writes.id else list(rows)}
        if wide := _by_name(table, writes, names):
            return align(Table(table.path, pd.DataFrame(wide | columns)), ids, notes, rule)
        if writes.probability or table.find("probability"):
            columns["probability"] = _cells(table, writes.probability or "probability")
        if writes.prediction or not writes.probability or table.find("prediction"):
            cells = _cells(table, writes.prediction or _only_answer(table, writes))
            columns["prediction"] = [writes.classes.get(canonical(cell), cell) for cell in cells]
        table = Table(table.path, pd.DataFrame(columns, dtype=object))
        return left.loaded(align(table, ids, notes, rule))
    except InputError as error:
        reason = f"{writes.path} is not a table of predictions as `writes` describes it."
        log = f"{left.ending.log}\n{writes.path}: {error.problem}"
        raise Fault("invalid-output", reason, log) from None


def _column_names(rule: Rule | None) -> tuple[str, ...]:
    """In the order of a file with no header: labels as listed, and classes as sorted by NumPy."""
    if rule is None or not rule.per_class:
        return rule.labels if rule else ()
    classes = sorted({*rule.per_class, *rule.classes})
    return tuple(sorted(classes, key=float) if all(map(is_number, classes)) else classes)


def _by_name(table: Table, writes: Writes, names: Sequence[str]) -> dict[str, list[str]]:
    """The columns of a file that has one for each label or class. Otherwise none."""
    own = [name for name in table.frame if name != (writes.id and _column(table, writes.id))]
    if not names or len(own) < 2:
        return {}
    numbered = list(table.frame) == [str(n + 1) for n in range(table.frame.shape[1])]
    headers = names if numbered and len(own) == len(names) else own
    return {
        header: _plain(table.text(name))
        for header, name in zip(headers, own, strict=True)
        if name != table.find("id")
    }


def _table(left: Outputs, writes: Writes, items: int, *, wide: bool) -> Table:
    path = left.folder / left.name
    kind, named = format_of(path), (writes.id, writes.prediction, writes.probability)
    if kind == "npy":
        return _numbered(path, read_array(path))
    if kind == "json" and _FLAT_LIST.match(peek(path)):
        rows = [row if isinstance(row, list) else [row] for row in read_json(path)]
        if len(set(map(len, rows))) > 1:
            raise InputError(path, "has rows of different lengths.")
        return _numbered(path, pd.DataFrame(rows, dtype=object))
    if kind != "csv" or not all(name is None or name.isdecimal() for name in named):
        return left.table()
    # No column is asked for by name, so only the number of lines shows whether there is a header.
    with open_text(path) as stream:
        lines = [line.rstrip("\r\n") for line in stream]
    if named == (None, None, None) and len(lines) == items and not wide:
        return _numbered(path, pd.DataFrame(lines, dtype=object))
    table = read_headless(path)
    # pandas calls its columns 0, 1 and so on. Any other line of numbers is a row too many.
    first = [cell for cell in table.frame.iloc[0] if cell]
    is_row = all(map(is_number, first)) and first != list(map(str, range(len(first))))
    if len(table) != items + 1 or is_row:
        return table
    return table.take(range(1, len(table))) if any(named) else left.table()


def _numbered(path: Path, frame: pd.DataFrame) -> Table:
    return Table(path, frame.set_axis([str(n + 1) for n in range(frame.shape[1])], axis=1))


def _only_answer(table: Table, writes: Writes) -> str:
    others = [name for name in table.frame if name != (writes.id and _column(table, writes.id))]
    if not table.find("prediction") and len(others) != 1:
        raise InputError(table.path, f"has the columns {listed(others)}. Name the `prediction`.")
    return table.find("prediction") or others[0]


def _column(table: Table, name: str) -> str:
    names = list(table.frame)
    numbered = name.isdecimal() and len(name) < 9 and 0 < int(name) <= len(names)
    return str(names[int(name) - 1]) if numbered else table.column(name)


def _cells(table: Table, name: str) -> list[str]:
    return _plain(table.text(_column(table, name)))


def _plain(cells: list[str]) -> list[str]:
    """NumPy saves the class 1 as 1.000000000000000000e+00."""
    return [canonical(repr(float(c))) if _SCIENTIFIC.fullmatch(c) else c for c in cells]
