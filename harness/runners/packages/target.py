"""The Python that packages must suit, and the way to run something in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from audit.report.run import Package
from harness.runners.interface import Ending, Job

_FIRST_TOOLS = date(2021, 6, 1)


@dataclass(frozen=True)
class Target:
    markers: dict[str, str]
    platforms: tuple[str, ...]
    """Wheel platform tags, best first."""

    @property
    def python(self) -> str:
        return self.markers["python_full_version"]

    def with_python(self, version: str) -> "Target":
        short = ".".join(version.split(".")[:2])
        own = dict.fromkeys(("python_full_version", "implementation_version"), version)
        return replace(self, markers=self.markers | own | {"python_version": short})

    def tools_date(self, as_of: date | None) -> date | None:
        """The date for setuptools and nbclient, which break on a Python newer than themselves."""
        minor = int(self.markers["python_version"].split(".")[1])
        return as_of and max(as_of, _FIRST_TOOLS, date(2012 + minor, 1, 1))


@dataclass(frozen=True)
class Site:
    """An environment before any wheel is added: a base image, with any conda packages."""

    identity: str
    run: Callable[[Sequence[Package], Job, Path], Ending]
    """Runs a job there with these wheels added, as `Runner.run` does."""
    isolated: bool
    """Only then is source code built."""
