"""The documents that hold items, all of them, and what `benchvet clean` reports."""

from typing import NamedTuple

import numpy as np

from audit.contamination.compiled import Positions
from audit.contamination.result import FOUND, Coverage, Verdict
from audit.contamination.screen import Stretches
from audit.contamination.verdicts import PASSAGE_ONLY
from audit.values import NotChecked, Value


class Holder(NamedTuple):
    """One item in one document."""

    record: int
    item: int
    verdict: Verdict
    overlap: float
    """For a paraphrase, the cosine."""
    passage_only: bool


class CleanedBenchmark(Value):
    name: str
    n_items: int
    found: int
    """Items that the dropped documents held."""
    dropped: int
    """Documents that held any of them."""


class Cleaned(Coverage):
    """What `benchvet clean` reports. Its `documents` are those that were read."""

    dropped: int
    """Documents left out because they hold an item."""
    changed_shards: int
    resumed_shards: int
    """Those that an earlier run had finished."""
    out: str
    manifest: str
    benchmarks: tuple[CleanedBenchmark, ...]
    not_checked: tuple[NotChecked, ...] = ()


def by_document(found: Stretches, items: Positions) -> list[Holder]:
    """Strongest first within a document. The parts of a very long one may each hold an item."""
    order = np.lexsort((items, -found["overlap"], found["verdict"], found["document"]))
    columns = found["document"], items, found["verdict"], found["overlap"].round(4)
    best: dict[tuple[int, int], Holder] = {}
    for record, item, verdict, overlap in zip(*(c[order].tolist() for c in columns), strict=True):
        quoted = verdict == PASSAGE_ONLY
        holder = Holder(record, item, "partial" if quoted else FOUND[verdict], overlap, quoted)
        best.setdefault((record, item), holder)
    return list(best.values())
