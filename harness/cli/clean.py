"""`benchvet clean`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import scanning
from harness.cli.terminal import AsJson, progress_bar, say, show_json, show_table

if TYPE_CHECKING:
    from audit.contamination.holders import Cleaned

commands = typer.Typer()


@commands.command()
def clean(
    items: scanning.Items,
    corpus: Annotated[
        list[str], typer.Argument(metavar="CORPUS", help="Files, folders, globs or URLs.")
    ],
    out: Annotated[str, scanning.option("DIR", "An empty folder, or that of a run to resume.")],
    item_field: scanning.ItemField = None,
    answer_field: scanning.AnswerField = None,
    id_field: scanning.IdField = None,
    more_items: scanning.MoreItems = None,
    task: scanning.LogTask = None,
    corpus_field: scanning.CorpusField = None,
    tokenizer: scanning.Tokenizer = None,
    paraphrase: scanning.Paraphrase = False,
    paraphrase_model: scanning.ParaphraseModel = None,
    workers: Annotated[int | None, scanning.workers("Processes.")] = None,
    scheduler: scanning.Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Write training text again without the documents that hold a benchmark's items."""
    from harness.corpora.cleaning.clean import clean_corpora
    from harness.corpora.items import ItemFields, read_benchmarks
    from harness.corpora.shards import is_url
    from harness.corpora.sweep import Resources
    from harness.errors import InputError

    if is_url(out):
        raise InputError("--out", "should be a folder. Write there, and copy it to the store.")
    fields = ItemFields(tuple(dict.fromkeys(item_field or ["text"])), answer_field, id_field)
    model = paraphrase_model or (scanning.PARAPHRASE_MODEL if paraphrase else None)
    with progress_bar() as progress:
        result = clean_corpora(
            read_benchmarks([items, *(more_items or ())], fields, task),
            corpus,
            tuple(dict.fromkeys(corpus_field or ["text"])),
            Path(out),
            resources=Resources(None, workers, scheduler),
            paraphrase_model=model,
            tokenizer=tokenizer,
            progress=progress,
        )
    (show_json if as_json else _show)(result)
    if not result.complete:
        first, lost = result.problems[0], f"{result.incomplete_shards:,} of {result.shards:,}"
        say(
            f"error: {lost} shards were not written. {first.shard}: {first.cause}",
            colour="red",
            err=True,
        )
        raise typer.Exit(3)


def _show(result: Cleaned) -> None:
    say(f"Dropped {result.dropped:,} of {result.documents:,} documents", bold=True)
    some = "" if result.complete else f"{result.shards - result.incomplete_shards:,} of "
    extent = [f"shards: {some}{result.shards:,}", f"changed: {result.changed_shards:,}"]
    if result.resumed_shards:
        extent.append(f"finished before: {result.resumed_shards:,}")
    say(f"Wrote {result.out}; {'; '.join(extent)}. {result.manifest} lists what was dropped.\n")
    show_table(
        ["benchmark", "items", "found", "documents dropped"],
        [
            [Path(b.name).name, f"{b.n_items:,}", f"{b.found:,}", f"{b.dropped:,}"]
            for b in result.benchmarks
        ],
    )
    say()
    scanning.show_problems(result, "not written")
    if result.skipped_files:
        say(f"not copied: hidden files, media and compiled code: {result.skipped_files:,}")
    for skipped in result.not_checked:
        say(f"not checked: {skipped.reason} {skipped.supply}")
