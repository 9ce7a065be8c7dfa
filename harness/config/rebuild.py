"""Keys that govern how a submission is built and run."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from harness.config.fields import FilePath, Names, Section

MIB = 1024**2
GIB = 1024**3
HUB_NAME = r"^\w[\w.-]*(/\w[\w.-]*)?$"


def _bytes(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    size = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", given.strip().lower())
    if size is None:
        raise ValueError(f"{given!r} is not a size. Write it like 256m or 2g.")
    return int(float(size[1]) * 1024 ** " kmgt".index(size[2] or " "))


def size_text(size: float) -> str:
    power = min(max(int(size).bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.4g} {('bytes', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


Size = Annotated[PositiveInt, BeforeValidator(_bytes, json_schema_input_type=int | str)]
"""Bytes, or a size such as `2g`. Units are powers of 1,024, as in Docker."""
Seconds = Annotated[PositiveFloat, Field(le=30 * 24 * 3600)]


class Limits(Section):
    """What one run may use."""

    memory: Size = 2 * GIB
    cpus: Annotated[float, Field(ge=0.01)] = 2
    timeout: Seconds = 600
    output: Size = 256 * MIB
    processes: Annotated[int, Field(ge=8)] = 256
    """Processes and threads together."""
    build_timeout: Seconds = 1800
    code: Size = 2 * GIB
    """The submission's files, apart from its assets."""
    assets: Size = 50 * GIB

    @model_validator(mode="after")
    def _startable(self) -> Self:
        if self.memory < 16 * MIB:
            raise ValueError("memory: no container starts in under 16m. Give a unit, as in 2g.")
        return self


class Containers(Section):
    """What the maintainer allows a build and a run."""

    indexes: Names = ()
    """Package indexes to search besides the one in this machine's pip configuration."""
    channels: Names = ("conda-forge",)
    """The conda channels that an environment.yml is resolved from, by name or URL."""
    build_network: bool = False
    """Let a submission's Dockerfile reach the network while it builds."""
    own_base_image: bool = False
    """Let a submission choose its `base_image`."""
    pickled_weights: bool = False
    """Load a `model` whose weights are pickled, which can run code in the container."""
    trust_remote_code: bool = False
    """Run the code that comes with a `model`, in the container."""
    runtime: str | None = None
    """An OCI runtime that the engine knows, such as `runsc`."""
    gpus: Annotated[str, Field(pattern=r"^(all|[1-9]\d*|device=[\w,-]+)$")] | None = None
    """`all`, a count, or `device=0,1`."""


class Files(Section):
    """Input files, such as images or signals, named by a column of the data."""

    column: str
    folder: FilePath


class Asset(Section):
    """Weights or other files that are fetched before the run and mounted read-only."""

    path: FilePath | None = None
    huggingface: Annotated[str, Field(pattern=HUB_NAME)] | None = None
    """A public model, as `owner/name`."""
    revision: str | None = None
    """A commit, or a branch or tag that is held to its commit at first use."""
    include: Names = ()
    """Patterns of the model's files to fetch. The default is all of them."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.huggingface is None):
            raise ValueError("give either `path` or `huggingface`.")
        if self.path and (self.revision or self.include):
            raise ValueError("`revision` and `include` go with `huggingface`, not with `path`.")
        return self


class Scorer(Section):
    """A benchmark's own scorer, which runs in a container of its own."""

    path: FilePath
    """The folder of its code."""
    run: str
    """The command that writes `$BENCHVET_OUTPUT/scores.csv`."""
    requirements: FilePath | None = None
    dockerfile: FilePath | None = None
    version: str | None = None
    limits: Limits | None = None
    """The default is the benchmark's."""

    @model_validator(mode="after")
    def _self_contained(self) -> Self:
        if self.requirements and self.dockerfile:
            raise ValueError("give `requirements` or `dockerfile`, not both.")
        recipe = self.requirements or self.dockerfile
        if recipe and not recipe.resolve().is_relative_to(self.path.resolve()):
            raise ValueError(f"{recipe.name} should be inside the scorer's folder, `path`.")
        return self
