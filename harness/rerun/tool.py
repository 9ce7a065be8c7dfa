"""What rerunning needs from each evaluation tool, and what the tools share."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from packaging.version import InvalidVersion, Version

from audit.cells import listed
from audit.logs.log import EvalLog
from audit.rerun.conditions import Conditions
from harness.rerun.supplies import Supplies

_RUN_IT_YOURSELF = "Have the authors submit code that runs the evaluation."


class CannotRerunError(Exception):
    """Something that benchvet cannot rebuild. It is no fault of the log's."""

    def __init__(self, why: str, supply: str = _RUN_IT_YOURSELF, log: str = "") -> None:
        super().__init__(why)
        self.why, self.supply, self.log = why, supply, log


@dataclass(frozen=True, kw_only=True)
class Setup:
    """The model and the libraries that a log records."""

    model: str
    """A name on the Hub, or a path on the machine that made the log."""
    revision: str | None
    remote_code: bool
    arguments: Mapping[str, Any]
    """For loading the model. None of them names a file."""
    versions: Mapping[str, str | None]
    """By package, as the log spells them. The tool's own comes first."""
    engine: str | None = None
    """What ran the model, unless it was transformers."""


@dataclass(frozen=True)
class Plan:
    """One way to run the logs again."""

    runs: list[dict[str, Any]]
    """What the tool's script is told, for each log."""
    conditions: Conditions = field(default_factory=Conditions)


class Tool(Protocol):
    """The module of one tool."""

    SCRIPT: Path
    VERSIONS: dict[str, str]
    """Those that are used where a log's cannot be."""

    def setup(self, log: EvalLog) -> Setup: ...

    def plans(self, logs: Sequence[EvalLog], supplies: Supplies) -> Iterator[Plan]:
        """The most faithful first. The next is asked for only if one fails."""

    def save(self, log: EvalLog, written: Any, folder: Path) -> Path:
        """Make a log's files of what the script wrote for it."""

    def facts(self, path: Path) -> dict[str, str]:
        """What a log states that a faithful rerun would state alike."""


def behind_an_api(kind: str) -> CannotRerunError:
    why = f"A model behind an API ({shown(kind)}) cannot be rerun: its weights cannot be fetched."
    return CannotRerunError(why, "Only a log of a model with open weights can be rerun.")


def loading_arguments(
    given: Mapping[str, Any], passed_on: set[str], ignored: set[str]
) -> dict[str, Any]:
    """An unknown one could name a file, or change the model so that a rerun would wrong the log."""
    unknown = [key for key in given if key not in passed_on | ignored and given[key]]
    if unknown:
        why = f"benchvet cannot load a model with {shown(listed(unknown))}, as the log's was."
        raise CannotRerunError(why)
    kept = {key: value for key, value in given.items() if key in passed_on and value is not None}
    # The other kinds of attention need a GPU's kernels, or fetch code from the Hub.
    if kept.get("attn_implementation") not in ("eager", "sdpa"):
        kept.pop("attn_implementation", None)
    return kept


def release(version: str | None) -> str | None:
    """Only digits and dots reach pip. A local build or a development version is its release."""
    try:
        return ".".join(map(str, Version(version[:60]).release)) if version else None
    except InvalidVersion:
        return None


def shown(value: Any) -> str:
    """A log's value, short enough for a report."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = re.sub(r"\s", " ", text)
    return text if len(text) <= 120 else f"{text[:119]}…"


def stated(**settings: Any) -> dict[str, str]:
    return {
        name.replace("_", " "): shown(value)
        for name, value in settings.items()
        if value not in (None, "", {}, [])
    }


def merged(each: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """The settings of several tasks as one list."""
    keys = dict.fromkeys(key for one in each for key in one)
    values = {key: dict.fromkeys(one[key] for one in each if key in one) for key in keys}
    return {key: shown("; ".join(some)) for key, some in values.items()}
