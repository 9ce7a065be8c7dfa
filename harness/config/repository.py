"""Keys for code that was not written for benchvet: where it reads, and what it writes."""

import posixpath
import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from harness.config.fields import Names, Section, Separator, shorthand

_NOT_TABLES = {".pkl", ".pickle", ".npz", ".mat", ".h5", ".hdf5", ".pt", ".pth", ".rds", ".rdata"}
_NOT_TABLES |= {".xls", ".ods", ".zip", ".tar", ".arff", ".xml", ".joblib", ".zst", ".zstd"}


def _inner(given: str) -> str:
    path = PurePosixPath(posixpath.normpath(given))
    if path.is_absolute() or path.parts[:1] in ((), ("..",)) or not given.isprintable():
        raise ValueError(
            f"{given!r} is not a path inside the submission's folder. "
            "Write it from the top of that folder, wherever the command changes to."
        )
    return str(path)


def _table(path: str) -> str:
    if (suffix := PurePosixPath(path).suffix.lower()) in _NOT_TABLES:
        raise ValueError(
            f"{suffix} files are not supported. Name a CSV, JSON, Parquet, Arrow, .xlsx or .npy "
            "file, and convert it in `run`."
        )
    return path


def _score_pattern(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}.") from None
    if not groups:
        raise ValueError(r"put the score in brackets, as in 'accuracy: ([\d.]+)'.")
    return pattern


def _files(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def _by_number(given: Any) -> Any:
    return {str(n): name for n, name in enumerate(given)} if isinstance(given, list) else given


InnerPath = Annotated[str, Field(max_length=1000), AfterValidator(_inner)]
"""From the top of the run's own copy of the submission, and never out of it."""
TablePath = Annotated[InnerPath, AfterValidator(_table)]
ScorePattern = Annotated[str, Field(max_length=1000), AfterValidator(_score_pattern)]


class Read(Section):
    """One file. What is left out follows the repository's own copy, or else the benchmark's."""

    path: TablePath
    columns: Names = ()
    """The benchmark's columns that it holds, in order."""
    header: bool | tuple[str, ...] | None = None
    """Whether a line names them, or the other names under which the code knows them."""
    separator: Separator | None = None
    label: bool | None = None
    """Whether it has the label's column. Without `prints`, a test file's holds placeholders."""


_Short = Annotated[Read, shorthand("path", Read)]
Files = Annotated[
    tuple[_Short, ...], BeforeValidator(_files, json_schema_input_type=list[_Short] | _Short)
]


class Reads(Section):
    """Where the code expects the data. A list spreads the columns over several files."""

    test: Annotated[Files, Field(min_length=1)]
    train: Files = ()
    files: InnerPath | None = None
    """The folder in which it looks for the input files that the rows name."""
    label_files: InnerPath | None = None
    """The folder in which it looks for the training masks."""

    @property
    def paths(self) -> list[str]:
        folders = filter(None, (self.files, self.label_files))
        return [*(read.path for read in self.test + self.train), *folders]


class Writes(Section):
    """The file of predictions that the code already writes."""

    path: TablePath
    prediction: str | None = None
    """A column's name, or its number from 1. The default is `prediction`, or the only column."""
    probability: str | None = None
    id: str | None = None
    """Left out, the rows are in the order of the test file that the run was given."""
    classes: Annotated[
        dict[str, str],
        BeforeValidator(_by_number, json_schema_input_type=dict[str, Any] | list[Any]),
    ] = {}
    """The label for each code that it writes. A list counts from 0."""

    @model_validator(mode="after")
    def _id_apart(self) -> Self:
        if self.id is not None and self.id in (self.prediction, self.probability):
            raise ValueError("`id` cannot also be the `prediction` or `probability` column.")
        return self


def check_apart(paths: list[str]) -> None:
    """No file of `reads` and `writes` may take the place of another, or of its folder."""
    for at, path in enumerate(paths):
        for other in paths[:at]:
            if posixpath.commonpath([path, other]) in (path, other):
                raise ValueError(f"{path} is the same as {other}, or one holds the other.")
