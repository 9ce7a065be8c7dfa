"""The kinds of item that an input column may hold."""

from harness.config.benchmark import Benchmark
from harness.formats.table import Table
from harness.items.kinds.file import File
from harness.items.kinds.image import Image
from harness.items.kinds.interface import ItemKind
from harness.items.kinds.samples import Samples
from harness.items.kinds.signal import Signal
from harness.items.kinds.text import Text

__all__ = ["KINDS", "ItemKind", "kinds_of"]

KINDS: tuple[type[ItemKind], ...] = (Samples, Text, File, Image, Signal)
"""Where two claim one column, the later has it."""


def kinds_of(benchmark: Benchmark, table: Table) -> dict[str, ItemKind]:
    """The kind of each column that holds more than plain values, by its header."""
    claimed = (claim for kind in KINDS for claim in kind.claim(benchmark, table).items())
    return {header: kind for name, kind in claimed if (header := table.find(name))}
