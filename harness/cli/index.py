"""`benchvet index`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from harness.cli import scanning
from harness.cli.terminal import AsJson, progress_bar, say, show_json

commands = typer.Typer()

SendPrivateItems = Annotated[
    bool,
    typer.Option(
        "--send-private-items", help="Let a private benchmark's text go to an index on a server."
    ),
]


@commands.command()
def index(
    corpus: Annotated[
        list[str], typer.Argument(metavar="CORPUS", help="Files, folders, globs or URLs.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the index.")],
    corpus_field: scanning.CorpusField = None,
    tokenizer: scanning.Tokenizer = None,
    tokens: Annotated[
        Literal["bytes", "gpt2", "llama", "olmo"],
        typer.Option(help="What is indexed. A tokenizer is slower, and takes a third of the disk."),
    ] = "bytes",
    workers: Annotated[int | None, scanning.workers("Processes.")] = None,
    memory: Annotated[
        int | None,
        typer.Option(metavar="GIB", help="Memory to use.", min=1, show_default="half"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Index training text once, for `scan --index`."""
    import msgspec

    from audit.report.scale import byte_size, count
    from harness.indexes.build import build_index

    with progress_bar() as progress:
        made = build_index(
            corpus,
            tuple(dict.fromkeys(corpus_field or ["text"])),
            out,
            tokenizer=tokenizer,
            tokens=None if tokens == "bytes" else tokens,
            workers=workers,
            memory=memory,
            progress=progress,
        )
    if as_json:
        show_json(msgspec.to_builtins(made))
        return
    say(
        f"Indexed {byte_size(made.bytes)} of text in {count(made.documents, 'document')}. "
        f"The index takes {byte_size(made.index_bytes)}.",
        bold=True,
    )
    if made.bad_records:
        say(
            f"warning: {count(made.bad_records, 'bad record')} went in as plain text.",
            colour="yellow",
        )
    say(f"Look items up with: benchvet scan ITEMS --index {shlex.quote(str(out))}")
