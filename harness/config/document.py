"""Reads a YAML file into a validated section."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from harness.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000

Model = TypeVar("Model", bound=BaseModel)


def read_document(path: Path, model: type[Model], *, confined: bool = False) -> Model:
    """Validate the file. With `confined`, the paths it names must stay inside its folder."""
    try:
        return model.model_validate(
            read_yaml(path), context={"folder": path.absolute().parent, "confined": confined}
        )
    except ValidationError as error:
        raise InputError(path, describe(error)) from None


def read_yaml(path: Path) -> Any:
    """The file's content with every scalar as text, so `0.80`, `007` and `no` stay as written."""
    if not path.is_file():
        raise InputError(path, "there is no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"is larger than the limit of {MAX_BYTES // 1024} KiB.")
    try:
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        if not isinstance(root, yaml.MappingNode):
            raise InputError(path, "should hold `key: value` lines.")
        return _plain(root, 0, count())
    except RecursionError:
        raise InputError(path, f"is nested deeper than the limit of {MAX_DEPTH} levels.") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(path, f"{line}{error.problem}.") from None
    except yaml.YAMLError:
        raise InputError(path, "is not UTF-8 text. Save it as UTF-8.") from None


def describe(error: ValidationError) -> str:
    """The first problem, as `field: cause`."""
    first = error.errors()[0]
    field = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
    if first["type"] == "missing":
        cause = "this key is required. Add it."
    elif first["type"] == "value_error":
        cause = first["msg"].removeprefix("Value error, ")
    elif first["type"] in ("model_type", "dict_type"):
        cause = "should hold `key: value` pairs."
    else:
        given = first["input"]
        cause = first["msg"] + (f" (got {given[:80]!r})." if isinstance(given, str) else ".")
    return f"{field}: {cause}" if field else cause


def _plain(node: yaml.Node, depth: int, values: Iterator[int]) -> Any:
    if depth > MAX_DEPTH:
        raise RecursionError
    if next(values) > MAX_VALUES:
        raise _refusal(node, f"expands to more than the limit of {MAX_VALUES:,} values")
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_plain(child, depth + 1, values) for child in node.value]
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, child in node.value:
        value = _plain(child, depth + 1, values)
        if not isinstance(key, yaml.ScalarNode):
            raise _refusal(key, "a key should be plain text")
        if key.tag.endswith(":merge") and isinstance(value, dict):
            merged |= value
        elif key.value in own:
            raise _refusal(key, f"the key {key.value!r} appears twice. Keep one")
        else:
            own[key.value] = value
    return merged | own


def _refusal(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
