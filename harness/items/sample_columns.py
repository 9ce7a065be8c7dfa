"""Tells which columns of a wide table hold samples, and reads their cells."""

import json
import re
from collections import defaultdict

import numpy as np

from audit.arrays import Floats
from audit.cells import is_gap, numbers
from audit.leakage.signals.windows import SHORTEST, Array
from harness.errors import InputError
from harness.formats.arrays import as_recording
from harness.formats.table import Table

FEWEST_UNNAMED = 32
"""Samples a window, where nobody named the columns."""
NO_SIGNAL = re.compile(
    r"(?i)pix|px|(?<![a-z])(emb|genes?(?![a-z])|item|ids(?![a-z]))|token|mask|mfcc|^(pc|q)[\W_]*\d"
)
VAGUE = re.compile(r"(?i)feat|(?<![a-z])dim|^v[\W_]*\d")
"""As R and other tools name any columns, whether they hold samples or not."""
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_BRACKETED = re.compile(r"^\s*\((.+)\)\s*$")
_GLANCE = 20


def runs(names: list[str], fewest: int) -> list[list[str]]:
    """The longest sets of names that differ in one evenly rising number: the last that does."""
    families: dict[tuple[int, str, str], dict[float, str]] = defaultdict(dict)
    for name in names:
        for place, found in enumerate(reversed(list(_NUMBER.finditer(name)))):
            families[place, name[: found.start()], name[found.end() :]][float(found[0])] = name
    even = {
        key: [family[at] for at in sorted(family)]
        for key, family in families.items()
        if len(family) >= fewest and np.ptp(steps := np.diff(sorted(family))) <= steps.min()
    }
    best = min(((key[0], -len(run)) for key, run in even.items()), default=None)
    longest = [run for key, run in even.items() if (key[0], -len(run)) == best]
    return sorted(longest, key=lambda run: _NUMBER.sub(lambda n: n[0].zfill(9), run[0].casefold()))


def signed_numbers(cells: list[str]) -> Floats:
    """NaN where there is none. A spreadsheet may write -1.2 as (1.2)."""
    return numbers([_BRACKETED.sub(r"-\1", cell) for cell in cells])


def holds_numbers(table: Table, run: list[str]) -> bool:
    first = table.take(range(min(len(table), _GLANCE)))
    cells = [cell for name in run[:SHORTEST] for cell in first.text(name) if not is_gap(cell)]
    return bool(np.isnan(signed_numbers(cells)).sum() <= len(cells) / 20 and len(cells))


def holds_lists(table: Table, name: str) -> bool:
    if table.frame[name].dtype.kind != "O":
        return False
    windows = (read_list(table, cell) for cell in table.frame[name].iloc[:_GLANCE])
    return any(one is not None and one.shape[1] >= FEWEST_UNNAMED for one in windows)


def read_list(table: Table, cell: object) -> Array | None:
    """Channels by samples. None if the cell is no list of numbers."""
    if isinstance(cell, str) and not cell.lstrip().startswith("["):
        return None
    try:
        samples = np.array(json.loads(cell) if isinstance(cell, str) else cell, dtype=float)
        return as_recording(table.path, samples) if samples.ndim else None
    except (ValueError, TypeError, OverflowError, RecursionError, InputError):
        return None
