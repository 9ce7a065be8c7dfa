"""Keys that govern how a submission is built and run."""

from pydantic import PositiveFloat, PositiveInt

from harness.config.fields import FilePath, Names, Section


class Limits(Section):
    """What one run may use."""

    memory: str = "2g"
    cpus: PositiveFloat = 2
    timeout: PositiveFloat = 600
    output: str = "256m"
    processes: PositiveInt = 256
    build_timeout: PositiveFloat = 1800


class Containers(Section):
    """What the maintainer allows a build and a run."""

    indexes: Names = ()
    build_network: bool = False
    own_base_image: bool = False
    runtime: str | None = None
    gpus: str | None = None


class Files(Section):
    """Input files, such as images or signals, named by a column of the data."""

    column: str
    folder: FilePath


class Asset(Section):
    """Weights or other files that are fetched before the run and mounted read-only."""

    path: FilePath | None = None
    huggingface: str | None = None
    revision: str | None = None


class Scorer(Section):
    """A benchmark's own scorer, which runs in a container of its own."""

    path: FilePath
    run: str
