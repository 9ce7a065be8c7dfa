"""Keys that describe a corpus."""

from collections.abc import Sequence
from typing import Literal

from harness.config.fields import Names, Pattern, Section
from harness.errors import InputError


class Corpus(Section):
    """Text that a model may have been trained on."""

    path: Pattern
    """A file, folder, glob or fsspec URL."""
    text: Names = ("text",)
    """The fields that hold the text."""
    stage: Literal["pretraining", "finetuning"] = "pretraining"
    covers: Literal["sample", "all"] = "sample"
    """Whether this is all of that stage's data."""


def training_data(
    paths: Sequence[str], fields: Sequence[str] | None, covers: Literal["sample", "all"]
) -> tuple[Corpus, ...]:
    """Those named on the command line. Only if they are all of it, do they hold the pretraining."""
    if covers == "all" and not paths:
        raise InputError("--covers", "describes `--trained-on`, and none was given.")
    stage: Literal["pretraining", "finetuning"] = "pretraining" if covers == "all" else "finetuning"
    text = tuple(fields or ("*",))
    return tuple(Corpus(path=path, text=text, stage=stage, covers=covers) for path in paths)
