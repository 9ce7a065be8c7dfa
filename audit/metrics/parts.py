"""A label or an answer with several parts is one text, so that it is stored like any other."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache

from audit.cells import each_distinct


def joined(parts: Mapping[str, str | None]) -> str | None:
    """A JSON object of the parts that are filled in. None if none is."""
    filled = {name: cell for name, cell in parts.items() if cell}
    return json.dumps(filled, sort_keys=True, ensure_ascii=False) if filled else None


def parted(text: str) -> dict[str, str]:
    """Empty for a text that is no such object."""
    try:
        parts = json.loads(text) if text.startswith("{") else {}
    except (ValueError, RecursionError):
        return {}
    return {name: str(cell) for name, cell in parts.items() if cell is not None}


def part(texts: tuple[str | None, ...], name: str) -> tuple[str | None, ...]:
    """One part of each text. It is still found after its header has been spelt another way."""
    rows, names = _rows(texts)
    if name not in names:
        name = next((other for other in names if _plain(other) == _plain(name)), name)
    return tuple(row.get(name) for row in rows)


@lru_cache(maxsize=4)
def _rows(texts: tuple[str | None, ...]) -> tuple[list[dict[str, str]], list[str]]:
    rows: list[dict[str, str]] = each_distinct(parted, texts, {})
    return rows, sorted({name for row in rows for name in row})


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.casefold())
