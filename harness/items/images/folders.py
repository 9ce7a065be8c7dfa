"""A folder of images, as a table with a row for each."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from harness.errors import InputError
from harness.formats.limits import TABLE_FORMATS, extension
from harness.formats.table import Table

FILE, FOLDER = "file", "folder"
_COMPANIONS = {*TABLE_FORMATS, ".txt", ".md", ".rst", ".xml", ".yaml", ".yml", ".toml", ".ini"}
_COMPANIONS |= {".db", ".py", ".ipynb", ".sh", ".html", ".pdf", ".log", ".bval", ".bvec", ".xls"}
_PASSED_OVER = re.compile(
    r"\..*|__MACOSX|DICOMDIR|LICEN[CS]E|README|VERSION|CHANGES", re.IGNORECASE
)


def image_files(path: Path, visited: set[str] | None = None) -> Iterator[Path]:
    """Every file that is not known to be something else, so that a format is never passed over."""
    visited = set() if visited is None else visited
    if not path.is_dir():
        if extension(path) not in _COMPANIONS:
            yield path
    elif (real := os.path.realpath(path)) not in visited:
        visited.add(real)
        try:
            children = sorted(path.iterdir())
        except PermissionError:
            raise InputError(path, "cannot be read: permission denied.") from None
        for child in children:
            if not _PASSED_OVER.fullmatch(child.name):
                yield from image_files(child, visited)


def folder_table(path: Path, column: str = FILE) -> Table:
    """`folder` holds the name of the folder that each file is in, which is often its class."""
    root = path if path.is_dir() else path.parent
    files = [file.relative_to(root) for file in image_files(path)]
    if not files:
        raise InputError(path, "holds no images.")
    cells = {
        FOLDER: [file.parent.name.encode(errors="replace").decode() for file in files],
        # A table holds only valid text, and a name may be any bytes.
        column: [os.fsencode(file.as_posix()).decode(errors="backslashreplace") for file in files],
    }
    return Table(path, pd.DataFrame(cells))
