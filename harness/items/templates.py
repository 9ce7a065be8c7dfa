"""Fills a benchmark's templates with its rows. A cell is only ever a value, never a template."""

from typing import Any

from jinja2 import meta

from audit.cells import listed
from harness.config.prompt import JINJA
from harness.errors import InputError
from harness.formats.table import Table


def fill(source: str, table: Table, allowed: tuple[str, ...], key: str) -> list[str]:
    """The text for each row. It may use only the `allowed` columns. `key` is for messages."""
    names = sorted(meta.find_undeclared_variables(JINJA.parse(source)))
    columns = {name: values(table, name, allowed, key) for name in names}
    # A column may share its name with one of Jinja's functions, such as `range`.
    shadowed = (name for name in JINJA.globals if name in allowed)
    columns |= {name: values(table, name, allowed, key) for name in shadowed}
    template, texts = JINJA.from_string(source), []
    for at, row in enumerate(table.frame.index):
        try:
            texts.append(template.render({name: cells[at] for name, cells in columns.items()}))
        except Exception as error:  # A template can raise whatever its expressions do.
            raise InputError(table.path, f"{key}: data row {row + 1} fails: {error}.") from None
    return texts


def values(table: Table, name: str, allowed: tuple[str, ...], key: str) -> list[Any]:
    """A gap is empty text. Lists and objects stay whole, so that a template can look inside."""
    column = table.find(name)
    if column not in allowed:
        why = "is kept from the model" if column else "is not a column"
        raise InputError(table.path, f"{key}: {name!r} {why}. It can use: {listed(list(allowed))}.")
    cells = table.frame[column]
    return ["" if gap else cell for cell, gap in zip(cells.tolist(), cells.isna(), strict=True)]
