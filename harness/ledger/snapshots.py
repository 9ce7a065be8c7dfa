"""What tells two tasks on the same items apart. It holds labels, so it is never exported."""

import hashlib
import heapq
import zlib
from collections.abc import Sequence
from contextlib import suppress

from audit.reuse.identity import same_task
from audit.values import Value
from harness.config.project import Project
from harness.errors import InputError
from harness.items.datasets import load_splits
from harness.ledger.items import Keys, Version, plain_answer
from harness.ledger.store import Ledger

LABELS = 4000


class Snapshot(Value):
    version: Version
    labels: dict[str, str]
    """By key, for a random sample of the items."""
    former: dict[str, str] = {}
    """Each item's key in a version of release 1.0, which knew files only by name."""

    @classmethod
    def of(cls, keys: Keys, version: Version, cells: Sequence[str] = ()) -> "Snapshot":
        rows = zip(keys.under(version), cells or keys.dataset.labels, strict=True)
        labels = {key: plain_answer(label) for key, label in heapq.nsmallest(LABELS, rows)}
        return cls(version=version, labels=labels)

    def keep(self, ledger: Ledger, items: str) -> None:
        """Earlier labels are kept too, so that replacing them for a while resets no count."""
        text = self.model_dump_json().encode()
        row = items, hashlib.sha256(text).hexdigest(), zlib.compress(text, 1)
        ledger.query("INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?)", *row)

    def same_task(self, keys: Keys, today: Version, project: Project) -> bool:
        """True unless the labels show otherwise."""
        old = self.version
        rows = zip(keys.under(old), keys.dataset.labels, strict=True)
        pairs = [
            (self.labels[key], plain_answer(label)) for key, label in rows if key in self.labels
        ]
        if not pairs or (old.benchmark, old.label) == (today.benchmark, today.label):
            return True
        both = old.benchmark != today.benchmark and old.benchmark in project.config.benchmarks
        then, now = zip(*pairs, strict=True)
        return same_task(then, now, side_by_side=both, same_column=old.label == today.label)


def kept_snapshots(ledger: Ledger, items: str) -> list[Snapshot]:
    rows = ledger.query("SELECT snapshot FROM snapshots WHERE items = ? ORDER BY rowid", items)
    return [Snapshot.model_validate_json(zlib.decompress(stored)) for (stored,) in rows]


def configured_keys(project: Project, name: str, split: str) -> Keys | None:
    """Another benchmark's data as it is now, for when the ledger has no snapshot of it."""
    with suppress(InputError, KeyError):
        benchmark = project.config.benchmarks[name]
        held_out = load_splits(benchmark).held_out
        keys = Keys(held_out["test" if split == "reserve" else split], benchmark)
        # Its files may be missing, which is no fault of the benchmark in hand.
        keys.describe(name, ())
        return keys
    return None
