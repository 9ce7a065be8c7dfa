"""The two sides of `benchvet leakage`, where they are windows of signal or whole recordings."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from audit.leakage.signals.windows import SHORTEST
from harness.config.signals import Window
from harness.errors import InputError
from harness.formats.arrays import ARRAYS, holds_windows
from harness.formats.headless import is_number, opening, read_headless
from harness.formats.images import has_image_suffix
from harness.formats.limits import TABLE_FORMATS, extension, peek
from harness.formats.signals import RECORDS, header_of
from harness.formats.table import Table, read_table
from harness.items.kinds.samples import Samples
from harness.items.kinds.signal import LooseSignal, is_signal
from harness.items.overlap import Roles

_FILE = "file"


def window_options(**given: object) -> Window | None:
    """The options that are the keys of a benchmark's `window`."""
    given = {key: value for key, value in given.items() if value is not None}
    try:
        return Window.model_validate(given) if given else None
    except ValidationError as error:
        first = error.errors()[0]
        problem = re.sub(r"`(\w+)`", r"--\1", first["msg"].removeprefix("Value error, "))
        option = f"--{(first['loc'] or list(given))[0]}"
        raise InputError(
            *(text.replace("--length", "--window") for text in (option, problem))
        ) from None


def read_side(path: Path) -> Table:
    """A table. Rows of numbers under no header, as np.savetxt writes them, are windows."""
    if TABLE_FORMATS.get(extension(path), extension(path)) in ("csv", ".txt") and path.is_file():
        words = re.split(r"[,;|\s]+", peek(path).lstrip("\ufeff \r\n").partition("\n")[0].strip())
        if len(words) >= SHORTEST and all(map(is_number, words)):
            steps = np.diff([float(word) for word in words[:-1]])
            if not (steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.2)):
                return read_headless(path, separator=opening(path).separator)
    return read_table(path)


def holds_recordings(path: Path, column: str | None) -> bool:
    if path.is_dir():
        files = list(path.rglob("*"))
        return any(map(is_signal, files)) and not any(map(has_image_suffix, files))
    if path.suffix.lower() in ARRAYS:
        return not holds_windows(path)
    if header_of(path).suffix.lower() in RECORDS:
        return True
    if column is None or not path.is_file() or has_image_suffix(path):
        return False
    names = [cell.strip() for cell in read_table(path).text(column) if cell.strip()]
    # wfdb takes a record's name with no suffix.
    return bool(names) and all(is_signal(Path(name)) or "." not in name for name in names)


def read_recordings(
    paths: tuple[Path, Path], column: str | None, folder: Path | None, roles: Roles
) -> tuple[Table, Table, Roles]:
    """Two tables that name a file in each row. A folder, or one record, becomes such a table."""
    name = column or _FILE
    train, test = (_listing(path, name, named=column is not None) for path in paths)
    kind = LooseSignal(folder or Path(), beside=folder is None)
    group = roles.group or (name if roles.group_pattern else None)
    return train, test, replace(roles, kinds={**roles.kinds, test.column(name): kind}, group=group)


def with_samples(train: Table, test: Table, roles: Roles, label: str | None) -> Roles:
    """With the columns that hold samples, unless the user has said what to compare."""
    patterns = roles.window.samples if roles.window else ()
    if roles.kinds and not patterns:
        return roles
    others = [*roles.ids, *filter(None, (label, roles.group, roles.time))]
    kinds = Samples.within(test, patterns, others)
    wide = patterns or Samples.within(train, patterns, others)
    return replace(roles, kinds={**roles.kinds, **kinds}) if wide else roles


def _listing(path: Path, column: str, *, named: bool) -> Table:
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if is_signal(file) and file.is_file())
        names = [str(file.relative_to(path)) for file in files if not file.name.startswith(".")]
        return Table(path, pd.DataFrame({column: names}, dtype=object))
    if is_signal(record := header_of(path)):
        if record.suffix.lower() in ARRAYS and holds_windows(record):
            problem = "holds windows, and the other side whole recordings."
            raise InputError(path, f"{problem} Cut those into windows too.")
        return Table(record, pd.DataFrame({column: [record.name]}, dtype=object))
    table = read_table(path)
    if not named:
        raise InputError(path, "is a table. Name its column of signal files with --files.")
    return table
