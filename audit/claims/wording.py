"""Fills in the sentences of `wording.toml`."""

import tomllib
from importlib.resources import files
from typing import Any

from audit.claims.result import Evidence, Repeated, Status

_WORDING = tomllib.loads(files("audit.claims").joinpath("wording.toml").read_text("utf-8"))


def figure(value: float, decimals: int = 3) -> str:
    return f"{value:.{decimals}g}" if 0 < abs(value) < 10.0**-decimals else f"{value:.{decimals}f}"


def places_apart(one: float, other: float) -> int:
    """Three, or as many as it takes for two different scores to be written differently."""
    return next((n for n in range(3, 9) if f"{one:.{n}f}" != f"{other:.{n}f}"), 9)


def reason(key: str, **facts: object) -> str:
    shown = {
        name: figure(fact) if isinstance(fact, float) else fact for name, fact in facts.items()
    }
    return str(_WORDING["reasons"][key]).format(**shown)


def evidence(name: str, repeated: Repeated, status: Status, why: str, **facts: Any) -> Evidence:
    """A piece of evidence, with what its kind can and cannot show."""
    meaning = _WORDING["repeated"][repeated]
    return Evidence(name=name, repeated=repeated, status=status, reason=why, **meaning, **facts)
