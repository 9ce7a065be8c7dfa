"""Walks a JSON array, or values one after another, without holding the whole file."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from harness.corpora.account import BATCH, TOO_LARGE, UnreadableError
from harness.corpora.pieces import MAX_RECORD

_BETWEEN = re.compile(r"[\s,]*")
decode = json.JSONDecoder(strict=False).raw_decode


class BrokenJsonError(Exception):
    """The file ends inside a value or an array."""


class Part(NamedTuple):
    """A value, a bracket of the array, or the end. Gaps and texts together are the whole file."""

    gap: str
    text: str
    in_array: bool
    is_value: bool = False
    value: Any = None


def past_gap(text: str, at: int) -> int:
    return _BETWEEN.match(text, at).end()  # type: ignore[union-attr]


def json_parts(stream: io.BufferedReader, errors: str) -> Iterator[Part]:
    reader = io.TextIOWrapper(stream, "utf-8", errors, newline="")
    text, done, in_array = reader.read(BATCH), 0, False
    while True:
        at = past_gap(text, done)
        if text.startswith("]" if in_array else "[", at):
            in_array = not in_array
            yield Part(text[done:at], text[at], in_array)
            done = at + 1
            continue
        try:
            value, end = decode(text, at)
        except (ValueError, RecursionError):
            if len(text) - done > MAX_RECORD:
                raise UnreadableError(f"The JSON is broken here. Or else: {TOO_LARGE}") from None
            if more := reader.read(max(BATCH, min(len(text) - at, MAX_RECORD // 4))):
                text, done = text[done:] + more, 0
                continue
            if at < len(text) or in_array:
                raise BrokenJsonError from None
            yield Part(text[done:], "", in_array)
            return
        yield Part(text[done:at], text[at:end], in_array, True, value)
        done = end
