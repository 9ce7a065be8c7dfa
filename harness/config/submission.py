"""The keys of `submission.yaml`."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeInt,
    Tag,
    WithJsonSchema,
    model_validator,
)

from audit.claims.claimed import Claimed
from audit.claims.result import Stated
from audit.reuse.declared import MAX_COUNT
from harness.config.corpus import Corpus
from harness.config.document import read_document
from harness.config.evidence import Offered
from harness.config.fields import About, FilePath, Many, Name, Number, Section, shorthand
from harness.config.model import Model
from harness.config.rebuild import Asset
from harness.config.repository import Reads, ScorePattern, Writes, check_apart
from harness.errors import InputError

FILE_NAME = "submission.yaml"
MAX_SEEDS = 50
_FOR_CODE = (
    "run",
    "requirements",
    "as_of",
    "dockerfile",
    "base_image",
    "assets",
    "trains",
    "reads",
    "writes",
    "prints",
)


def _day(given: Any) -> date:
    # Left to pydantic, `2021` would be a number of seconds.
    try:
        return date.fromisoformat(str(given))
    except ValueError:
        raise ValueError(f"{given!r} is not a date. Write it like 2021-06-01.") from None


def _by_split(given: Any) -> Any:
    return given if isinstance(given, dict) else {"test": given}


ScoreText = Annotated[
    str,
    AfterValidator(lambda text: Claimed.parse(text).text),
    WithJsonSchema({"type": ["number", "string"]}),
]
Training = Annotated[
    Annotated[str, Tag("[name]")] | Annotated[Corpus, Tag("[corpus]")],
    Discriminator(lambda given: "[name]" if isinstance(given, str) else "[corpus]"),
]


class Claim(Section):
    """The number, and the finding behind it."""

    score: ScoreText | None = None
    """Its digits matter: a rerun must round to them."""
    beats: str | None = None
    """One of the benchmark's baselines."""
    at_least: Number | None = None
    """A score that is met or bettered. Where lower is better, it is an upper limit."""
    tasks: dict[Name, ScoreText] = {}
    """For a suite: the score on each task."""

    @property
    def stated(self) -> Stated:
        score = Claimed.parse(self.score).value if self.score else None
        return Stated(score=score, score_text=self.score, beats=self.beats, at_least=self.at_least)


class Submission(Section):
    """A model, how to run it, and what is claimed for it."""

    name: Name
    team: Name | None = None
    """The default is the submission's name."""
    benchmark: Name
    claim: Annotated[Claim, shorthand("score", Claim, float | str)] = Claim()
    run: str | None = None
    """The command that writes `$BENCHVET_OUTPUT/predictions.csv`."""
    model: Annotated[Model, shorthand("name", Model)] | None = None
    """In place of `run`: a language model, which is asked with the benchmark's `prompt`."""
    requirements: FilePath | None = None
    as_of: Annotated[date, BeforeValidator(_day)] | None = None
    """Loose versions are resolved as they stood on this day. The default is the commit's."""
    dockerfile: FilePath | None = None
    base_image: str | None = None
    assets: dict[Name, Annotated[Asset, shorthand("path", Asset)]] = {}
    reads: Reads | None = None
    """Where the code already expects the data."""
    writes: Annotated[Writes, shorthand("path", Writes)] | None = None
    """The predictions that it already writes."""
    prints: ScorePattern | None = None
    """In place of `writes`: a pattern for the score that it prints. It is given the labels."""
    trains: bool = False
    """The run trains the model, so seeds matter."""
    seeds: Annotated[Many[NonNegativeInt], Field(min_length=1, max_length=MAX_SEEDS)] = (0,)
    predictions: Annotated[
        dict[str, FilePath],
        BeforeValidator(_by_split, json_schema_input_type=str | dict[str, str]),
    ] = {}
    """The authors' own predictions or log: one file, or one for each data set."""
    trained_on: Many[Training] | None = None
    """Names of corpora, or corpora of its own. Left out means unknown; `[]` means none."""
    consultations: Annotated[NonNegativeInt, Field(le=MAX_COUNT)] | None = None
    """Looks at the test set outside the ledger. Left out means unknown."""
    plan: FilePath | None = None
    evidence: tuple[Offered, ...] = ()
    about: About = {}
    """For the model card and the manifest."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if not self.rerunnable and not self.predictions:
            raise ValueError(
                "give `run`, the command to rerun, or a `model`, or `predictions` for the test set."
            )
        if self.model and (given := [key for key in _FOR_CODE if getattr(self, key)]):
            raise ValueError(f"`{given[0]}` is for code. Remove it, or remove `model`.")
        if (self.reads or self.writes or self.prints) and self.run is None:
            raise ValueError("`reads`, `writes` and `prints` describe a command. Give `run`.")
        if self.prints and (self.writes or self.predictions):
            raise ValueError("`prints` is for code with no predictions to score. Remove it.")
        written = [self.writes.path] if self.writes else []
        check_apart([*(self.reads.paths if self.reads else ()), *written])
        if self.requirements and self.dockerfile:
            raise ValueError("give `requirements` or `dockerfile`, not both.")
        if self.as_of and self.dockerfile:
            raise ValueError("`as_of` cannot reach into a Dockerfile. Pin the versions there.")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds: a seed is listed twice. List each once.")
        return self

    @property
    def rerunnable(self) -> bool:
        return self.run is not None or self.model is not None


def read_submission(folder: Path) -> Submission:
    path = folder / FILE_NAME
    if path.is_symlink():
        raise InputError(path, "is a symbolic link. Put the file itself in the folder.")
    return read_document(path, Submission, confined=True)
