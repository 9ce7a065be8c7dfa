"""What two tables share: subjects, sites, devices, rows and time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from audit.arrays import Codes
from audit.cells import canonical, each_distinct, extract
from audit.columns import Column, read_column
from audit.findings import Notes
from audit.leakage.repeats import Repeats, find_repeats, is_prose
from audit.leakage.result import Leakage, Repeat
from harness.errors import InputError
from harness.formats.table import Table

_EXAMPLES = 20


@dataclass(frozen=True)
class Roles:
    """The columns that both tables have, by what they hold."""

    inputs: Sequence[str]
    texts: Sequence[str] = ()
    """The inputs that are prose. By default they are recognised."""
    ids: Sequence[str] = ()
    group: str | None = None
    group_pattern: str | None = None
    site: str | None = None
    device: str | None = None
    time: str | None = None
    clock_drift: float = 0


@dataclass(frozen=True, eq=False)
class Overlap:
    """Rows are named by position: the training rows, and then the test rows."""

    train: Table
    test: Table
    roles: Roles
    _read: dict[str, Column] = field(default_factory=dict)

    @property
    def split(self) -> int:
        return len(self.train)

    @cached_property
    def compared(self) -> list[str]:
        apart = {self.test.column(name) for name in self._identities}
        return [name for name in self.roles.inputs if self.test.column(name) not in apart]

    @cached_property
    def inputs(self) -> list[Column]:
        return [self._column(name) for name in self.compared]

    @cached_property
    def subjects(self) -> Codes | None:
        return self._units(self.roles.group, self.roles.group_pattern)

    @cached_property
    def repeats(self) -> Repeats | None:
        if not self.inputs:
            return None
        texts = list(map(self._column, self.roles.texts)) or list(filter(is_prose, self.inputs))
        identities = list(map(self._column, self._identities))
        return find_repeats(self.inputs, identities, texts, self.split)

    @cached_property
    def leaked(self) -> list[int]:
        """Positions in the test table of rows with a shared subject, or repeated beyond chance."""
        rows = {row - self.split for row in self.repeats.leaks} if self.repeats else set()
        if self.subjects is not None:
            known = np.isin(self.subjects[self.split :], self._shared(self.subjects))
            rows |= set(np.flatnonzero(known).tolist())
        return sorted(rows)

    def summary(self, ids: Sequence[str], notes: Notes) -> Leakage:
        """The counts. `ids` names the training rows and then the test rows."""
        subjects, repeats = self.subjects, self.repeats
        units = {
            "shared_groups": subjects,
            "shared_sites": self._units(self.roles.site),
            "shared_devices": self._units(self.roles.device),
        }
        shared = {key: len(self._shared(u)) for key, u in units.items() if u is not None}
        for key, codes in units.items():
            if codes is not None and (blank := int((codes < 0).sum())):
                notes.skip(f"leakage.{key}", f"{blank:,} rows leave it empty.", "Fill them in.")
        near = repeats.near_duplicates if repeats else None
        leaks = list(repeats.leaks.items()) if repeats else []
        return Leakage(
            train_rows=len(self.train),
            test_rows=len(self.test),
            shared_groups=shared.get("shared_groups"),
            test_groups=None if subjects is None else len(set(subjects[self.split :]) - {-1}),
            shared_sites=shared.get("shared_sites"),
            shared_devices=shared.get("shared_devices"),
            duplicates=len(repeats.duplicates) if repeats else None,
            chance_duplicates=len(repeats.coincidences) if repeats else None,
            near_duplicates=None if near is None else len(near),
            later_rows=self._later(notes),
            leaked_rows=len(self.leaked),
            compared=tuple(self.compared[:100]),
            repeats=tuple(
                Repeat(
                    test_id=ids[row],
                    train_id=ids[link.train],
                    kind="near_duplicate" if near and row in near else "duplicate",
                    similarity=link.similarity,
                )
                for row, link in leaks[:_EXAMPLES]
            ),
        )

    @property
    def _identities(self) -> list[str]:
        return list(filter(None, (*self.roles.ids, self.roles.group, self.roles.time)))

    def _column(self, name: str) -> Column:
        if name not in self._read:
            self._read[name] = read_column([*self.train.text(name), *self.test.text(name)])
        return self._read[name]

    def _units(self, name: str | None, pattern: str | None = None) -> Codes | None:
        """A code for each subject, site or device, and -1 where none is named."""
        if name is None:
            return None
        named: list[str | None] = []
        for table in (self.train, self.test):
            cells = table.text(name)
            found = extract(pattern, cells)
            for row, (cell, unit) in enumerate(zip(cells, found, strict=True), 1):
                if cell.strip() and not unit:
                    problem = f"--group-pattern finds nothing in {cell[:80]!r} (data row {row})."
                    raise InputError(table.path, f"{problem} Correct the pattern.")
            if not any(cell.strip() for cell in cells):
                raise InputError(table.path, f"column {name!r} is empty. Fill it in.")
            named += each_distinct(lambda unit: canonical(unit) or None, found, None)
        codes: Codes = pd.factorize(np.array(named, dtype=object))[0]
        return codes

    def _shared(self, codes: Codes) -> Codes:
        both = np.intersect1d(codes[: self.split], codes[self.split :])
        return both[both >= 0]

    def _later(self, notes: Notes) -> int | None:
        if (name := self.roles.time) is None:
            return None
        times = self._column(name).values
        if times is None:
            dates = pd.concat([self.train.dates(name), self.test.dates(name)])
            times = (dates - dates.min()).dt.total_seconds().to_numpy()
        train, test = np.split(times, [self.split])
        if undated := int(np.isnan(times).sum()):
            notes.skip("leakage.later_rows", f"{undated:,} rows have no time.", "Fill them in.")
        if np.isnan(train).all() or np.isnan(test).all():
            return None
        return int((train > np.nanmin(test) + self.roles.clock_drift).sum())
