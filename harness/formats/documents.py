"""Reads JSON and JSON Lines within the nesting limit."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.formats.layout import is_json_lines
from harness.formats.limits import MAX_DEPTH, check_names, check_shape, open_text

MAPPING_COLUMNS = ["id", "value"]
"""The headers given to a JSON object that holds one plain value for each id."""


def read_json(path: Path) -> Any:
    with open_text(path, whole=True) as stream:
        return parse_json(stream.read(), path)


def read_json_lines(path: Path, *, whole: bool = False) -> Iterator[Any]:
    """Each line's value. `whole` applies the size limit of a file that is kept in memory."""
    with open_text(path, whole=whole) as stream:
        for number, line in enumerate(stream, 1):
            if not line.isspace():
                yield parse_json(line.rstrip(), path, number)


def read_json_columns(path: Path, *, lines: bool) -> dict[str, list[Any]]:
    with open_text(path, whole=True) as stream:
        head = list(islice((line for line in stream if not line.isspace()), 2))
    if not head:
        raise InputError(path, "is empty.")
    if (lines or len(head) > 1) and is_json_lines("\n".join(head), named_so=lines):
        rows = list(read_json_lines(path, whole=True))
    elif (held := table_rows(read_json(path), path)) is not None:
        rows = held
    else:
        raise InputError(path, "is JSON, but not a table. Give a list with an object for each row.")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(path, f"record {number} is not an object. Give one for each row.")
    keys = list(dict.fromkeys(key for row in rows for key in row))
    check_shape(path, len(rows), len(keys))
    names = check_names(path, [key.strip() for key in keys])
    return {name: [row.get(key) for row in rows] for name, key in zip(names, keys, strict=True)}


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    """The standard parser, since evaluation tools write NaN, which stricter ones refuse."""
    try:
        value = json.loads(text)
        if text.count("{") + text.count("[") > MAX_DEPTH:
            _check_depth(value)
    except RecursionError:
        raise InputError(path, f"is nested deeper than the limit of {MAX_DEPTH} levels.") from None
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, character {error.colno}"
        raise InputError(path, f"{place}: this is not valid JSON ({error.msg}).") from None
    except ValueError:
        raise InputError(path, "holds a number with thousands of digits. Quote it.") from None
    return value


def table_rows(document: Any, path: Path) -> list[Any] | None:
    """The rows of a list, of an object that wraps one, or of an object of columns."""
    if isinstance(document, list):
        return document
    if isinstance(document, dict):
        values = list(document.values())
        tables = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
        if not any(isinstance(value, dict | list) for value in values):
            return [dict(zip(MAPPING_COLUMNS, pair, strict=True)) for pair in document.items()]
        if all(isinstance(v, list) and len(v) == len(values[0]) for v in values) and not tables:
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        if len(tables) == 1:
            return tables[0]
        if all(isinstance(value, dict) for value in values):
            keys = dict.fromkeys(key for value in values for key in value)
            check_shape(path, len(keys), len(values))
            named = not all(key.isdecimal() for key in keys)
            return [
                ({"index": key} if named else {}) | {c: document[c].get(key) for c in document}
                for key in keys
            ]
    return None


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) in (dict, list)
        ]
        if not level:
            return
    raise RecursionError
