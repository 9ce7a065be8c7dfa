"""Recognises a data set by its items, whatever its name, order or labels."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import Field

from audit.values import Value
from harness.config.project import Project
from harness.items.datasets import Dataset, Splits
from harness.ledger.entry import Entry
from harness.ledger.store import Ledger

SAMPLE = 128
SHARED = 0.5
"""Two versions are one data set if they share this much of the smaller."""


class Version(Value):
    """A data set as it stood when it was consulted. It says nothing of the labels."""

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

    @property
    def name(self) -> str:
        return short_hash([self.benchmark, self.split, self.digest, *self.columns])


class Keys:
    """The keys of one data set's items, as any version would make them."""

    def __init__(self, dataset: Dataset, has_ids: bool) -> None:
        self.dataset = dataset
        self._ids = dataset.ids if has_ids else None
        self._contents: dict[tuple[str, ...], list[str]] = {}

    def describe(self, benchmark: str, beside: Iterable[str]) -> Version:
        columns = self.dataset.input_columns
        anonymous = not columns or 2 * len(set(self._content(columns))) < len(self.dataset)
        keys = sorted(self._keys(columns, anonymous))
        return Version(
            benchmark=benchmark,
            split=self.dataset.name,
            beside=tuple(sorted(set(beside) - {self.dataset.name})),
            n=len(keys),
            columns=columns,
            anonymous=anonymous,
            digest=short_hash(keys),
            sample=tuple(heapq.nsmallest(SAMPLE, keys)),
        )

    def under(self, version: Version) -> list[str]:
        """One key a row. Columns are found by name, and by position if they were renamed."""
        named = all(self.dataset.table.find(column) for column in version.columns)
        return self._keys(
            version.columns if named else self.dataset.input_columns, version.anonymous
        )

    def _keys(self, columns: tuple[str, ...], anonymous: bool) -> list[str]:
        keys = list(self._content(columns))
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

    def _content(self, columns: tuple[str, ...]) -> list[str]:
        if columns not in self._contents:
            cells = [_canonical(self.dataset.table.text(column)) for column in columns]
            rows = zip(*cells, strict=True) if cells else [()] * len(self.dataset)
            self._contents[columns] = [short_hash(row) for row in rows]
        return self._contents[columns]


@dataclass(frozen=True)
class Lineage:
    """Today's data set, and every recorded version whose looks count against it."""

    today: Version
    versions: dict[str, Version]
    """By name, today's included."""

    @property
    def clause(self) -> str:
        """SQL that selects their entries. Names are hexadecimal digests."""
        return f"items IN ({', '.join(map(repr, self.versions))})"

    def enrol(self, ledger: Ledger) -> None:
        """Describe today's version in the ledger, unless it is there."""
        name = self.today.name
        if not ledger.query("SELECT 1 FROM entries WHERE kind = 'items' AND items = ?", name):
            detail = self.today.model_dump(mode="json")
            ledger.append([Entry(kind="items", items=name, detail=detail)])


def split_keys(project: Project, benchmark: str, splits: Splits) -> dict[str, Keys]:
    has_ids = project.benchmark(benchmark).id is not None
    return {name: Keys(dataset, has_ids) for name, dataset in splits.held_out.items()}


def trace(
    ledger: Ledger, project: Project, benchmark: str, keys: Keys, splits: Iterable[str]
) -> Lineage:
    """Find the data set's earlier versions. `splits` names all of the benchmark's."""
    today = keys.describe(benchmark, splits)
    related = []
    for entry in ledger.entries("kind = 'items'"):
        old = Version.model_validate(entry.detail)
        if not _comparable(old, today, project):
            continue
        present = set(keys.under(old))
        shared = old.n * sum(key in present for key in old.sample) / len(old.sample)
        if shared >= SHARED * min(old.n, today.n):
            related.append(old)
    # The same items keep their first description, and so the same predictions keep their digest.
    unchanged = (
        old
        for old in related
        if (old.split, old.n) == (today.split, today.n)
        and short_hash(sorted(keys.under(old))) == old.digest
    )
    today = next(unchanged, today)
    return Lineage(today, {version.name: version for version in (*related, today)})


def trace_split(
    ledger: Ledger, project: Project, benchmark: str, splits: Splits, split: str
) -> Lineage:
    keys = split_keys(project, benchmark, splits)
    return trace(ledger, project, benchmark, keys[split], keys)


def _comparable(old: Version, today: Version, project: Project) -> bool:
    renamed = old.benchmark not in project.config.benchmarks
    same_benchmark = old.benchmark == today.benchmark or renamed
    if same_benchmark and today.split in old.beside:
        return False
    if old.anonymous or today.anonymous:
        # Any two such sets may both have the ids 0 to n.
        carved = (old.split, today.split) == ("test", "reserve")
        return same_benchmark and (old.split == today.split or carved)
    return True


def short_hash(parts: Sequence[str]) -> str:
    joined = "\x1f".join(parts).encode(errors="surrogatepass")
    return hashlib.blake2b(joined, digest_size=8).hexdigest()


def _canonical(cells: list[str]) -> list[str]:
    """Undo what saving a file again does to its spaces and numbers."""

    def plain(cell: str) -> str:
        try:
            return f"{float(cell) + 0.0:.15g}"
        except ValueError:
            return " ".join(cell.split())

    forms = {cell: plain(cell) for cell in set(cells)}
    return [forms[cell] for cell in cells]
