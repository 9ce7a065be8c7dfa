"""Takes the text out of a record: a plain field, a nested one, a list or a conversation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from audit.cells import decimal, is_gap
from harness.formats.layout import header_key

# These say who speaks, and would part a question from its answer.
_SPEAKER = ("role", "from", "type")
_LONGEST_NAME = 20
_MOST_CHOICES = 10
EVERY = "*"
"""The field that stands for the whole record."""
_DIALOGUES = {"messages", "conversations", "conversation", "chosen", "instruction", "prompt"}


class MissingFieldError(Exception):
    """No text field is among those that a shard's records have."""

    def __init__(self, present: Sequence[str]) -> None:
        self.present = present


def is_dialogue(names: Iterable[str], fields: Sequence[str]) -> bool:
    """Fine-tuning data has turns in place of the default field, and is then read whole."""
    keys = set(map(header_key, names))
    return tuple(fields) == ("text",) and "text" not in keys and not _DIALOGUES.isdisjoint(keys)


def steps(field: str) -> list[str]:
    """`messages[].content` and `messages.content` are the same path."""
    return re.findall(r"[^.\[\]*]+", field) or [field]


def values_at(record: Any, field: str) -> list[Any]:
    """What the field holds, which is nothing if the record lacks it."""
    if field == EVERY:
        return [record]
    if isinstance(record, dict) and field in record:
        return [record[field]]
    return list(_follow(record, steps(field)))


def strings(value: Any, *, vectors: bool = True) -> Iterator[str]:
    """Without `vectors`, lists of numbers are passed over: token ids and embeddings are no text."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in _SPEAKER or len(str(inner)) > _LONGEST_NAME:
                yield from strings(inner, vectors=vectors)
    elif isinstance(value, list | tuple):
        for inner in value if vectors or not _is_vector(value) else ():
            yield from strings(inner, vectors=vectors)
    elif isinstance(value, bytes):
        yield value.decode(errors="replace")
    elif value is not None:
        yield str(value)


def record_text(record: Any, fields: Sequence[str], seen: set[str]) -> str | None:
    """The fields' text, a line each. None if it has none of them; a bare string is its own text."""
    if isinstance(record, str):
        seen.update(fields)
        return record
    held = {field: values for field in fields if (values := values_at(record, field))}
    if not held and isinstance(record, dict) and is_dialogue(record, fields):
        held = {fields[0]: [record]}
    texts = [t for values in held.values() for v in values for t in strings(v, vectors=False)]
    if not held or (not texts and any(strings(list(held.values())))):
        return None
    seen.update(held)
    return "\n".join(texts)


def whole_text(record: Any) -> str:
    """All of a record's strings but its missing values and numbers."""
    texts = strings(record, vectors=False)
    return "\n".join(text for text in texts if not is_gap(text) and decimal(text) is None)


def _is_vector(values: Sequence[Any]) -> bool:
    return len(values) > _MOST_CHOICES and all(isinstance(v, int | float) for v in values)


def field_names(record: Any, depth: int = 2) -> list[str]:
    if isinstance(record, list) and record:
        return field_names(record[0], depth)
    if not isinstance(record, dict) or not depth:
        return []
    nested = [f"{key}.{name}" for key in record for name in field_names(record[key], depth - 1)]
    return [str(name)[:60] for name in (*record, *nested)][:30]


def _follow(value: Any, path: list[str]) -> Iterator[Any]:
    if not path:
        yield value
    elif isinstance(value, dict):
        alike = (key for key in value if header_key(str(key)) == header_key(path[0]))
        if (key := path[0] if path[0] in value else next(alike, None)) is not None:
            yield from _follow(value[key], path[1:])
    elif isinstance(value, list):
        if path[0].isdecimal():
            value, path = value[int(path[0]) :][:1], path[1:]
        for inner in value:
            yield from _follow(inner, path)
