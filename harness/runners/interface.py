"""What every runner does, and how it reports a submission's fault."""

import re
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Protocol

from audit.report.run import BaseImage, FailureCode, Hardware, Limit, Package, RunnerName
from audit.runs.environment import Dating
from harness.config.rebuild import Limits, size_text
from harness.runners.staging import Staged

DETERMINISM = {"PYTHONHASHSEED": "0", "CUBLAS_WORKSPACE_CONFIG": ":4096:8", "TZ": "UTC"}
_SHELL_SAW_A_KILL = re.compile(r"Killed$|: line \d+: +\d+ Killed ", re.M)


class Fault(Exception):
    """The code that was sent in failed. A fault of ours is a HarnessError instead."""

    def __init__(self, code: FailureCode, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason
        """Holds nothing that the run wrote, so it can be shared."""
        self.log = log


@dataclass(frozen=True)
class Recipe:
    """What an environment is made from. Files are named relative to the staged code."""

    code: Staged
    limits: Limits
    requirements: str | None = None
    dockerfile: str | None = None
    base_image: str | None = None
    """One of its own, instead of the benchmark's."""
    standalone: tuple[str, ...] = ()
    """Those among the requirements that are installed without their dependencies."""
    as_of: date | None = None
    """Loose versions are resolved as they stood at the end of this day, in UTC."""
    committed: date | None = None
    """Stands in for `as_of`, but leaves a lock of version 1.0.0 as it is."""
    tools: tuple[str, ...] = ()
    """Packages that benchvet needs in the run. They change no version of the requirements."""


@dataclass(frozen=True)
class Lock:
    """A recipe with every name resolved to content."""

    base_images: tuple[BaseImage, ...] = ()
    python: str | None = None
    packages: tuple[Package, ...] = ()
    unpinned: tuple[str, ...] = ()
    """Requirements that allowed more than one version."""
    dating: Dating | None = None
    """Null when no date was given, or the requirements left nothing to choose."""
    skipped_channels: tuple[str, ...] = ()
    """Conda channels that the recipe names and the maintainer does not allow."""

    @property
    def conda(self) -> tuple[Package, ...]:
        return tuple(package for package in self.packages if package.channel)

    @property
    def wheels(self) -> tuple[Package, ...]:
        """With the source archives that are built into wheels."""
        return tuple(package for package in self.packages if not package.channel)


@dataclass(frozen=True)
class Job:
    """One execution of a command."""

    command: str
    code: Path
    inputs: Path
    limits: Limits
    seed: int = 0
    assets: Path | None = None
    output: str = "predictions.csv"
    with_files: bool = False
    """The output is a table that names other files, which are kept with it."""

    def variables(self, inputs: str, output: str, assets: str) -> dict[str, str]:
        # Numerical libraries start a thread for each of the host's cores, whatever the limit.
        threads = str(max(int(self.limits.cpus), 1))
        return DETERMINISM | {
            "BENCHVET_INPUT": inputs,
            "BENCHVET_OUTPUT": output,
            "BENCHVET_ASSETS": assets,
            "BENCHVET_SEED": str(self.seed),
            "OMP_NUM_THREADS": threads,
            "OPENBLAS_NUM_THREADS": threads,
            "PYTHONUNBUFFERED": "1",
            "HF_HUB_OFFLINE": "1",
        }


@dataclass(frozen=True)
class Ending:
    """How a supervised command ended."""

    status: int | None
    """None when it was stopped at its deadline."""
    seconds: float
    log: str
    out_of_memory: bool = False
    killed: bool = False
    """By SIGKILL, as far as the runner can tell. A program can also choose status 137."""


@dataclass(frozen=True)
class Output:
    """What stood at the output's path."""

    regular: bool
    size: int


class Runner(Protocol):
    """Builds environments and runs jobs in them. `tests/harness/runners` holds the contract."""

    name: RunnerName

    def lock(self, recipe: Recipe) -> Lock:
        """Resolve the recipe, holding to what was resolved before."""

    def build(self, recipe: Recipe, lock: Lock) -> str:
        """Make the environment, or find it made, and return its handle."""

    def run(self, environment: str, job: Job, into: Path) -> Ending:
        """Run the job on a fresh copy of its code, and copy its output to the file `into`.

        Under `with_files`, the other regular files that it left are put beside that.
        """

    def limits(self, requested: Limits) -> tuple[Limit, ...]:
        """Each limit, with what is seen to enforce it."""

    def hardware(self) -> Hardware: ...

    def save(self, environment: str, lock: Lock, folder: Path) -> None:
        """Write what `load` needs to have the environment again with no network."""

    def load(self, folder: Path, limits: Limits) -> str: ...


def refusal(place: str, problem: str) -> Fault:
    return Fault("build-failed", f"{place}: {problem}.")


def read_build_file(folder: Path, name: str, max_bytes: int) -> str:
    """The text of a Dockerfile or a list of requirements."""
    path = folder / name
    if not path.is_file():
        raise refusal(name, "there is no such file")
    if path.stat().st_size > max_bytes:
        raise refusal(name, f"is larger than the limit of {size_text(max_bytes)}")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise refusal(name, "is not UTF-8 text. Save it as UTF-8") from None


def check_ending(job: Job, ending: Ending, output: Output | None) -> None:
    """Raise the fault, if there is one, that every runner reports in the same words."""
    limits, fault = job.limits, partial(Fault, log=ending.log)
    if output and output.size > limits.output:
        raise fault(
            "invalid-output", f"{job.output} is over the limit of {size_text(limits.output)}."
        )
    if ending.status is None:
        raise fault("timeout", f"The run was stopped at the limit of {limits.timeout:g} s.")
    memory = f"the memory limit of {size_text(limits.memory)}"
    if ending.status and ending.out_of_memory:
        raise fault("out-of-memory", f"The run was killed at {memory}.")
    if ending.status == 137 and (ending.killed or _SHELL_SAW_A_KILL.search(ending.log)):
        raise fault("out-of-memory", f"The run was killed (status 137), most likely at {memory}.")
    if ending.status:
        raise fault("run-failed", f"The command ended with status {ending.status}.")
    if output is None:
        raise fault("invalid-output", f"The run did not write $BENCHVET_OUTPUT/{job.output}.")
    if not output.regular:
        raise fault("invalid-output", f"{job.output} is a link, folder, pipe or device.")


def check_build(ending: Ending, limits: Limits, failed: str) -> None:
    if ending.status is None:
        reason = f"The build was stopped at the limit of {limits.build_timeout:g} s."
        raise Fault("timeout", reason, ending.log)
    if ending.status:
        raise Fault("build-failed", failed, ending.log)
