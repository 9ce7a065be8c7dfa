"""A window of signal that is written out in its row: a column for each sample, or a list."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from audit.arrays import Floats
from audit.cells import is_gap, listed, numbers
from audit.leakage.signals.windows import SHORTEST, Array, Windows
from harness.config.benchmark import Benchmark
from harness.errors import InputError
from harness.formats.arrays import ARRAYS, as_recording
from harness.formats.table import Table
from harness.items.kinds.interface import ItemKind

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NO_SIGNAL = re.compile(r"(?i)pix|px|feat|emb|dim|gene|item|token|mfcc|^(pc|q|v)[\W_]*\d")
_FEWEST_UNNAMED = 32


@dataclass(frozen=True)
class Samples(ItemKind):
    patterns: tuple[str, ...] = ()
    """With none, numbered columns of numbers are taken for samples."""
    others: frozenset[str] = frozenset()
    """Columns that hold something else, however they are named."""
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
        return {name: kind for channel in kind._channels(table) for name in channel}

    def signal(self, table: Table, columns: Collection[str]) -> Windows:
        channels = self._channels(table)
        if not channels:
            raise InputError(
                table.path, f"lacks the columns of samples, {listed(list(columns), 3)}."
            )
        if len(channels[0]) == 1:
            listed_channels = [_lists(table, name) for [name] in channels]
            return Windows.joined(
                [_stacked(table, row) for row in zip(*listed_channels, strict=True)]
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
            runs = _runs([name for name in names if not _NO_SIGNAL.search(name)], _FEWEST_UNNAMED)
            return [run for run in runs if _holds_numbers(table, run)]
        wanted = [pattern.casefold() for pattern in self.patterns]
        names = [name for name in names if any(fnmatchcase(name.casefold(), one) for one in wanted)]
        if not names:
            problem = f"no column matches {listed(list(self.patterns))}, which should hold samples."
            raise InputError(table.path, f"{problem} It has: {listed(list(table.frame))}.")
        if len(names) < SHORTEST:
            return [[name] for name in names]
        return _runs(names, SHORTEST) or [names]

    def _numbers(self, table: Table, name: str) -> Floats:
        try:
            return table.numbers(name)
        except InputError:
            if self.patterns:
                raise
            return numbers(table.text(name))  # Nobody said that it holds only numbers.


def _runs(names: list[str], fewest: int) -> list[list[str]]:
    """The longest sets of names that differ in one evenly rising number: the last that does."""
    families: dict[tuple[int, str, str], dict[float, str]] = defaultdict(dict)
    for name in names:
        for place, found in enumerate(reversed(list(_NUMBER.finditer(name)))):
            families[place, name[: found.start()], name[found.end() :]][float(found[0])] = name
    runs = {
        key: [family[at] for at in sorted(family)]
        for key, family in families.items()
        if len(family) >= fewest and np.ptp(steps := np.diff(sorted(family))) <= steps.min()
    }
    best = min(((key[0], -len(run)) for key, run in runs.items()), default=None)
    found_runs = [run for key, run in runs.items() if (key[0], -len(run)) == best]
    return sorted(
        found_runs, key=lambda run: _NUMBER.sub(lambda n: n[0].zfill(9), run[0].casefold())
    )


def _holds_numbers(table: Table, run: list[str]) -> bool:
    first = table.take(range(min(len(table), 20)))
    cells = [cell for name in run[:SHORTEST] for cell in first.text(name) if not is_gap(cell)]
    values = numbers(cells)
    return bool(np.isnan(values).sum() <= len(cells) / 20 and len(cells))


def _lists(table: Table, name: str) -> list[Array]:
    windows = []
    for row, cell in table.frame[name].items():
        try:
            cell = json.loads(cell) if isinstance(cell, str) else cell
            windows.append(as_recording(table.path, np.array(list(cell), dtype=float)))
        except (ValueError, TypeError, RecursionError):
            raise InputError(
                table.path,
                f"column {name!r}, data row {row + 1}: samples should be a list of numbers, such "
                f"as [0.1, 0.2], or stand in {SHORTEST} columns or more.",
            ) from None
    return windows


def _stacked(table: Table, channels: tuple[Array, ...]) -> Array:
    if len({channel.shape[1] for channel in channels}) > 1:
        raise InputError(table.path, "a row's lists of samples differ in length. Name only one.")
    return np.concatenate(channels)
