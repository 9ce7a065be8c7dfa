"""Finds the recorded versions of a data set: those with its items, labelled for its task."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from audit.reuse.identity import same_items
from harness.config.project import Project
from harness.items.datasets import Splits
from harness.ledger.entry import Entry
from harness.ledger.first_release import Foreign, SharedVersion
from harness.ledger.items import Keys, Version, may_be_renamed, shared, short_hash, split_keys
from harness.ledger.snapshots import Snapshot, configured_keys, kept_snapshots
from harness.ledger.store import Ledger


@dataclass(frozen=True)
class Lineage:
    """Today's data set, and every recorded version whose looks count against it."""

    today: Version
    versions: dict[str, Version]
    """By name, today's included."""
    keys: dict[str, list[str]]
    """The keys of today's rows in each version whose items can be paired with them."""
    ids: tuple[str, ...]
    snapshot: Snapshot
    foreign: Foreign

    @property
    def clause(self) -> str:
        """SQL that selects their entries."""
        return f"items IN {_sql(self.versions)} AND number NOT IN {_sql(self.foreign.entries)}"

    @property
    def entrants_clause(self) -> str:
        return f"items IN {_sql(self.versions)} AND rowid NOT IN {_sql(self.foreign.entrants)}"

    @property
    def borrowed_clause(self) -> str:
        """SQL that selects the entries whose scores may be another task's."""
        return f"items IN {_sql(self.foreign.versions)}"

    @cached_property
    def unchanged(self) -> dict[str, Version]:
        """The versions with exactly today's items."""
        return {
            name: self.versions[name]
            for name, keys in self.keys.items()
            if short_hash(sorted(keys)) == self.versions[name].digest
        }

    def enrol(self, ledger: Ledger) -> None:
        """Describe today's version in the ledger, unless it is there."""
        name = self.today.name
        if not ledger.query("SELECT 1 FROM entries WHERE kind = 'data' AND items = ?", name):
            detail = self.today.model_dump(mode="json")
            ledger.append([Entry(kind="data", items=name, detail=detail)])
        self.snapshot.keep(ledger, name)


def trace(
    ledger: Ledger, project: Project, benchmark: str, keys: Keys, splits: Iterable[str]
) -> Lineage:
    """Find the data set's earlier versions. `splits` names all of the benchmark's."""
    today = keys.describe(benchmark, splits)
    versions, earliest = {}, []
    rows: dict[str, list[str]] = {}
    for entry in ledger.entries("kind IN ('data', 'items')"):
        old = Version.model_validate(entry.detail)
        if not _comparable(old, today, project):
            continue
        if old.label is None:
            earliest.append(first := SharedVersion(ledger, project, old, keys, today))
            paired = first.paired_keys()
            related = paired or first.may_be_renamed()
        else:
            paired = keys.under(old)
            paired = paired if same_items(shared(old, paired), old.n, today.n) else None
            found = paired or may_be_renamed(old, today, project)
            related = found and _same_task(ledger, project, old, keys, today)
        if related:
            versions[old.name] = old
            rows |= {old.name: paired} if paired else {}
    # Files that are found under their old names were not renamed.
    if any(versions[name].by_content != today.by_content for name in rows):
        versions = {name: versions[name] for name in rows}
    foreign = Foreign()
    for first in earliest:
        if first.old.name in versions:
            first.set_apart(foreign)
    today = versions.setdefault(today.name, today)
    rows[today.name] = keys.under(today)
    return Lineage(today, versions, rows, keys.dataset.ids, Snapshot.of(keys, today), foreign)


def trace_splits(
    ledger: Ledger, project: Project, benchmark: str, splits: Splits
) -> dict[str, Lineage]:
    keys = split_keys(project.benchmark(benchmark), splits)
    return {split: trace(ledger, project, benchmark, keys[split], keys) for split in keys}


def trace_split(
    ledger: Ledger, project: Project, benchmark: str, splits: Splits, split: str
) -> Lineage:
    keys = Keys(splits.held_out[split], project.benchmark(benchmark))
    return trace(ledger, project, benchmark, keys, splits.held_out)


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


def _same_task(ledger: Ledger, project: Project, old: Version, keys: Keys, today: Version) -> bool:
    if (old.benchmark, old.label) == (today.benchmark, today.label):
        return True
    # Adding a label, or dropping one, must not reset the looks at those that stay.
    replaced = old.benchmark == today.benchmark or old.benchmark not in project.config.benchmarks
    if replaced and old.label != today.label and old.label_columns & today.label_columns:
        return True
    snapshots = kept_snapshots(ledger, old.name)
    # A ledger that was restored from an export has none, so the files have to tell.
    if not snapshots and old.benchmark != today.benchmark:
        theirs = configured_keys(project, old.benchmark, old.split)
        snapshots = [Snapshot.of(theirs, old)] if theirs else []
    if not snapshots and old.label and keys.dataset.table.find(old.label):
        snapshots = [Snapshot.of(keys, old, keys.dataset.table.text(old.label))]
    return not snapshots or any(s.same_task(keys, today, project) for s in snapshots)


def _sql(values: Iterable[str | int]) -> str:
    """They are numbers or hexadecimal digests."""
    return f"({', '.join(map(repr, values))})"
