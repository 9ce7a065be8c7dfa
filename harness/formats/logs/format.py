"""What a log format provides, and what the formats share."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from audit.cells import listed
from audit.logs.log import EvalLog
from audit.saturation.terms import declared_terms
from harness.errors import InputError


@dataclass(frozen=True)
class LogChoice:
    """Which part of a log is meant. Each may be left out where the log holds only one."""

    task: str | None = None
    """A name, or a pattern or group name whose tasks are pooled."""
    metric: str | None = None
    filter: str | None = None
    """An lm-evaluation-harness filter, a HELM split or an Inspect reducer."""
    items: tuple[str, ...] = ()
    """Every id of the benchmark, for reports that list only the successes."""
    scored: bool = True
    """False when only items and responses are wanted, so that no metric need be chosen."""
    lower_is_better: bool = False
    """For a metric whose log and name do not say so."""


class LogFormat(Protocol):
    """The module of one tool. `start` is the beginning of the file's text."""

    SOURCE: str

    def recognises(self, path: Path, start: str) -> bool: ...
    def task_of(self, path: Path) -> str: ...
    def read(self, path: Path, choice: LogChoice) -> EvalLog: ...


class SeveralHeldError(InputError):
    """The option has to name one of `names`."""

    def __init__(self, path: Path, problem: str, option: str, names: Sequence[str]) -> None:
        super().__init__(path, problem)
        self.option, self.names = option, names


def choose(path: Path, flag: str, held: Iterable[str], wanted: str | None, needed: bool) -> str:
    """The one task, metric or filter that is meant. Where any will do, the first."""
    names = list(dict.fromkeys(held))
    if not names and not needed:
        return ""
    if not names:
        raise InputError(path, f"holds no {flag} with a score for each item. Score the run first.")
    if wanted in names:
        return wanted
    if wanted is not None:
        problem = f"--{flag}: it holds no {wanted!r}, only {listed(names, 60)}."
        raise SeveralHeldError(path, problem, flag, names)
    if len(names) > 1 and needed:
        problem = f"holds several {flag}s: {listed(names, 60)}. Choose one with --{flag}."
        raise SeveralHeldError(path, problem, flag, names)
    return names[0]


def by_letter(text: str, options: Sequence[str]) -> str:
    """The option that `B` or `(B)` names. Any other text stays as it is."""
    named = {chr(ord("A") + at): option for at, option in enumerate(options)}
    return named.get(text.strip("(). "), text)


def number(value: Any) -> float | None:
    """A finite number or a boolean as a float, and anything else as None."""
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def settings(**given: Any) -> dict[str, str]:
    """Those that a log states, as the terms of its run."""
    return declared_terms({key: value for key, value in given.items() if value is not None})
