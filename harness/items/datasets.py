"""A benchmark's data, read and checked once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

from audit.cells import canonical, extract
from audit.data import Runs, Split
from audit.folds.plan import Fold, inflation
from audit.metrics.catalogue import METRICS
from audit.metrics.labels import known_classes
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import Scored
from harness.config.benchmark import Benchmark
from harness.config.fields import DataFile
from harness.errors import InputError
from harness.formats.headless import read_headless
from harness.formats.table import Table, read_table
from harness.items.choices import read_choices
from harness.items.events import with_durations
from harness.items.folds import Folding, divide
from harness.items.kinds import ItemKind, kinds_of
from harness.items.labels import joined_labels, with_label_classes, with_per_class
from harness.items.masks import mask_paths, mask_values, read_masks
from harness.items.programs import require_problem, secret_columns, tests_as_labels


@dataclass(frozen=True)
class Dataset(Split):
    """A split, with the table that it was read from."""

    table: Table
    by_position: bool = False
    """The ids are only the numbers of all of its file's rows."""
    kinds: Mapping[str, ItemKind] = field(default_factory=dict)
    """For the columns that hold more than plain values."""

    def identify(self, column: str) -> list[str]:
        """Each row's item in this column, by content."""
        return self.kinds.get(column, ItemKind()).identify(self.table, column)

    def score(self, rule: Rule, runs: Runs) -> tuple[Scored, ...]:
        try:
            return super().score(rule, runs)
        except LabelError as error:
            raise InputError(self.table.path, f"label: {error}") from None

    def take(self, rows: Sequence[int], name: str | None = None) -> "Dataset":
        """The rows at these positions, with their ids."""
        return replace(
            self,
            name=name or self.name,
            table=self.table.take(rows),
            ids=tuple(self.ids[row] for row in rows),
            labels=tuple(self.labels[row] for row in rows),
            groups=self.groups and tuple(self.groups[row] for row in rows),
        )


@dataclass(frozen=True)
class Splits:
    """All the data that one audit uses."""

    test: Dataset
    """Without the sealed rows, once a reserve has been set aside."""
    train: Dataset | None = None
    further: Mapping[str, Dataset] = field(default_factory=dict)
    reserve: Dataset | None = None
    """Answered by every run and stored, but scored only by `benchvet unseal`."""
    folding: Folding | None = None
    """Of a cross-validation. `test` is then the rows that some fold answers, `train` the rest."""

    @property
    def training(self) -> Dataset | None:
        """Every row that some run is trained on."""
        return replace(self.folding.whole, name="train") if self.folding else self.train

    def of_fold(self, fold: Fold) -> "Splits":
        """All that the fold's run is given."""
        assert self.folding
        return Splits(self.folding.rows(fold.test, "test"), self.folding.rows(fold.train, "train"))

    @property
    def held_out(self) -> dict[str, Dataset]:
        """Every data set that a run must answer, by name."""
        sealed = {"reserve": self.reserve} if self.reserve else {}
        return {"test": self.test, **self.further, **sealed}


def benchmark_rule(benchmark: Benchmark, data: Splits) -> Rule:
    """The benchmark's rule, with the classes that any of its data sets hold."""
    for name in benchmark.metrics:
        if (needs := METRICS[name].needs) and not find_spec(needs[0]):
            raise InputError(name, f"needs `pip install 'benchvet[{needs[1]}]'`.")
    rule, kinds = benchmark.rule(), {METRICS[m].reads for m in (benchmark.metric, *benchmark.also)}
    if rule.masks:
        return replace(rule, classes=mask_values(benchmark, data.held_out, data.train))
    if kinds.isdisjoint({"class", "probability"}):
        return rule
    labels = [dataset.labels for dataset in (*data.held_out.values(), data.train) if dataset]
    if rule.labels:
        return with_label_classes(benchmark, rule, labels)
    classes = set(known_classes(rule.label_pattern, *labels))
    if benchmark.prompt and benchmark.prompt.choices:
        # A choice that is never the right one is still an answer.
        for dataset in data.held_out.values():
            listed = read_choices(benchmark, dataset, dataset.table)
            classes.update(canonical(name) for choices in listed for name in choices.names)
    rule = replace(rule, classes=tuple(sorted(classes)))
    return with_per_class(rule, benchmark.metrics, data.test.labels)


def each_label(benchmark: Benchmark, dataset: Dataset) -> list[Dataset]:
    """For each label column, the rows that have it, as a data set with that label alone."""
    if len(benchmark.label_columns) == 1 and not benchmark.events:
        return [dataset]
    columns = (tuple(map(str.strip, dataset.table.text(name))) for name in benchmark.label_columns)
    return [
        replace(dataset, labels=cells).take([row for row, cell in enumerate(cells) if cell])
        for cells in columns
        if any(cells)
    ]


