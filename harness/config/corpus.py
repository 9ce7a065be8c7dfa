"""Keys that describe a corpus."""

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
