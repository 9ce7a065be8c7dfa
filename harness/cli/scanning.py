"""The options that `benchvet scan` and `benchvet clean` share."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.cli.terminal import say

if TYPE_CHECKING:
    from audit.contamination.result import Coverage

PARAPHRASE_MODEL = "Xenova/all-MiniLM-L6-v2"
SHOWN = 5


def option(metavar: str, meaning: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=meaning, **more)


Items = Annotated[
    Path,
    typer.Argument(
        metavar="ITEMS", help="A table or an evaluation log, or a folder or glob of them."
    ),
]
ItemField = Annotated[
    list[str] | None,
    option("F", "An item's text. Add its choices with another.", show_default="text"),
]
AnswerField = Annotated[str | None, option("F", "The answer to look for beside it.")]
IdField = Annotated[str | None, option("F", "An item's id.", show_default="the row number, from 0")]
MoreItems = Annotated[list[Path] | None, option("ITEMS", "Another benchmark for the same pass.")]
LogTask = Annotated[str | None, option("NAME", "The task, where a log holds several.")]
CorpusField = Annotated[
    list[str] | None,
    option("F", "A record's text: meta.body, messages, or * for all.", show_default="text"),
]
Tokenizer = Annotated[
    str | None,
    option("NAME", "Read .bin, .npy and .ds files as its ids: a Hub name or a tokenizer.json."),
]
Paraphrase = Annotated[
    bool, typer.Option("--paraphrase", help="Also find items in other words. Far slower.")
]
ParaphraseModel = Annotated[
    str | None,
    option("MODEL", "An ONNX embedding model's name or folder.", show_default=PARAPHRASE_MODEL),
]
workers = partial(option, "N", min=1, max=1024, show_default="one a processor")
Scheduler = Annotated[str | None, option("ADDRESS", "Run on this dask cluster.")]


def show_problems(result: Coverage, unread: str = "not scanned") -> None:
    for problem in result.problems[:SHOWN]:
        place = problem.shard + (f", line {problem.line:,}" if problem.line else "")
        level, colour = ("warning", "yellow") if problem.scanned else (unread, "red")
        say(f"{level}: {place}: {problem.cause}", colour=colour)
