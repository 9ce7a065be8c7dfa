"""Reads what a benchmark's `folds` name, and divides its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from audit.arrays import Floats, Mask
from audit.cells import canonical, is_blank, is_gap
from audit.columns import read_column
from audit.folds import plan
from audit.folds.plan import MAX_FOLDS, Fold
from harness.config.benchmark import Benchmark
from harness.config.folds import Folds, same_column
from harness.errors import InputError

if TYPE_CHECKING:
    from harness.items.datasets import Dataset

NEVER_TESTED = "-1"
"""As in scikit-learn's PredefinedSplit."""


@dataclass(frozen=True, eq=False)
class Folding:
    """All of a cross-validation's rows, and how they are divided."""

    whole: "Dataset"
    folds: Sequence[Fold]
    splits_groups: bool = False
    regrouped: Sequence[Fold] = ()
    """Folds by subject, where the benchmark's own split one."""
    by_label: bool = False
    """The labels decided which row is in which of `folds`."""

    @property
    def tested(self) -> Mask:
        rows: Mask = np.any([fold.test for fold in self.folds], axis=0)
        return rows

    def rows(self, chosen: Mask, name: str) -> "Dataset":
        return self.whole.take(np.flatnonzero(chosen).tolist(), name)

    def names(self, folds: Sequence[Fold]) -> list[str]:
        """Each row's fold among these."""
        cells = np.full(len(self.whole), NEVER_TESTED, dtype=object)
        for fold in folds:
            cells[fold.test] = fold.name
        return list(cells)


def divide(benchmark: Benchmark, keys: Folds, whole: "Dataset") -> Folding:
    labels = list(map(canonical, whole.labels))
    folds = _forward(keys, whole) if keys.forward else _by_value(benchmark, keys, whole, labels)
    if empty := [fold.name for fold in folds if not fold.train.any()]:
        raise _refusal(whole, f"fold {empty[0]} has no row to train on. Lower `gap` or `k`.")
    groups = whole.groups and list(map(canonical, whole.groups))
    by_label = bool(keys.k and not keys.forward and plan.are_classes(labels))
    if not (groups and plan.split_groups(folds, groups)):
        return Folding(whole, folds, by_label=by_label)
    again = plan.regroup(folds, groups, labels, in_time=bool(keys.forward)) if keys.regroup else ()
    return Folding(whole, folds, splits_groups=True, regrouped=again, by_label=by_label)


def _by_value(benchmark: Benchmark, keys: Folds, whole: "Dataset", labels: list[str]) -> list[Fold]:
    name = keys.column or keys.by
    if name is None or same_column(name, benchmark.group):
        cells: Sequence[str] = whole.groups or whole.ids
    else:
        # `NA` may be the name of a site, but not of a fold.
        cells = _filled(whole, name, is_gap if keys.column else is_blank)
    units = list(map(canonical, cells))
    count = len(set(units)) - bool(keys.column and NEVER_TESTED in units)
    has = f"{f'column {name!r}' if name else 'the data'} gives {count:,} different value(s)"
    if count < (keys.k or 2):
        raise _refusal(whole, f"{has}, too few for {keys.k or 2} folds.")
    if keys.k:
        return plan.k_folds(units, labels, keys.k)
    if count > MAX_FOLDS:
        problem = f"{has}, and the limit is {MAX_FOLDS:,} folds. Use `by` with `k`."
        raise _refusal(whole, problem)
    return [fold for fold in plan.one_each(units) if not keys.column or fold.name != NEVER_TESTED]


def _forward(keys: Folds, whole: "Dataset") -> list[Fold]:
    assert keys.forward and keys.k
    times: Floats | None = read_column(_filled(whole, keys.forward, is_gap)).values
    if times is None:
        dates = whole.table.dates(keys.forward)
        times = (dates - dates.min()).dt.total_seconds().to_numpy()
    if (unread := np.flatnonzero(~np.isfinite(times))).size:
        row = whole.table.frame.index[unread[0]] + 1
        raise _refusal(whole, f"column {keys.forward!r} holds no time in data row {row}.")
    if (count := len(np.unique(times))) <= keys.k:
        problem = f"column {keys.forward!r} has {count} different times"
        raise _refusal(whole, f"{problem}, and {keys.k} forward folds need {keys.k + 1}.")
    return plan.forward(times, keys.k, keys.gap)


def _filled(whole: "Dataset", name: str, is_empty: Callable[[str], bool]) -> list[str]:
    cells = [cell.strip() for cell in whole.table.text(name)]
    for row, cell in zip(whole.table.frame.index, cells, strict=True):
        if is_empty(cell):
            problem = f"column {name!r} is empty in data row {row + 1}."
            raise _refusal(whole, f"{problem} Fill it in or remove the row.")
    return cells


def _refusal(whole: "Dataset", problem: str) -> InputError:
    return InputError(whole.table.path, f"folds: {problem}")
