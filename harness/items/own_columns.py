"""Blinds rows for code that expects the benchmark's own columns, and numbers where it has them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice

import pandas as pd

from harness.config.benchmark import Benchmark
from harness.formats.layout import header_key
from harness.formats.table import Table
from harness.items.blinding import Blinder
from harness.items.datasets import Dataset
from harness.items.programs import secret_columns

MAX_CLASSES = 30


def are_classes(labels: Sequence[str]) -> bool:
    """Only a class may be named: any other label is the answer to some private item."""
    return len(set(labels)) <= min(MAX_CLASSES, len(labels) / 2)


def id_columns(benchmark: Benchmark, table: Table) -> list[str]:
    declared = benchmark.id and table.find(benchmark.id)
    return [name for name in table.frame if name == declared or header_key(name) == "id"]


def given_ids(blinder: Blinder, dataset: Dataset, train: Dataset | None) -> list[str]:
    """Opaque ids. Where the real ones are whole numbers, these count on from the training set's."""
    names = id_columns(blinder.benchmark, dataset.table)
    if not all(_are_whole(dataset.table.text(name)) for name in names):
        return blinder.opaque_ids(dataset)
    first = max((_after(train, name) for name in names), default=0)
    places = {row: place for place, row in enumerate(blinder.order(dataset))}
    return [str(first + places[row]) for row in range(len(dataset))]


def as_seen(benchmark: Benchmark, dataset: Dataset, seen: pd.DataFrame) -> Table:
    """With the names under which a run gets its files, and nothing in the hidden columns."""
    table, frame = dataset.table, dataset.table.frame.reset_index(drop=True)
    for name, kind in dataset.kinds.items():
        if kind.external:
            frame[name] = [cell.removeprefix("files/") for cell in seen[name]]
    if benchmark.label_files and (name := table.column(benchmark.label_name)) in seen:
        frame[name] = [cell.removeprefix("masks/") for cell in seen[name]]
    for name in filter(None, map(table.find, benchmark.hidden)):
        if name not in map(table.find, filter(None, (*benchmark.label_columns, benchmark.id))):
            frame[name] = _like(table, name, ["0"] * len(table))
    return replace(table, frame=frame)


def renamed(blinder: Blinder, dataset: Dataset, train: Dataset | None, seen: pd.DataFrame) -> Table:
    """With opaque ids and groups too, and no tests or solutions, in the order of a run's file."""
    benchmark, table = blinder.benchmark, as_seen(blinder.benchmark, dataset, seen)
    frame, ids = table.frame, id_columns(benchmark, table)
    for name in secret_columns(benchmark, dataset.table):
        frame[name] = _like(table, name, ["0"] * len(table))
    group = benchmark.group and table.find(benchmark.group)
    external = [name for name, kind in dataset.kinds.items() if kind.external]
    if group in dataset.input_columns and group not in (*ids, *external):
        groups = list(seen[group])
        if _are_whole(table.text(group)):
            numbers = {name: n for n, name in enumerate(sorted(set(groups)), _after(train, group))}
            groups = [str(numbers[name]) for name in groups]
        frame[group] = _like(table, group, groups)
    for name in ids:
        if name not in external:
            frame[name] = _like(table, name, list(seen["id"]))
    return table.take(blinder.order(dataset))


def with_placeholders(
    table: Table, columns: Sequence[str], test: Dataset, train: Dataset | None, first: int = 0
) -> Table:
    """Training labels in turn, by position alone, so that every class is there to be scored."""
    if len(columns) == 1:
        return _with_placeholder(table, columns[0], test, train, first)
    for name in columns:
        own = [one and replace(one, labels=tuple(one.table.text(name))) for one in (test, train)]
        table = _with_placeholder(table, name, own[0] or test, own[1], first)
    return table


def _with_placeholder(
    table: Table, label: str, test: Dataset, train: Dataset | None, first: int
) -> Table:
    name, source = table.column(label), train or (test if are_classes(test.labels) else None)
    if source is None:
        values = _like(table, name, [str(first)])
    else:
        cells = source.table.frame[source.table.column(label)].tolist()
        by_text = dict(zip(source.labels, cells, strict=True))
        values = [by_text[text] for text in sorted(by_text)]
    frame = table.frame.copy()
    frame[name] = pd.Series(
        list(islice(cycle(values), first, first + len(table))), frame.index, object
    )
    return replace(table, frame=frame)


def _are_whole(cells: Sequence[str]) -> bool:
    return all(cell.strip().isdecimal() and len(cell) < 18 for cell in cells)


def _after(train: Dataset | None, name: str) -> int:
    cells = train.table.text(name) if train and train.table.find(name) else []
    return max(map(int, cells), default=-1) + 1 if _are_whole(cells) else 0


def _like(table: Table, name: str, texts: list[str]) -> list[object]:
    """Numbers, where the column stores numbers."""
    numeric = all(isinstance(cell, int | float) for cell in table.frame[name].tolist())
    return [int(text) if numeric and text.isdecimal() else text for text in texts]
