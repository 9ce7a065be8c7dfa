"""Reads two tables side by side, so that what they share can be measured."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pandas as pd

from audit.arrays import Codes, Floats
from audit.cells import canonical, each_distinct
from audit.columns import Column, read_column
from audit.folds.leakage import FoldLeaks, Sides, compare_folds
from audit.folds.plan import Fold
from audit.leakage.overlap import Overlap
from audit.leakage.subjects import names_only_rows, site_column, subject_column
from harness.config.benchmark import Benchmark
from harness.config.signals import Window
from harness.errors import InputError
from harness.formats.table import Table
from harness.items.datasets import Dataset, Splits, picked_out
from harness.items.kinds import ItemKind
from harness.items.windows import read_windows
from harness.progress import Progress


@dataclass(frozen=True)
class Roles:
    """The columns that both tables have, by what they hold."""

    inputs: Sequence[str]
    kinds: Mapping[str, ItemKind] = field(default_factory=dict)
    """For the columns that hold more than plain values."""
    ids: Sequence[str] = ()
    group: str | None = None
    group_pattern: str | None = None
    site: str | None = None
    device: str | None = None
    time: str | None = None
    clock_drift: float = 0
    window: Window | None = None
    guess: Collection[str] = ()
    """Those of `group` and `site` for which any column that looks the part will do."""
    public: bool = False
    progress: Progress = field(default_factory=Progress)


def benchmark_overlap(
    benchmark: Benchmark, a: Dataset, b: Dataset, progress: Progress | None = None
) -> Overlap:
    """Further data is held only to what was declared: two sites may both number patients from 1."""
    splits = a.name == "train" and b.name == "test"

    def common(*names: str | None) -> list[str]:
        return [name for name in names if name and a.table.find(name) and b.table.find(name)]

    # The same record may be filed under another site or device.
    places = {b.table.find(name) for name in common(benchmark.site, benchmark.device)}
    roles = Roles(
        inputs=[name for name in common(*b.input_columns) if name not in places],
        kinds={name: b.kinds[name] for name in common(*b.kinds)},
        ids=common(benchmark.id, benchmark.site, benchmark.device, benchmark.time),
        group_pattern=benchmark.group_pattern,
        clock_drift=benchmark.clock_drift,
        window=benchmark.window if splits else None,
        guess=[role for role in ("group", "site") if splits and benchmark.unsaid(role)],
        public=benchmark.visibility == "public",
        progress=progress or Progress(),
    )
    named = benchmark.model_dump(include={"group", "site", "device", *["time"] * splits})
    roles = replace(roles, **{role: name for role, name in named.items() if common(name)})
    labels = set(map(b.table.find, benchmark.label_columns))
    unlabelled = [name for name in common(*b.table.frame) if name not in labels]
    return read_overlap(a.table, b.table, roles, unlabelled)


def fold_leaks(
    benchmark: Benchmark, data: Splits, folds: Sequence[Fold], progress: Progress
) -> FoldLeaks:
    sides = (
        Sides(one.train, one.test, benchmark_overlap(benchmark, one.train, one.test, progress))
        for one in map(data.of_fold, folds)
        if one.train
    )
    return compare_folds(sides)


def read_overlap(train: Table, test: Table, roles: Roles, candidates: Sequence[str]) -> Overlap:
    """`candidates` are the columns in which a role may be guessed."""
    finders = {"group": subject_column, "site": site_column}
    found = {role: finders[role](train, candidates) for role in roles.guess}
    guessed = {role: name for role, name in found.items() if name and any(test.text(name))}
    roles = replace(
        roles, group=guessed.get("group", roles.group), site=guessed.get("site", roles.site)
    )
    subjects = _units(train, test, roles.group, roles.group_pattern)
    names = [*train.text(roles.group), *test.text(roles.group)] if roles.group else []
    only_rows = bool(
        roles.group and not roles.group_pattern and names_only_rows(roles.group, names)
    )

    @cache
    def column(name: str) -> Column:
        kind = roles.kinds.get(name, ItemKind())
        return read_column([*kind.identify(train, name), *kind.identify(test, name)])

    identities = list(dict.fromkeys(filter(None, (*roles.ids, roles.group, roles.time))))
    identities = [name for name in identities if not roles.kinds.get(name, ItemKind()).external]
    apart, kinds = set(map(test.column, identities)), dict.fromkeys(roles.kinds.values())
    searches = (
        kind.near_copies(
            train, test, [name for name in roles.kinds if roles.kinds[name] == kind], roles.progress
        )
        for kind in kinds
    )
    known = None if only_rows else subjects
    windows = read_windows(
        (train, test), roles.kinds, roles.window, roles.group, known, roles.progress
    )
    apart |= windows.replaced
    identities += windows.times
    inputs = {name: column(name) for name in roles.inputs if test.column(name) not in apart}
    return Overlap(
        train_rows=len(train),
        test_rows=len(test),
        inputs={**inputs, **windows.inputs},
        windows=windows.overlap,
        identities=list(map(column, identities)),
        searches=[*filter(None, searches), *windows.searches],
        blind_spots=[kind.blind_spot for kind in kinds if kind.blind_spot],
        subjects=known,
        row_names=(roles.group, names) if roles.group and only_rows else None,
        guessed=guessed,
        sites=_units(train, test, roles.site),
        devices=_units(train, test, roles.device),
        times=_times(train, test, roles.time, column(roles.time)) if roles.time else None,
        clock_drift=roles.clock_drift,
        public=roles.public,
    )


def _units(train: Table, test: Table, name: str | None, pattern: str | None = None) -> Codes | None:
    if name is None:
        return None
    named: list[str | None] = []
    for table in (train, test):
        found = picked_out(table, name, pattern)
        if not any(found):
            raise InputError(table.path, f"column {name!r} is empty. Fill it in.")
        named += each_distinct(lambda unit: canonical(unit) or None, found, None)
    codes: Codes = pd.factorize(np.array(named, dtype=object))[0]
    return codes


def _times(train: Table, test: Table, name: str, column: Column) -> Floats:
    if column.values is not None:
        return column.values
    dates = pd.concat([train.dates(name), test.dates(name)])
    seconds: Floats = (dates - dates.min()).dt.total_seconds().to_numpy()
    return seconds
