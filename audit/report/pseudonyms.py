"""Puts other names in place of ids and subjects that must not be shown."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from audit.values import Value

V = TypeVar("V", bound=Value)
_WORD = re.compile(r"[^\s,;:'\"`()\[\]=]*[^\s,;:'\"`()\[\]=.]")
_QUOTED = re.compile(r"(?<=')[^']+(?=')")


def renamed(value: V, names: Mapping[str, str]) -> V:
    """Wherever one of the names is a whole text, a key, a word or a quotation, however deep."""

    def one(found: re.Match[str]) -> str:
        return names.get(found[0], found[0])

    def walk(part: Any) -> Any:
        if isinstance(part, str):
            return names.get(part) or _WORD.sub(one, _QUOTED.sub(one, part))
        if isinstance(part, Value):
            changes = {name: new for name, old in part if (new := walk(old)) != old}
            return part.model_copy(update=changes)
        if isinstance(part, dict):
            return {walk(key): walk(inner) for key, inner in part.items()}
        return type(part)(map(walk, part)) if type(part) in (tuple, list) else part

    result: V = walk(value) if names else value
    return result
