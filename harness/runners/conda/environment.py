"""Reads a stranger's environment.yml as names and versions, and nothing else."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.config.document import read_yaml
from harness.errors import InputError
from harness.runners.interface import refusal
from harness.runners.packages.requirements import MAX_REQUIREMENTS, Requested

_CLAUSE = r"(?:[<>!=~]=|[<>=])?[\w.*+!]++"
_SPEC = re.compile(
    r"(?:(?P<channel>\S+)::)?(?P<name>\w[\w.-]*+) ?"
    rf"(?P<version>{_CLAUSE}(?:[,|]{_CLAUSE})*)?(?:[= ](?P<build>[\w.*+]+))?",
    re.ASCII,
)
_ARCHIVES = (".conda", ".tar.bz2", ".yml", ".yaml", ".txt", ".lock", ".json")


@dataclass(frozen=True)
class Spec:
    name: str
    version: str = ""
    """With its operator. `=1.2` allows any 1.2.x."""
    build: str = ""
    channel: str = ""

    @property
    def requested(self) -> Requested:
        # `=1.2.3` is how conda's users pin, and `conda env export` writes it.
        exact = re.fullmatch(r"==[^*,|]+|=?\w+(\.\w+){2,}", self.version)
        pinned = exact or (self.build and "*" not in self.build + self.version)
        return Requested(self.name, (), "==" + self.version.lstrip("=") if pinned else "")

    def __str__(self) -> str:
        if self.build:
            return f"{self.name} {self.version.lstrip('=') or '*'} {self.build}"
        return f"{self.name} {self.version}".strip()


@dataclass(frozen=True)
class Environment:
    file: str
    specs: tuple[Spec, ...]
    channels: tuple[str, ...]
    pip: tuple[str, ...]
    """As lines of a requirements file."""


def read_environment(folder: Path, name: str) -> Environment:
    try:
        content = read_yaml(folder / name)
    except InputError as error:
        raise refusal(name, error.problem.rstrip(".")) from None
    if content.get("variables"):
        raise refusal(name, "`variables` are not set. Remove them, and set them in `run`")
    entries, specs, pip = content.get("dependencies"), [], []
    if not isinstance(entries, list) or not entries:
        raise refusal(name, "has no list of `dependencies`")
    if len(entries) > MAX_REQUIREMENTS:
        raise refusal(name, f"lists more than the limit of {MAX_REQUIREMENTS:,} requirements")
    for entry in entries:
        if isinstance(entry, dict) and list(entry) == ["pip"]:
            pip += _texts(name, "pip", entry["pip"])
        elif entry is not None:
            specs.append(_spec(name, entry))
    channels = [*_texts(name, "channels", content.get("channels")), *(s.channel for s in specs)]
    named = dict.fromkeys(one for one in channels if one not in ("", "nodefaults"))
    # Old files say `-r file:requirements.txt`.
    lines = (re.sub(r"^-r\s+file:", "-r ", line) for entry in pip for line in entry.splitlines())
    return Environment(name, tuple(specs), tuple(named), tuple(lines))


def _texts(name: str, key: str, given: Any) -> list[str]:
    if not isinstance(given or [], list) or not all(isinstance(one, str) for one in given or ()):
        raise refusal(name, f"`{key}` should be a list of names")
    return list(given or ())


def _spec(name: str, entry: Any) -> Spec:
    written = " ".join(str(entry)[:500].split())
    found = _SPEC.fullmatch(re.sub(r"(?<=[<>=,|]) | (?=[,|])", "", written))
    if not isinstance(entry, str) or not found or written.endswith(_ARCHIVES):
        raise refusal(name, f"{written[:80]!r} is not a package name and version")
    parts = found.groupdict("")
    return Spec(**parts | {"name": parts["name"].lower()})
