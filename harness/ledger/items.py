"""Describes a data set by its items, whatever their names, order or labels."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from pydantic import Field

from audit.masks.mask import decode
from audit.values import Value
from harness.config.benchmark import Benchmark
from harness.config.project import Project
from harness.items.datasets import Dataset, Splits

SAMPLE = 128


class Version(Value):
    """A data set as it stood when it was consulted. It holds no label."""

    benchmark: str
    split: str
    beside: tuple[str, ...]
    """The benchmark's other splits at the time."""
    n: int
    columns: tuple[str, ...]
    """The inputs from which an item's key is made."""
    anonymous: bool
    """The inputs cannot tell the items apart, so ids and names have to."""
    digest: str
    sample: tuple[str, ...] = Field(min_length=1)
    """The smallest keys, which are a random sample of them."""
    label: str | None = None
    """The label's column, or a sorted JSON list of several. Release 1.0 left it out, so several
    tasks may share such a version."""
    by_content: bool = False
    """Its files are known by their content, and not by the names in the table."""

    @property
    def label_columns(self) -> set[str]:
        with suppress(ValueError):
            if self.label and self.label.startswith('["'):
                return set(map(str, json.loads(self.label)))
        return {self.label} if self.label else set()

    @property
    def name(self) -> str:
        task = [] if self.label is None else ["", self.label]
        return short_hash([self.benchmark, self.split, self.digest, *self.columns, *task])


class Keys:
    """The keys of one data set's items, as any version would make them."""

    def __init__(self, dataset: Dataset, benchmark: Benchmark) -> None:
        self.dataset = dataset
        self._ids = dataset.ids if benchmark.id else None
        names = sorted(dataset.table.find(name) or name for name in benchmark.label_columns)
        self._label = names[0] if len(names) == 1 else json.dumps(names)
        self._files = [column for column, kind in dataset.kinds.items() if kind.external]
        self._contents: dict[tuple[tuple[str, ...], bool], list[str]] = {}

    def describe(self, benchmark: str, beside: Iterable[str]) -> Version:
        by_content = bool(self._files)
        columns = self._inputs(by_content)
        distinct = len(set(self._content(columns, by_content)))
        anonymous = not columns or 2 * distinct < len(self.dataset)
        keys = sorted(self._keys(columns, anonymous, by_content))
        return Version(
            benchmark=benchmark,
            split=self.dataset.name,
            beside=tuple(sorted(set(beside) - {self.dataset.name})),
            n=len(keys),
            columns=columns,
            anonymous=anonymous,
            digest=short_hash(keys),
            sample=tuple(keys[:SAMPLE]),
            label=self._label,
            by_content=by_content,
        )

    def under(self, version: Version) -> list[str]:
        """One key a row. Columns are found by name, and by position if they were renamed."""
        named = all(self.dataset.table.find(column) for column in version.columns)
        columns = version.columns if named else self._inputs(version.by_content)
        return self._keys(columns, version.anonymous, version.by_content)

    def _inputs(self, by_content: bool) -> tuple[str, ...]:
        # The column of files may also be that of ids.
        return tuple(dict.fromkeys([*self.dataset.input_columns, *self._files * by_content]))

    def _keys(self, columns: tuple[str, ...], anonymous: bool, by_content: bool) -> list[str]:
        keys = list(self._content(columns, by_content))
        if anonymous and self._ids:
            return [short_hash(pair) for pair in zip(keys, self._ids, strict=True)]
        if len(set(keys)) < len(keys):
            rows = range(len(keys))
            seen: Counter[str] = Counter()
            for row in sorted(rows, key=self._ids.__getitem__) if self._ids else rows:
                content = keys[row]
                keys[row] = short_hash([content, str(seen[content])]) if seen[content] else content
                seen[content] += 1
        return keys

    def _content(self, columns: tuple[str, ...], by_content: bool) -> list[str]:
        if (columns, by_content) not in self._contents:
            table = self.dataset.table
            read = self.dataset.identify if by_content else table.text
            cells = [_canonical(read(table.column(column))) for column in columns]
            rows = zip(*cells, strict=True) if cells else [()] * len(self.dataset)
            self._contents[columns, by_content] = [short_hash(row) for row in rows]
        return self._contents[columns, by_content]


def split_keys(benchmark: Benchmark, splits: Splits) -> dict[str, Keys]:
    return {name: Keys(dataset, benchmark) for name, dataset in splits.held_out.items()}


def shared(version: Version, keys: Iterable[str]) -> float:
    """About how many of the version's items have one of these keys."""
    return version.n * len(set(version.sample).intersection(keys)) / len(version.sample)


def may_be_renamed(old: Version, today: Version, project: Project) -> bool:
    """Where only one knows its files by content, other names do not show that they differ."""
    same_benchmark = (
        old.benchmark == today.benchmark or old.benchmark not in project.config.benchmarks
    )
    same_shape = (old.split, old.n) == (today.split, today.n)
    same_shape &= set(old.columns) <= set(today.columns) or not today.by_content
    return old.by_content != today.by_content and same_benchmark and same_shape


def short_hash(parts: Sequence[str]) -> str:
    joined = "\x1f".join(parts).encode(errors="surrogatepass")
    return hashlib.blake2b(joined, digest_size=8).hexdigest()


def _canonical(cells: Sequence[str]) -> list[str]:
    """Undo what saving a file again does to its spaces and numbers."""

    def plain(cell: str) -> str:
        try:
            return f"{float(cell) + 0.0:.15g}"
        except ValueError:
            return " ".join(cell.split())

    forms = {cell: plain(cell) for cell in set(cells)}
    return [forms[cell] for cell in cells]


def plain_answer(cell: object) -> str:
    """A label or a prediction, the same in memory and in any kind of file."""
    if mask := decode(str(cell)):
        return short_hash([repr(mask.voxels)])
    text = str(cell).strip().lower()
    try:
        number = float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text
    with np.errstate(over="ignore"):
        return str(np.float32(number + 0.0))
