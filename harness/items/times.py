"""Reads when each window starts and ends, and on which clock."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse, islice

import numpy as np
import pandas as pd

from audit.arrays import Codes, Floats
from audit.cells import canonical, each_distinct, is_gap, numbers
from audit.leakage.signals.times import Times
from harness.config.signals import Window
from harness.errors import InputError
from harness.formats.table import Table

_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_TWO_PARTS = re.compile(r"\d\d?:[0-5]\d([.,]\d+)?")
_RECORDING = re.compile(
    r"(?i)(rec(ord(ing)?)?|session|trial|file|run|night|visit|exp(eriment)?)(?![a-z])"
)


def read_times(
    tables: tuple[Table, Table], window: Window, clocks: Mapping[str, Codes], group: str | None
) -> tuple[Times, tuple[str, ...], str | None]:
    """The times, the columns that tell clocks apart, and the one of those that was guessed.

    `clocks` holds those that are known already: the subject, and a file.
    """
    assert window.start is not None
    clocks, train = dict(clocks), tables[0]
    if window.recording:
        clocks[window.recording] = _codes(tables, window.recording)
    starts, *given = _seconds(tables, [window.start, *filter(None, [window.end])])
    ends = given[0] if given else starts + (window.length or 0)
    if (empty := ends <= starts).any():
        at = int(empty.argmax())
        table, row = (train, at) if at < len(train) else (tables[1], at - len(train))
        raise InputError(
            table.path,
            f"data row {table.frame.index[row] + 1}: the window does not end after it starts. "
            f"{window.end or window.start!r} should hold the time just after the window.",
        )
    times = Times(starts, ends, _joined(len(starts), *clocks.values()), len(train), window.gap)
    if window.recording is None and times.restart():
        named = (name for name in map(str, train.frame) if _RECORDING.match(name.strip()))
        for name in (name for name in (group, *named) if name and tables[1].find(name)):
            codes = _codes(tables, name)
            apart = replace(times, recordings=_joined(len(starts), times.recordings, codes))
            if 0 <= codes.max() < len(codes) / 2 and not apart.restart():
                return apart, tuple(dict.fromkeys([*clocks, name])), name
    return times, tuple(clocks), None


def _codes(tables: Sequence[Table], name: str) -> Codes:
    cells = [cell for table in tables for cell in table.text(name)]
    named = each_distinct(lambda cell: canonical(cell) or None, cells, None)
    codes: Codes = pd.factorize(np.array(named, dtype=object))[0]
    return codes


def _joined(rows: int, *parts: Codes) -> Codes:
    codes = np.zeros(rows, dtype=np.intp)
    for part in parts:
        both = pd.factorize(codes * (part.max() + 1) + part)[0]
        codes = np.where((codes < 0) | (part < 0), -1, both)
    return codes


def _seconds(tables: Sequence[Table], names: Sequence[str]) -> list[Floats]:
    """Each column, down both tables. Numbers keep their own unit."""
    read = [(table, name, *_column(table, name)) for name in names for table in tables]
    first, first_name, form, _ = read[0]
    for table, name, other, _ in read:
        if other != form:
            problem = f"{name!r} holds {other}, but {first_name!r} in {first.path} holds {form}."
            raise InputError(table.path, f"{problem} Write all times in one way.")
    return list(np.concatenate([values for *_, values in read]).reshape(len(names), -1))


def _column(table: Table, name: str) -> tuple[str, Floats]:
    cells = [cell.strip() for cell in table.text(name)]
    first = list(islice(filterfalse(is_gap, cells), 20))
    if not first:
        raise InputError(table.path, f"column {name!r} is empty. Fill it in.")
    if np.isnan(numbers(first)).mean() < 0.5:
        return "numbers", table.numbers(name)
    if any(map(_CLOCK.fullmatch, first)):
        return "times such as 00:01:30", _elapsed(table, name, cells)
    if _TWO_PARTS.fullmatch(first[0]):
        raise InputError(
            table.path,
            f"column {name!r}: {first[0]!r} lacks its hours or its seconds, as when a spreadsheet "
            "saves a time as it is shown. Write it in full, as 00:01:30.5, or in seconds.",
        )
    return "dates", (table.dates(name) - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()


def _elapsed(table: Table, name: str, cells: list[str]) -> Floats:
    seconds = np.full(len(cells), np.nan)
    for at, cell in enumerate(cells):
        if found := _CLOCK.fullmatch(cell):
            parts = [float(part.replace(",", ".")) for part in found.groups("0")]
            seconds[at] = np.dot(parts, [86400, 3600, 60, 1])
        elif not is_gap(cell):
            place = f"column {name!r}, data row {table.frame.index[at] + 1}"
            raise InputError(table.path, f"{place}: {cell[:80]!r} is not a time such as 00:01:30.")
    return seconds
