"""A deployment log: one row for every incoming case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from audit.arrays import Codes, Floats, Mask
from audit.cells import LARGEST, canonical, each_distinct, is_blank
from audit.data import Cells
from audit.metrics.predictions import Predictions

YES_NO = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_INTERVENTION = ("model_version", "interface", "workflow")
_MAX_INTERVENTIONS = 20


class LogError(ValueError):
    """The log cannot be judged. The message gives the cause and the fix."""


@dataclass(frozen=True, eq=False)
class DeploymentLog:
    table: Cells
    columns: Mapping[str, str]
    """The header for each role that the log has."""

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: Sequence[int]) -> Self:
        return replace(self, table=self.table.take(rows))

    def header(self, role: str) -> str:
        if role not in self.columns:
            raise LogError(
                f"has no column for the role `{role}`. Name it under `columns`, or with "
                f"--column {role}=HEADER.",
            )
        return self.columns[role]

    def cells(self, role: str) -> list[str]:
        return each_distinct(str.strip, self.table.text(self.header(role)), "")

    def times(self, role: str) -> Floats:
        """NaN where the time, or the whole column, was not logged."""
        if role not in self.columns:
            return np.full(len(self), np.nan)
        values = readings(self.table, self.columns[role])
        refuse_rows(self.table, self.columns[role], values < 0, "is negative. Correct it.")
        return values

    def events(self, header: str | None) -> Floats:
        """A yes-or-no column as 1 and 0, and NaN where it was not logged."""
        if header is None:
            return np.full(len(self), np.nan)
        values = self.table.numbers(header, YES_NO)
        odd = ~(np.isin(values, (0, 1)) | np.isnan(values))
        refuse_rows(self.table, header, odd, "should be yes or no, or 1 or 0.")
        return values

    @cached_property
    def subjects(self) -> Codes:
        return unit_codes(self.table, self.columns.get("subject"))

    @cached_property
    def answers(self) -> Predictions:
        given = {
            role: tuple(None if is_blank(cell) else cell for cell in self.cells(role))
            for role in ("prediction", "probability")
            if role in self.columns
        }
        if not given:
            self.header("prediction")
        return Predictions(
            given.get("prediction") or given["probability"], given.get("probability")
        )

    def interventions(self) -> list[tuple[dict[str, str], Self]]:
        """The cases of each model version, interface and workflow, in order of appearance."""
        named = pd.DataFrame(
            {role: self.cells(role) for role in _INTERVENTION if role in self.columns}
        )
        # A failed case often logs no version, and must stay in some version's denominator.
        named = named.replace("", None).dropna(axis=1, how="all").ffill().bfill()
        rows: dict[tuple[str, ...], list[int]] = {}
        for row, key in enumerate(named.itertuples(index=False, name=None)):
            rows.setdefault(key, []).append(row)
        if len(rows) > _MAX_INTERVENTIONS:
            raise LogError(
                f"holds {len(rows):,} combinations of {', '.join(named)}, and the limit is "
                f"{_MAX_INTERVENTIONS}. Split the log.",
            )
        parts = [(dict(zip(named, key, strict=True)), self.take(r)) for key, r in rows.items()]
        return parts or [({}, self)]


def readings(table: Cells, header: str) -> Floats:
    values = table.numbers(header, YES_NO)
    refuse_rows(table, header, np.abs(values) > LARGEST, f"is beyond the limit of {LARGEST:g}.")
    return values


def unit_codes(table: Cells, header: str | None) -> Codes:
    """A code for each subject or unit. With no column, each row is its own."""
    if header is None:
        return np.arange(len(table))
    names = np.array(each_distinct(canonical, table.text(header), ""), dtype=object)
    refuse_rows(table, header, names == "", "is empty. Fill it in.")
    codes: Codes = pd.factorize(names)[0]
    return codes


def refuse_rows(table: Cells, header: str, wrong: Mask, problem: str) -> None:
    if wrong.any():
        row = table.frame.index[wrong.argmax()] + 1
        raise LogError(f"column {header!r}, data row {row}: the value {problem}")
