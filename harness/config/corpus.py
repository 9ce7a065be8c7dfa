"""Keys that describe a corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from harness.config.fields import Names, Pattern, Section, locate
from harness.errors import InputError
from harness.indexes.address import parse_address


def _locate_index(where: str, info: ValidationInfo) -> str:
    # Its own folder is no safer than a host: the engine follows whatever pointers the files hold.
    if info.context and info.context["confined"]:
        raise ValueError(
            "a submission cannot name an index. Add it to benchmarks.yaml and use its name, "
            "or give it to `benchvet audit --index`."
        )
    try:
        parse_address(where)
    except InputError as error:
        raise ValueError(error.problem) from None
    if "://" in where or not info.context:
        return where
    return str(info.context["folder"] / Path(where).expanduser())


def _locate_tokenizer(name: str, info: ValidationInfo) -> str:
    path = locate(Path(name), info)
    return str(path) if path.exists() else name


class Corpus(Section):
    """Text that a model may have been trained on."""

    path: Pattern = ""
    """A file, folder, glob or fsspec URL."""
    index: Annotated[str, Field(min_length=1), AfterValidator(_locate_index)] | None = None
    """In place of `path`: an infini-gram index, as a folder or `https://HOST#NAME`."""
    text: Names = ("text",)
    """The fields that hold the text."""
    tokenizer: Annotated[str, AfterValidator(_locate_tokenizer)] | None = None
    """For shards of token ids: a `tokenizer.json`, its folder, or its name on the Hub."""
    stage: Literal["pretraining", "finetuning"] = "pretraining"
    covers: Literal["sample", "all"] = "sample"
    """Whether this is all of that stage's data."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.path) == bool(self.index):
            raise ValueError("give either `path` or `index`.")
        if self.index and self.text != ("text",):
            raise ValueError("`text` goes with `path`. An index holds only the text itself.")
        if self.index and self.tokenizer:
            raise ValueError("`tokenizer` goes with `path`. Write an index's as FOLDER#TOKENIZER.")
        return self

    @property
    def name(self) -> str:
        return (
            parse_address(self.index).name if self.index else Path(self.path.partition("?")[0]).name
        )


def training_data(
    paths: Sequence[str],
    fields: Sequence[str] | None,
    covers: Literal["sample", "all"],
    indexes: Sequence[str] = (),
) -> tuple[Corpus, ...]:
    """Those named on the command line. Only if they are all of it, do they hold the pretraining."""
    if covers == "all" and not (paths or indexes):
        raise InputError(
            "--covers", "describes `--trained-on` and `--index`, and neither was given."
        )
    stage: Literal["pretraining", "finetuning"] = "pretraining" if covers == "all" else "finetuning"
    text = tuple(fields or ("*",))
    for where in indexes:
        parse_address(where)
    return (
        *(Corpus(path=path, text=text, stage=stage, covers=covers) for path in paths),
        *(Corpus(index=where, covers=covers) for where in indexes),
    )
