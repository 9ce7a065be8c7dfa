"""Writes the rows that a run sees: no labels, opaque names, and a keyed shuffle."""

import hmac
import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from audit.metrics.predictions import Predictions
from harness.config.benchmark import Benchmark
from harness.formats.layout import header_key
from harness.items.datasets import Dataset, Splits
from harness.items.masks import stage_masks


def asked_sets(splits: Splits) -> dict[str, Dataset]:
    """The data sets to run on. Sealed rows are back among the test rows, where they came from."""
    test, reserve = splits.test, splits.reserve
    if reserve:
        frame = pd.concat([test.table.frame, reserve.table.frame])
        whole = replace(
            test,
            table=replace(test.table, frame=frame),
            ids=test.ids + reserve.ids,
            labels=test.labels + reserve.labels,
            groups=test.groups and reserve.groups and test.groups + reserve.groups,
        )
        test = whole.take(frame.index.argsort().tolist())
    return {"test": test, **splits.further}


def part_reserve(splits: Splits, answers: Mapping[str, Predictions]) -> dict[str, Predictions]:
    """Answers to `asked_sets`, as answers to each held-out data set."""
    if splits.reserve is None or "test" not in answers:
        return dict(answers)
    position = {item: row for row, item in enumerate(asked_sets(splits)["test"].ids)}
    whole = answers["test"]

    def part(dataset: Dataset) -> Predictions:
        return whole.take([position[item] for item in dataset.ids])

    return {**answers, "test": part(splits.test), "reserve": part(splits.reserve)}


def visible_columns(benchmark: Benchmark, dataset: Dataset) -> set[str]:
    """The inputs that a run sees as they are written, and not as opaque names."""
    renamed = [name for name, kind in dataset.kinds.items() if kind.external]
    return set(dataset.input_columns) - {
        *renamed,
        benchmark.group and dataset.table.find(benchmark.group),
    }


@dataclass(frozen=True)
class Blinder:
    benchmark: Benchmark
    key: str
    """Decides every opaque name and the shuffle."""
    as_json: bool

    def opaque_ids(self, dataset: Dataset) -> list[str]:
        return [self._opaque("i", dataset.name, item) for item in dataset.ids]

    def write_test(self, dataset: Dataset, folder: Path, *, own_ids: bool = False) -> list[str]:
        """Write the unlabelled rows, and return the ids they bear, in the data set's order."""
        ids = list(dataset.ids) if own_ids else self.opaque_ids(dataset)
        self.write(self.unlabelled(dataset, ids, folder).iloc[self.order(dataset)], folder / "test")
        return ids

    def write_train(self, dataset: Dataset, folder: Path) -> None:
        self.write(self.labelled(dataset, folder), folder / "train")

    def order(self, dataset: Dataset) -> list[int]:
        """The rows' positions, in the order that a run gets them."""
        rows = list(range(len(dataset)))
        if not self.benchmark.keep_order:
            rows.sort(key=self.opaque_ids(dataset).__getitem__)
        return rows

    def unlabelled(self, dataset: Dataset, ids: list[str], folder: Path) -> pd.DataFrame:
        """In the data set's order. The files that the rows name are put in `folder`."""
        columns = self._columns(dataset, ids, folder)
        group = self.benchmark.group and dataset.table.find(self.benchmark.group)
        # A column that also names the row or its file is opaque already.
        taken = any(kind.external for name, kind in dataset.kinds.items() if name == group)
        if (
            dataset.groups
            and group in dataset.input_columns
            and header_key(group) != "id"
            and not taken
        ):
            columns[group] = [self._opaque("g", dataset.name, one) for one in dataset.groups]
        return pd.DataFrame(columns, dtype=object)

    def labelled(self, dataset: Dataset, folder: Path) -> pd.DataFrame:
        columns = self._columns(dataset, list(dataset.ids), folder)
        for label in map(dataset.table.column, self.benchmark.label_columns):
            columns[label] = self._cells(dataset, label)
            if self.benchmark.label_files:
                rename = partial(self._opaque, "m", dataset.name)
                columns[label] = stage_masks(self.benchmark, dataset.table, folder, rename)
        order = dict.fromkeys(["id", *(name for name in dataset.table.frame if name in columns)])
        return pd.DataFrame(columns, dtype=object)[list(order)]

    def _columns(self, dataset: Dataset, ids: list[str], folder: Path) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {"id": ids}
        id_column = self.benchmark.id and dataset.table.find(self.benchmark.id)
        for name in dataset.table.frame:
            if name == id_column or (name in dataset.input_columns and header_key(name) == "id"):
                columns[name] = ids
            elif name in dataset.input_columns:
                columns[name] = self._cells(dataset, name)
        rename = partial(self._opaque, "f", dataset.name)
        for name, kind in dataset.kinds.items():
            if (cells := kind.stage(dataset.table, name, folder, rename)) is not None:
                columns[name] = cells
        return columns

    def _cells(self, dataset: Dataset, name: str) -> list[Any]:
        table = dataset.table
        return list(table.frame[name]) if self.as_json and table.is_json else table.text(name)

    def _opaque(self, kind: str, *name: str) -> str:
        # The leading letter keeps a reader from taking `12e4…` for a number.
        signed = hmac.new(self.key.encode(), json.dumps([kind, *name]).encode(), "sha256")
        return kind + signed.hexdigest()[:16]

    def write(self, frame: pd.DataFrame, stem: Path) -> None:
        path = stem.with_suffix(".jsonl" if self.as_json else ".csv")
        if self.as_json:
            lines = (json.dumps(row) + "\n" for row in frame.to_dict("records"))
            path.write_text("".join(lines))
        else:
            frame.to_csv(path, index=False, lineterminator="\n")
        path.chmod(0o644)


def link_tree(source: Path, into: Path) -> None:
    """The same files in a second place, at no cost in space."""
    shutil.copytree(source, into, copy_function=os.link, dirs_exist_ok=True)
