"""Copies JSON without some of its records. What is kept is never parsed and written again."""

import io
import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from harness.corpora.account import Account, UnreadableError
from harness.corpora.json_parts import decode, json_parts, past_gap
from harness.corpora.json_records import table_in
from harness.corpora.lines import Block, line_blocks

RAW = "surrogateescape"
"""Bytes that are not UTF-8 pass through text unchanged."""


def kept_lines(
    stream: io.BufferedReader, fields: Sequence[str], dropped: Collection[int]
) -> Iterator[bytes]:
    record, account = 0, Account()
    for lines in map(Block.lines, line_blocks(stream, account)):
        rows = None
        if len(lines) == 1 and not record:
            with suppress(ValueError, RecursionError):
                rows = table_in(json.loads(lines[0]), fields)
        if rows:
            yield _table_without(lines[0].decode(errors=RAW), dropped).encode(errors=RAW)
        else:
            yield b"".join(line for at, line in enumerate(lines, record) if at not in dropped)
        record += len(rows or lines)
    if account.unread:
        raise UnreadableError(account.unread[0][1])


def kept_values(
    stream: io.BufferedReader, fields: Sequence[str], dropped: Collection[int]
) -> Iterator[bytes]:
    record = 0
    owed: str | None = None
    """The gap before a dropped value, which the next takes: the first of an array has no comma."""
    for gap, text, in_array, is_value, value in json_parts(stream, RAW):
        if not is_value:
            owed = None
        elif not (record or in_array) and (rows := table_in(value, fields)):
            text, record = _table_without(text, dropped), len(rows)
        elif (record := record + 1) - 1 in dropped:
            owed = gap if owed is None else owed
            continue
        elif owed is not None:
            gap, owed = owed, None
        yield (gap + text).encode(errors=RAW)


def _table_without(text: str, dropped: Collection[int]) -> str:
    """For each way that `table_rows` finds rows in one value."""
    start = past_gap(text, 0)
    value = decode(text, start)[0]
    members = list(_members(text, start))
    if isinstance(value, list) or not any(isinstance(v, dict | list) for v in value.values()):
        return _without(text, start, dropped)
    tables = [k for k, v in value.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    by_key = len(tables) != 1 and all(isinstance(column, dict) for column in value.values())
    keys = list(dict.fromkeys(key for column in value.values() for key in column)) if by_key else []
    gone = {keys[row] for row in dropped if row < len(keys)}
    # From the last, so that the places of those before it still hold.
    for name, _, inner, _ in reversed(members):
        if by_key:
            places = {at for at, (key, *_) in enumerate(_members(text, inner)) if key in gone}
            text = _without(text, inner, places)
        elif not tables or name in tables:
            text = _without(text, inner, dropped)
    return text


def _members(text: str, start: int) -> Iterator[tuple[str | None, int, int, int]]:
    """Of the array or object at `start`: each key, its start, its value's start, and its end."""
    end = start + 1
    while text[at := past_gap(text, end)] not in "]}":
        key, inner = None, at
        if text[start] == "{":
            key, after = decode(text, at)
            inner = past_gap(text, text.index(":", after) + 1)
        end = decode(text, inner)[1]
        yield key, at, inner, end


def _without(text: str, start: int, dropped: Collection[int]) -> str:
    spans = [(begins, ends) for _, begins, _, ends in _members(text, start)]
    if not spans:
        return text
    kept = [at for at in range(len(spans)) if at not in dropped]
    # Each but the first brings the comma that stood before it.
    inside = (
        text[spans[at][0] if at == kept[0] else spans[at - 1][1] : spans[at][1]] for at in kept
    )
    return text[: spans[0][0]] + "".join(inside) + text[spans[-1][1] :]
