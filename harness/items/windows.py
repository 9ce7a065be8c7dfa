"""Adds to the comparison of two tables what their windows of signal share."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from audit.arrays import Codes
from audit.columns import Column
from audit.leakage.repeats import NearCopies
from audit.leakage.signals.overlap import WindowOverlap
from audit.leakage.signals.windows import Windows
from harness.config.signals import Window
from harness.formats.table import Table
from harness.items.kinds import ItemKind
from harness.items.kinds.samples import Samples
from harness.items.times import read_times
from harness.progress import Progress


@dataclass(frozen=True)
class Windowed:
    """What the windows share, and what that changes in the comparison of rows."""

    overlap: WindowOverlap | None = None
    replaced: frozenset[str] = frozenset()
    """Columns that are no inputs to compare: a window's times, and its single samples."""
    times: tuple[str, ...] = ()
    """Those of them that say which window a row is."""
    inputs: Mapping[str, Column] = field(default_factory=dict)
    searches: tuple[NearCopies, ...] = ()


def read_windows(
    tables: tuple[Table, Table],
    kinds: Mapping[str, ItemKind],
    window: Window | None,
    group: str | None,
    subjects: Codes | None,
    progress: Progress,
) -> Windowed:
    train, test = tables
    kind = next((one for one in kinds.values() if one.is_signal), None)
    columns = [name for name in kinds if kinds[name] is kind]
    overlap, replaced = WindowOverlap(split=len(train), test_rows=len(test)), set[str]()
    if window and window.start:
        clocks = {group: subjects} if group and subjects is not None else {}
        if kind and kind.external:
            # The rows point into recordings, which as a whole may well be on both sides.
            contents = [cell or None for one in tables for cell in kind.identify(one, columns[0])]
            clocks[columns[0]], kind = pd.factorize(np.array(contents, dtype=object))[0], None
        else:
            replaced |= {
                test.column(name) for name in (window.start, window.end, window.recording) if name
            }
        times, recording, guessed = read_times(tables, window, clocks, group)
        overlap = replace(overlap, times=times, recording=recording, guessed=guessed)
    placed = Windowed(overlap, frozenset(replaced), tuple(sorted(replaced)))
    if kind is None:
        return placed if overlap.times else Windowed()
    progress.step("Comparing signals")
    signals = kind.signal(train, columns), kind.signal(test, columns)
    overlap = _compared(overlap, *signals)
    if not isinstance(kind, Samples):
        names = tuple(cell.strip() for table in tables for cell in table.text(columns[0]))
        overlap = replace(overlap, names=names)
        return Windowed(overlap, searches=(overlap.near_copies,))
    shifted = any(link.similarity < 1 for link in overlap.links.values())
    if not (kind.patterns or shifted or (not kind.vague and signals[0].smooth)):
        # These may be features that happen to be numbered, so rows are still compared by cell.
        return replace(placed, overlap=overlap)
    whole = {"samples": _contents(overlap)}
    replaced.update(columns)
    return Windowed(overlap, frozenset(replaced), placed.times, whole, (overlap.near_copies,))


def _compared(overlap: WindowOverlap, train: Windows, test: Windows) -> WindowOverlap:
    from audit.leakage.signals.stretches import shared_stretches  # It loads numba.

    return replace(overlap, signals=(train, test), stretches=shared_stretches(train, test))


def _contents(overlap: WindowOverlap) -> Column:
    """Equal for equal windows, unless they are too plain for that to mean a copy."""
    assert overlap.signals and overlap.stretches
    digests = [
        hashlib.sha1(
            (side.window(row) + np.float64(0)).tobytes(), usedforsecurity=False
        ).hexdigest()
        for side in overlap.signals
        for row in range(len(side))
    ]
    for row in np.flatnonzero(overlap.stretches.unjudged).tolist():
        digests[overlap.split + row] = str(row)
    codes, names = pd.factorize(np.array(digests, dtype=object))
    return Column(codes, tuple(names), None)
