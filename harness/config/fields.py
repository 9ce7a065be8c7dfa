"""The kinds of value that the YAML files share."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationInfo,
    model_validator,
)

from audit.cells import figure

T = TypeVar("T")


class Section(BaseModel):
    """A mapping in a YAML file. An unknown key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _suggest_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggestion(key, list(cls.model_fields))}")
        return given


def suggestion(given: str, known: list[str]) -> str:
    """Point a misspelt name to the nearest known one, or to all of them."""
    nearest = difflib.get_close_matches(given.strip().lower(), known, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Known: {', '.join(known) or 'none'}."


def locate(path: Path, info: ValidationInfo) -> Path:
    if not info.context:
        return path
    folder: Path = info.context["folder"]
    located = folder / path
    if info.context["confined"] and not located.resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"{path} leads outside the submission's folder. Copy it inside.")
    return located


def _locate_pattern(pattern: str, info: ValidationInfo) -> str:
    if "://" not in pattern and "::" not in pattern:
        return str(locate(Path(pattern), info))
    if info.context and info.context["confined"]:
        raise ValueError(
            "a submission cannot name a URL. Add the corpus to benchmarks.yaml and use its name."
        )
    return pattern


def _fraction(given: Any) -> Any:
    return float(figure(given)) if isinstance(given, str) else given


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def shorthand(key: str, full: Any, short: Any = str) -> BeforeValidator:
    """Let a bare value stand for a mapping that holds it under `key`."""
    return BeforeValidator(
        lambda given: given if isinstance(given, dict | BaseModel) else {key: given},
        json_schema_input_type=full | short,
    )


FilePath = Annotated[Path, AfterValidator(locate)]
"""Relative to the file that names it. A submission's paths stay inside its folder."""
Pattern = Annotated[str, AfterValidator(_locate_pattern)]
"""A path, glob or fsspec URL."""
Number = Annotated[float, BeforeValidator(_fraction, json_schema_input_type=float | str)]
"""A number, or a percentage such as `83%`."""
Name = Annotated[str, Field(min_length=1, max_length=200)]
Many = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Names = Annotated[
    tuple[str, ...],
    BeforeValidator(_listed, json_schema_input_type=list[str | float] | str | float),
]
"""A list of names, or one name."""
About = dict[str, JsonValue]
Separator = Annotated[
    str,
    BeforeValidator(lambda given: "\t" if given == r"\t" else given),
    Field(pattern=r'^[^\w"\r\n]$'),
]
"""One character. A space stands for any run of white space."""


class DataFile(Section):
    """A table, or the rows of it whose columns have the given values."""

    path: FilePath
    where: dict[str, Names] = {}
    columns: Names = ()
    """Names for the columns of delimited text that has no header."""
    separator: Separator | None = None
    """Of such a file, where it cannot be told."""

    @model_validator(mode="after")
    def _headless(self) -> Self:
        if self.separator and not self.columns:
            raise ValueError("`separator` goes with `columns`, for a file that has no header.")
        return self


Data = Annotated[DataFile, shorthand("path", DataFile)]
