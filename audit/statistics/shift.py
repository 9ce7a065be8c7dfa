"""How one data set's inputs differ from another's."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from audit.arrays import Floats, Mask
from audit.claims.result import Shift
from audit.columns import Column, read_column

# A shift is listed when it is sizeable, and too large for chance even among many columns.
_LEAST_STANDARDISED = 0.2
_LEAST_SHARE = 0.05
_LEAST_Z = 3
_MAX_CATEGORIES = 30
_LEAST_PROSE = 40


def shifts(before: pd.DataFrame, after: pd.DataFrame) -> list[Shift]:
    """Shifts in inputs and in missingness, largest first.

    Columns are matched by name, in any case. One that `after` lacks is missing throughout.
    """
    if not len(before) or not len(after):
        return []
    headers = {str(name).strip().casefold(): name for name in after}
    found: list[Shift | None] = []
    for name in before:
        header = headers.get(str(name).strip().casefold())
        later = [None] * len(after) if header is None else after[header].tolist()
        column = read_column([*before[name].tolist(), *later])
        found += _column_shifts(str(name), column, np.arange(len(column.codes)) < len(before))
    return sorted(filter(None, found), key=_standardised, reverse=True)


def _column_shifts(name: str, column: Column, early: Mask) -> Iterator[Shift | None]:
    absent = column.codes < 0
    if column.values is not None and _zero_means_missing(column.values[~absent]):
        absent = absent | (column.values == 0)
    yield _shares(name, "missingness", absent[early], absent[~early])
    sides = early & ~absent, ~early & ~absent
    if min(side.sum() for side in sides) < 2:
        return
    if column.values is not None:
        yield _means(name, *(column.values[side] for side in sides))
    elif len(column.names) <= _MAX_CATEGORIES:
        levels = (
            _shares(f"{name} = {level}", "input", *(column.codes[side] == code for side in sides))
            for code, level in enumerate(column.names)
            if len(level) <= _LEAST_PROSE and (column.codes == code).sum() >= 10
        )
        yield max(filter(None, levels), key=_standardised, default=None)
    elif (lengths := np.array(list(map(len, column.names)), dtype=float)).mean() > _LEAST_PROSE:
        yield _means(f"{name} (length)", *(lengths[column.codes[side]] for side in sides))


def _zero_means_missing(values: Floats) -> bool:
    """Whether zero lies far below every other value of a measurement, as for cholesterol."""
    others = values[values != 0]
    return len(np.unique(others)) > 20 and bool(others.min() > others.std())


def _means(name: str, before: Floats, after: Floats) -> Shift | None:
    gap, variances = after.mean() - before.mean(), (before.var(ddof=1), after.var(ddof=1))
    error = math.sqrt(variances[0] / len(before) + variances[1] / len(after))
    # Two different constants have no spread of their own to be measured against.
    deviation = math.sqrt(sum(variances) / 2) if np.ptp(before) or np.ptp(after) else abs(gap) / 2
    if math.isclose(before.mean(), after.mean()) or abs(gap) <= max(
        _LEAST_Z * error, _LEAST_STANDARDISED * deviation
    ):
        return None
    return Shift(
        column=name, kind="input", before=before.mean(), after=after.mean(), size=gap / deviation
    )


def _shares(
    name: str, kind: Literal["input", "missingness"], before: Mask, after: Mask
) -> Shift | None:
    gap, pooled = after.mean() - before.mean(), np.append(before, after).mean()
    error = math.sqrt(pooled * (1 - pooled) * (1 / len(before) + 1 / len(after)))
    if abs(gap) <= max(_LEAST_Z * error, _LEAST_SHARE):
        return None
    return Shift(column=name, kind=kind, before=before.mean(), after=after.mean(), size=gap)


def _standardised(shift: Shift) -> float:
    """A share has a deviation of at most a half, so doubling puts its change on the same scale."""
    is_share = shift.size == (shift.after or 0) - (shift.before or 0)
    return abs(shift.size) * (2 if is_share else 1)