def load_splits(benchmark: Benchmark) -> Splits:
    splits = _as_given(benchmark)
    if benchmark.folds is None:
        return splits
    folding = divide(benchmark, benchmark.folds, splits.test)
    tested = folding.tested
    return replace(
        splits,
        test=replace(folding.rows(tested, "test"), inflation=inflation(folding.folds)),
        train=None if tested.all() else folding.rows(~tested, "train"),
        folding=folding,
    )


def _as_given(benchmark: Benchmark) -> Splits:
    return Splits(
        test=load_dataset("test", benchmark.test, benchmark),
        train=load_dataset("train", benchmark.train, benchmark) if benchmark.train else None,
        further={
            name: load_dataset(name, further.data, benchmark)
            for name, further in benchmark.further.items()
        },
    )


def load_dataset(name: str, source: DataFile, benchmark: Benchmark) -> Dataset:
    table = _selected(source)
    ids = _filled(table, benchmark.id, "id") if benchmark.id else tuple(map(str, table.frame.index))
    repeated, times = Counter(ids).most_common(1)[0]
    if times > 1:
        raise InputError(table.path, f"id: {repeated!r} appears {times} times. Make ids unique.")
    if name == "test":
        # A misspelt hidden column would hand the real one to every submission.
        declared = [benchmark.site, benchmark.device, benchmark.time, *benchmark.subgroups]
        for column in filter(None, [*benchmark.hidden, *benchmark.unavailable, *declared]):
            table.column(column)
    unseen = (benchmark.id, *benchmark.label_columns, *benchmark.hidden)
    kept_back = {table.find(name) for name in unseen if name}
    kept_back |= secret_columns(benchmark, table)
    inputs = tuple(column for column in table.frame if column not in kept_back)
    require_problem(benchmark, table, inputs)
    return Dataset(
        name=name,
        table=table,
        ids=ids,
        labels=with_durations(_labels(benchmark, table), table, benchmark.events),
        groups=_groups(table, benchmark.group, benchmark.group_pattern)
        if benchmark.group
        else None,
        input_columns=inputs,
        by_position=not (benchmark.id or source.where),
        kinds=kinds_of(benchmark, table),
    )


def _labels(benchmark: Benchmark, table: Table) -> tuple[str, ...]:
    if benchmark.label_files:
        _filled(table, benchmark.label_name, "label")
        return read_masks(benchmark, table, benchmark.label_name)
    if len(benchmark.label_columns) == 1 and METRICS[benchmark.metric].reads == "quantity":
        _filled(table, benchmark.label_name, "label")
        return tuple(map(str.strip, table.quantities(benchmark.label_name)))
    if len(benchmark.label_columns) == 1:
        return tests_as_labels(benchmark, table) or _filled(table, benchmark.label_name, "label")
    for column in benchmark.label_columns if benchmark.event else ():
        _filled(table, column, "label")
    return joined_labels(benchmark, table)


def reference_files(benchmark: Benchmark) -> set[Path]:
    """Every held-out mask, the raters' too. It goes by the files, as a rehearsal has other rows."""
    if not benchmark.label_files:
        return set()
    sources = (benchmark.test, *(further.data for further in benchmark.further.values()))
    return {
        path
        for table in map(_selected, sources)
        for column in filter(table.find, (benchmark.label_name, *benchmark.raters))
        for path in mask_paths(benchmark, table, column)
        if path and path.is_file()
    }


def _selected(source: DataFile) -> Table:
    if source.columns:
        table = read_headless(source.path, source.columns, source.separator)
    else:
        table = read_table(source.path)
    if not len(table):
        raise InputError(table.path, "has no rows.")
    if not table.is_json:
        table.refuse_summary()
    for column, wanted in source.where.items():
        cells = [cell.strip() for cell in table.text(column)]
        if absent := [value for value in wanted if value not in cells]:
            present = ", ".join(sorted(set(cells))[:10])
            raise InputError(
                table.path, f"where: no row has {column} = {absent[0]!r}. Values include {present}."
            )
        table = replace(table, frame=table.frame[[cell in wanted for cell in cells]])
    return table


def picked_out(table: Table, column: str, pattern: str | None) -> list[str]:
    """The part of each cell that names the subject."""
    cells = [cell.strip() for cell in table.text(column)]
    found = [part or "" for part in extract(pattern, cells)]
    for row, cell, part in zip(table.frame.index, cells, found, strict=True):
        if cell and not part:
            problem = f"the group pattern finds nothing in {cell[:80]!r} (data row {row + 1})."
            raise InputError(table.path, f"{problem} Correct the pattern.")
    return found


def _groups(table: Table, column: str, pattern: str | None) -> tuple[str, ...]:
    cells = _filled(table, column, "group")
    return tuple(picked_out(table, column, pattern)) if pattern else cells


def _filled(table: Table, column: str, role: str) -> tuple[str, ...]:
    cells = tuple(cell.strip() for cell in table.text(column))
    if "" in cells:
        row = table.frame.index[cells.index("")] + 1
        raise InputError(
            table.path,
            f"{role}: column {column!r} is empty in data row {row}. Fill it in or remove the row.",
        )
    return cells
