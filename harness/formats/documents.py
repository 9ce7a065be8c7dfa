"""Reads JSON and JSON Lines within the nesting limit."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.formats.limits import MAX_DEPTH, open_text


def read_json(path: Path) -> Any:
    with open_text(path, whole=True) as stream:
        return parse_json(stream.read(), path)


def read_json_lines(path: Path, *, whole: bool = False) -> Iterator[Any]:
    """Each line's value. `whole` applies the size limit of a file that is kept in memory."""
    with open_text(path, whole=whole) as stream:
        for number, line in enumerate(stream, 1):
            if not line.isspace():
                yield parse_json(line.rstrip(), path, number)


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
