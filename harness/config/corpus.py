"""Keys that describe a corpus."""

from collections.abc import Sequence
from typing import Literal

from harness.config.fields import Names, Pattern, Section


class Corpus(Section):
    """Text that a model may have been trained on."""

    path: Pattern
    """A file, folder, glob or fsspec URL."""
    text: Names = ("text",)
    """The fields that hold the text."""
    stage: Literal["pretraining", "finetuning"] = "pretraining"
    covers: Literal["sample", "all"] = "sample"
    """Whether this is all of that stage's data."""


def finetuning_data(path: str, fields: Sequence[str] | None = None) -> Corpus:
    """A corpus named on the command line, where nothing says that it is the pretraining data."""
    return Corpus(path=path, text=tuple(fields or ("*",)), stage="finetuning")
