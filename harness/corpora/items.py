"""Reads the items to look for, from a table or an evaluation log."""

import glob
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audit.cells import cell_text, listed
from audit.contamination.items import MAX_ITEM_CHARACTERS, Item, ItemSet
from harness.corpora.fields import steps, strings, values_at
from harness.errors import InputError
from harness.formats.documents import read_json_columns
from harness.formats.layout import are_samples, find_name
from harness.formats.limits import TABLE_FORMATS, extension, peek

if TYPE_CHECKING:
    from harness.formats.table import Table


@dataclass(frozen=True)
class ItemFields:
    text: tuple[str, ...] = ("text",)
    answer: str | None = None
    id: str | None = None


@dataclass(frozen=True)
class _Columns:
    """A table without pandas, whose import would be a third of a small scan."""

    path: Path
    cells: Mapping[str, Sequence[Any]]

    def __len__(self) -> int:
        return len(next(iter(self.cells.values()), ()))

    @classmethod
    def of(cls, table: "Table") -> "_Columns":
        return cls(table.path, dict(table.frame.items()))


def read_benchmarks(paths: Sequence[Path], fields: ItemFields, task: str | None) -> list[ItemSet]:
    """Each table uses those of the fields that it has, and each field must be in some table."""
    paths = list(dict.fromkeys(path for given in paths for path in _files(given)))
    tables = {path: _read(path) for path in paths if not _is_log(path)}
    for field in filter(None, [*fields.text, fields.answer, fields.id]):
        if tables and not any(_has(table, field) for table in tables.values()):
            raise _lacking(next(iter(tables.values())), [field])
    return [
        ItemSet(
            str(path),
            _from_table(tables[path], fields) if path in tables else _from_log(path, task),
        )
        for path in paths
    ]


def _is_log(path: Path) -> bool:
    if extension(path) == ".jsonl" and path.is_file():
        return are_samples(peek(path))
    from harness.formats.logs import is_log

    return is_log(path)


def _read(path: Path) -> _Columns:
    if (kind := TABLE_FORMATS.get(extension(path))) in ("json", "jsonl"):
        return _Columns(path, read_json_columns(path, lines=kind == "jsonl"))
    from harness.formats.table import read_table

    return _Columns.of(read_table(path))


def _files(given: Path) -> list[Path]:
    """A glob stands for its matches, and a folder that holds no logs for its tables."""
    if given.is_dir() and not _is_log(given):
        found = [p for p in given.iterdir() if extension(p) in TABLE_FORMATS and p.name[0] != "."]
    elif not given.exists():
        found = list(map(Path, glob.glob(str(given), recursive=True)))  # noqa: PTH207
    else:
        found = []
    return sorted(found) or [given]


def table_items(
    table: "Table", fields: Sequence[str], ids: Sequence[str], answers: Sequence[str] | None
) -> tuple[Item, ...]:
    for field in fields:
        table.column(field if table.find(field) else steps(field)[0])
    return _items(_Columns.of(table), fields, ids, answers)


def _items(
    table: _Columns, fields: Sequence[str], ids: Sequence[str], answers: Sequence[str] | None
) -> tuple[Item, ...]:
    """A field that holds a list gives the item's choices."""
    columns = [_cells(table, field) for field in fields]
    items = []
    for row, key in enumerate(ids):
        texts: list[str] = []
        choices: list[str] = []
        for cells in columns:
            options = _options(cells[row])
            texts += [] if options else ["\n".join(_texts(cells[row]))]
            choices += options
        answer = answers[row].strip() or None if answers else None
        items.append(Item(key, tuple(filter(None, texts)), tuple(choices), answer))
    return _checked(table.path, items)


def _from_table(table: _Columns, fields: ItemFields) -> tuple[Item, ...]:
    def column(field: str | None) -> list[str] | None:
        if field is None or not _has(table, field):
            return None
        # Of several accepted answers, the first stands for all.
        return [next(iter(_texts(cell)), "") for cell in _cells(table, field)]

    if not len(table):
        raise InputError(table.path, "holds no items.")
    if not (held := [field for field in fields.text if _has(table, field)]):
        raise _lacking(table, fields.text)
    ids = [key.strip() for key in column(fields.id) or map(str, range(len(table)))]
    repeated, times = Counter(ids).most_common(1)[0]
    if times > 1:
        raise InputError(table.path, f"--id-field: {repeated!r} appears {times} times.")
    return _items(table, held, ids, column(fields.answer))


def _from_log(path: Path, task: str | None) -> tuple[Item, ...]:
    from audit.findings import Notes
    from harness.formats.logs import LogChoice, read_logs

    logs = read_logs(path, LogChoice(task=task, scored=False), Notes())
    items = {
        item.id: Item(item.id, tuple(filter(None, item.fields)), choices, item.target or None)
        for log in logs
        for item, choices in zip(log.items, log.choices, strict=True)
    }
    return _checked(path, list(items.values()))


def _checked(path: Path, items: list[Item]) -> tuple[Item, ...]:
    if not any(item.text.strip() for item in items):
        raise InputError(path, "no item has any text. Check the item fields.")
    if long := next((item for item in items if len(item.text) > MAX_ITEM_CHARACTERS), None):
        raise InputError(
            path,
            f"item {long.id!r} is longer than the limit of {MAX_ITEM_CHARACTERS:,} characters. "
            "Give the field that holds its question, without the long context.",
        )
    return tuple(items)


def _has(table: _Columns, field: str) -> bool:
    if find_name(table.cells, field):
        return True
    return any(cell != [] for cell in _cells(table, field))


def _lacking(table: _Columns, fields: Sequence[str]) -> InputError:
    return InputError(
        table.path,
        f"has no field {' or '.join(map(repr, fields))}. It has: {listed(list(table.cells), 30)}. "
        "Name the items' text with --item-field.",
    )


def _cells(table: _Columns, field: str) -> list[Any]:
    if name := find_name(table.cells, field):
        return [_restored(cell) for cell in table.cells[name]]
    first, *rest = steps(field)
    if not find_name(table.cells, first):
        return []
    found = [values_at(cell, ".".join(rest)) if rest else [cell] for cell in _cells(table, first)]
    return [values[0] if len(values) == 1 else values for values in found]


def _restored(cell: Any) -> Any:
    """CSV can hold a list only as its JSON text."""
    if isinstance(cell, str) and cell.startswith(('["', '{"', '[{"')):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _texts(cell: Any) -> list[str]:
    return list(map(cell_text, strings(cell) if isinstance(cell, list | dict) else [cell]))


def _options(cell: Any) -> list[str]:
    """Choices come as a list, or as parallel lists of `text` and `label`."""
    if isinstance(cell, dict) and "label" in cell:
        cell = cell.get("text")
    is_flat = isinstance(cell, list) and not any(isinstance(inner, dict) for inner in cell)
    return _texts(cell) if is_flat else []
