"""What was rerun, and everything that identifies it."""

from datetime import date
from typing import Annotated, Literal

from pydantic import JsonValue

from audit.rerun.result import LogRerun
from audit.values import ItemLevel, Value

RunnerName = Literal["docker", "local"]
TestLabels = Literal["absent", "placeholders", "given"]
FailureCode = Literal["build-failed", "run-failed", "timeout", "out-of-memory", "invalid-output"]


class Failure(Value):
    """Why a submission gave no answers. It is also a finding with this code."""

    code: FailureCode
    reason: str
    data: str | None = None
    """The data set being answered. Null when no run began."""
    fold: int | None = None
    seed: int | None = None


class Limit(Value):
    """One resource limit."""

    name: Literal["memory", "cpus", "processes", "output", "timeout"]
    requested: float
    """In bytes, processors, processes or seconds."""
    confirmed: float | None
    """What was seen to be in force. Null when nothing enforced it."""


class Timing(Value):
    """One execution of the submission's command."""

    data: str
    fold: int | None = None
    """Counting from 1, in a cross-validation."""
    seed: int
    repeat: bool = False
    seconds: float


class Printed(Value):
    """The scores that the code printed, with their digits. benchvet computed none of them."""

    scores: tuple[str, ...]
    """One for each seed."""
    repeat: str
    """From a second run with the first seed."""
    with_placeholders: str | None = None
    """From a run that was given placeholders for the test labels. Null if it printed none."""


class RunRecord(Value):
    """How the answers were obtained."""

    rerun: bool
    """Whether a rerun was attempted. False for a submission that is only predictions."""
    runner: RunnerName | None = None
    isolated: bool = False
    """Whether the code ran in a container, without network or root."""
    labels: TestLabels = "absent"
    """What the run had of the test labels."""
    printed: Printed | None = None
    """Only under `prints`, where there are no answers."""
    reused: bool = False
    """The answers are those stored by an earlier run with the same fingerprint."""
    seeds: tuple[int, ...] = ()
    failure: Failure | None = None
    """Why there are no answers at all."""
    further_failures: tuple[Failure, ...] = ()
    """Further data on which the run failed, though it answered the test set."""
    repeat_identical: bool | None = None
    """Whether a second run with the first seed gave the same predictions."""
    repeat_differences: int | None = None
    """The test items on which it did not."""
    seed_matters: bool | None = None
    """Whether another seed changed the predictions. It is tried where a comparison rests on one."""
    placeholders_matter: bool | None = None
    """Whether other placeholders for the test labels changed the predictions."""
    differences_from_submitted: int | None = None
    """Test items on which the closest seed differs from the authors' own predictions."""
    matches_earlier: bool | None = None
    """Whether the first audit with this fingerprint gave the same answers. Null if this is it."""
    build_seconds: float | None = None
    timings: tuple[Timing, ...] = ()
    limits: tuple[Limit, ...] = ()
    build_network: bool = False
    """Whether the build could reach the network. A run in a container never can."""
    left_out: Annotated[dict[str, str], ItemLevel] = {}
    """Files kept out of the working folder, each with the reason."""
    log: Annotated[str, ItemLevel] = ""
    """The start and end of the output of the step that failed, or else of the first run."""
    log_rerun: LogRerun | None = None
    """Under `--rerun`, how an evaluation log compares with a run of what it records."""


class Package(Value):
    """An installed wheel or conda package, or a source archive that was built and installed."""

    name: str
    version: str
    file: str
    sha256: str
    released: date | None = None
    """Only where versions were resolved at a date, and the index gives one."""
    channel: str | None = None
    """Of a conda package, with its platform."""
    built_with: tuple["Package", ...] = ()
    """The wheels that built a source archive."""


class BaseImage(Value):
    """An image that the environment was built from."""

    reference: str
    """As it was written."""
    digest: str
    """What it is held to."""


class MountedAsset(Value):
    """Weights or other files that the run could read."""

    name: str
    source: str
    revision: str | None = None
    sha256: str
    size: int


class Hardware(Value):
    """The machine that ran it."""

    platform: str
    processor: str | None = None
    cpus: int | None = None
    memory: int | None = None
    kernel: str | None = None
    engine: str | None = None
    runtime: str | None = None
    gpus: tuple[str, ...] = ()
    """The name and driver version of each GPU that was passed through."""


class Manifest(Value):
    """The fingerprint's parts, and what is recorded beside them."""

    fingerprint_version: int = 1
    parts: dict[str, str] = {}
    """Hashes of `inputs`, `labels` and `config`, and as they apply of `code`, `seeds`, `base`,
    `packages`, `assets`, `scorer` and `predictions`."""
    config: dict[str, JsonValue] = {}
    """The settings behind the `config` part."""
    seeds: tuple[int, ...] = ()
    files: dict[str, str] = {}
    """A short hash of each file of code, up to 500 of them."""
    base_images: tuple[BaseImage, ...] = ()
    image: str | None = None
    """The id of the built image, which may differ between builds of one fingerprint."""
    python: str | None = None
    packages: tuple[Package, ...] = ()
    as_of: date | None = None
    """The date that loose versions were resolved at."""
    assets: tuple[MountedAsset, ...] = ()
    commit: str | None = None
    dirty: bool | None = None
    """Whether the files differ from that commit."""
    hardware: Hardware | None = None
    determinism: dict[str, str] = {}
    """Environment variables that were set to make runs repeatable."""
    declared: dict[str, JsonValue] = {}
    """Prompts, decoding, retrieval, model version and date, scorer version and firmware, as their
    authors state them."""
