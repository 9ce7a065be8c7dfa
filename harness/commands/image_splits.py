"""The two sides of `benchvet leakage`, where they are folders or tables of images."""

from dataclasses import replace
from pathlib import Path

from harness.errors import InputError
from harness.formats.images import has_image_suffix, require_libraries
from harness.formats.table import Table, read_table
from harness.items.images.folders import FILE, FOLDER, folder_table
from harness.items.kinds.image import LooseImage
from harness.items.overlap import Roles


def holds_images(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and has_image_suffix(path))


def read_images(
    paths: tuple[Path, Path],
    column: str | None,
    folder: Path | None,
    roles: Roles,
    label: str | None,
) -> tuple[Table, Table, Roles, str | None]:
    """The two tables, their roles, and the label: the subfolder, where both have the same ones."""
    require_libraries("Comparing images")
    for path in paths:
        if column is None and not holds_images(path):
            read_table(path)
            raise InputError(path, "is a table. Name its column of image files with --files.")
    name, kind = column or FILE, LooseImage(folder or Path(), beside=folder is None)
    train, test = (folder_table(p, name) if holds_images(p) else read_table(p) for p in paths)
    for table in (train, test):
        named = list(filter(None, kind.paths(table, name)))
        if len(table) and not any(map(_exists, named)):
            where = "Names are relative to the table's folder, or to --folder."
            raise InputError(table.path, f"--files: no cell of {name!r} names a file. {where}")
    if label is None and all(path.is_dir() for path in paths):
        classes, tested = (set(table.text(FOLDER)) for table in (train, test))
        label = FOLDER if len(classes) > 1 and tested <= classes and "" not in classes else None
    group = roles.group or (name if roles.group_pattern else None)
    kinds = {**roles.kinds, test.column(name): kind}
    return train, test, replace(roles, kinds=kinds, group=group), label


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
