"""Prose, which is compared by its words."""

from collections.abc import Mapping, Sequence

from audit.columns import read_column
from audit.leakage.repeats import NearCopies, prose_search
from harness.config.benchmark import Benchmark
from harness.formats.table import Table
from harness.items.kinds.interface import ItemKind
from harness.progress import Progress


class Text(ItemKind):
    @classmethod
    def claim(cls, benchmark: Benchmark, table: Table) -> Mapping[str, ItemKind]:
        return dict.fromkeys(benchmark.text, cls())

    def near_copies(
        self, train: Table, test: Table, columns: Sequence[str], progress: Progress
    ) -> NearCopies:
        both = [read_column([*train.text(name), *test.text(name)]) for name in columns]
        return prose_search(both, len(train))
