"""A window of signal that is written out in its row: a column for each sample, or a list."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np

from audit.arrays import Floats
from audit.cells import is_gap, listed
from audit.leakage.signals.windows import SHORTEST, Array, Windows
from harness.config.benchmark import Benchmark
from harness.errors import InputError
from harness.formats.arrays import ARRAYS
from harness.formats.table import Table
from harness.items.kinds.interface import ItemKind
from harness.items.sample_columns import (
    FEWEST_UNNAMED,
    NO_SIGNAL,
    VAGUE,
    holds_lists,
    holds_numbers,
    read_list,
    runs,
    signed_numbers,
)

_TRIED_ROWS = 200


@dataclass(frozen=True)
class Samples(ItemKind):
    patterns: tuple[str, ...] = ()
    """With none, numbered columns of numbers are taken for samples."""
    others: frozenset[str] = frozenset()
    """Columns that hold something else, however they are named."""
    vague: bool = False
    """They are lists, or named as features may be, so only their smoothness speaks for them."""
    is_signal = True

    @classmethod
    def claim(cls, benchmark: Benchmark, table: Table) -> Mapping[str, ItemKind]:
        if benchmark.window is None and not benchmark.unsaid("window"):
            return {}
        roles = benchmark.model_dump(include={"label", "id", "group", "hidden"}).values()
        others = [
            name for role in roles for name in ([role] if isinstance(role, str) else role or ())
        ]
        return cls.within(table, benchmark.window.samples if benchmark.window else (), others)

    @classmethod
    def within(
        cls, table: Table, patterns: tuple[str, ...], others: Collection[str]
    ) -> dict[str, ItemKind]:
        if not patterns and table.path.suffix.lower() in ARRAYS:
            patterns = ("channel[0-9]*_[0-9]*",)
        kind = cls(patterns, frozenset(filter(None, map(table.find, others))))
        if not (channels := kind._channels(table)):
            kind = replace(kind, vague=True)
            first = table.take(range(min(len(table), _TRIED_ROWS)))
            if (channels := kind._channels(first)) and not kind.signal(first, ()).smooth:
                return {}
        return {name: kind for channel in channels for name in channel}

    def signal(self, table: Table, columns: Collection[str]) -> Windows:
        channels = self._channels(table)
        if not channels:
            raise InputError(
                table.path, f"lacks the columns of samples, {listed(list(columns), 3)}."
            )
        if len(channels[0]) == 1:
            listed_channels = [self._lists(table, name) for [name] in channels]
            return Windows.joined(
                [self._stacked(table, row) for row in zip(*listed_channels, strict=True)]
            )
        names = [name for channel in channels for name in channel]
        frame = table.frame[names]
        if all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in set(frame.dtypes)):
            block = frame.to_numpy()
        else:
            block = np.column_stack([self._numbers(table, name) for name in names])
        return Windows.of_block(block.reshape(len(table), len(channels), -1))

    def _channels(self, table: Table) -> list[list[str]]:
        """Each channel's columns, in the order of time."""
        names = [name for name in map(str, table.frame) if name not in self.others]
        if not self.patterns:
            names = [name for name in names if not NO_SIGNAL.search(name)]
            alike = [name for name in names if bool(VAGUE.search(name)) == self.vague]
            found = [run for run in runs(alike, FEWEST_UNNAMED) if holds_numbers(table, run)]
            return found or [[name] for name in names if self.vague and holds_lists(table, name)]
        wanted = [pattern.casefold() for pattern in self.patterns]
        names = [name for name in names if any(fnmatchcase(name.casefold(), one) for one in wanted)]
        if not names:
            problem = f"no column matches {listed(list(self.patterns))}, which should hold samples."
            raise InputError(table.path, f"{problem} It has: {listed(list(table.frame))}.")
        if len(names) < SHORTEST:
            return [[name] for name in names]
        return runs(names, SHORTEST) or [names]

    def _numbers(self, table: Table, name: str) -> Floats:
        try:
            return table.numbers(name)
        except InputError:
            values = signed_numbers(cells := table.text(name))
            # Without a pattern, nobody said that it holds only numbers.
            if self.patterns and np.isnan(values).sum() > sum(map(is_gap, cells)):
                raise
            return values

    def _lists(self, table: Table, name: str) -> list[Array]:
        windows = []
        for row, cell in table.frame[name].items():
            if (window := read_list(table, cell)) is None and self.patterns:
                raise InputError(
                    table.path,
                    f"column {name!r}, data row {row + 1}: samples should be a list of numbers, "
                    f"such as [0.1, 0.2], or stand in {SHORTEST} columns or more.",
                )
            windows.append(np.empty((1, 0)) if window is None else window)
        return windows

    def _stacked(self, table: Table, channels: tuple[Array, ...]) -> Array:
        lengths = {channel.shape[1] for channel in channels}
        if len(lengths) > 1 and self.patterns:
            raise InputError(
                table.path, "a row's lists of samples differ in length. Name only one."
            )
        return np.concatenate([one for one in channels if one.shape[1] == max(lengths)])
