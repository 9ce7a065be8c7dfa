"""Reads a list of item ids."""

from pathlib import Path

from harness.errors import InputError
from harness.formats.cells import cell_text
from harness.formats.documents import read_json
from harness.formats.limits import extension, open_text, peek, require_file
from harness.formats.results.columns import Columns, find_roles
from harness.formats.table import read_table


def read_ids(path: Path) -> tuple[str, ...]:
    """From a .txt file with one a line, a JSON list, or a table with a column of ids."""
    require_file(path)
    if extension(path) == ".txt":
        with open_text(path, whole=True) as stream:
            cells = list(stream)
    elif extension(path) == ".json" and "{" not in peek(path):
        listing = read_json(path)
        cells = list(map(cell_text, listing)) if isinstance(listing, list) else []
    else:
        table = read_table(path)
        if not (column := find_roles(table, Columns())["item"]):
            raise InputError(path, "has no column 'id'. Add one, or list the ids in a .txt file.")
        cells = table.text(column)
    if not (ids := tuple(dict.fromkeys(filter(None, map(str.strip, cells))))):
        raise InputError(path, "lists no ids.")
    return ids
