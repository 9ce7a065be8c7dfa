"""`benchvet scan`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import scanning
from harness.cli.index import SendPrivateItems
from harness.cli.scanning import PARAPHRASE_MODEL, SHOWN, option
from harness.cli.terminal import (
    AsJson,
    progress_bar,
    say,
    show_json,
    show_notes,
    show_table,
)

if TYPE_CHECKING:
    from audit.contamination.result import Scan

commands = typer.Typer()


@commands.command()
def scan(
    items: scanning.Items,
    corpus: Annotated[
        list[str] | None, typer.Argument(metavar="CORPUS", help="Files, folders, globs or URLs.")
    ] = None,
    index: Annotated[
        str | None, option("WHERE", "In place of CORPUS, an index: a folder or URL#NAME.")
    ] = None,
    send_private_items: SendPrivateItems = False,
    item_field: scanning.ItemField = None,
    answer_field: scanning.AnswerField = None,
    id_field: scanning.IdField = None,
    more_items: scanning.MoreItems = None,
    task: scanning.LogTask = None,
    corpus_field: scanning.CorpusField = None,
    tokenizer: scanning.Tokenizer = None,
    clean_items: Annotated[
        Path | None, option("F", "Write the items that were looked for and not found.")
    ] = None,
    clean_ids: Annotated[
        Path | None, option("F", "Write their ids to a .txt file, for a board's --subset.")
    ] = None,
    rules: Annotated[
        bool, typer.Option("--rules", help="Also apply the GPT-3, GPT-4, PaLM and Llama 3 rules.")
    ] = False,
    llama3_threshold: Annotated[
        float, option("SHARE", "The share of tokens above which Llama 3's rule flags.")
    ] = 0.5,
    paraphrase: scanning.Paraphrase = False,
    paraphrase_model: scanning.ParaphraseModel = None,
    workers: Annotated[
        int | None, scanning.workers("Processes, or connections to an index.")
    ] = None,
    scheduler: scanning.Scheduler = None,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither use nor keep earlier results.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Look for a benchmark's items in training text."""
    from harness.config.user_cache import user_cache
    from harness.corpora.items import ItemFields, read_benchmarks
    from harness.corpora.scan import scan_corpora
    from harness.corpora.sweep import Resources
    from harness.errors import InputError

    for_text = {
        "CORPUS": corpus,
        "--corpus-field": corpus_field,
        "--rules": rules,
        "--paraphrase": paraphrase or paraphrase_model,
        "--scheduler": scheduler,
    }
    if index and (given := [name for name, value in for_text.items() if value]):
        raise InputError(given[0], "is for a scan of the text itself. Remove it, or --index.")
    if index and tokenizer:
        raise InputError(
            "--tokenizer", "is for shards. Give an index's as --index FOLDER#TOKENIZER."
        )
    if not (index or corpus):
        raise InputError("scan", "give a CORPUS to read, or an index with --index.")
    if not 0 <= llama3_threshold <= 1:
        raise InputError("--llama3-threshold", "should be a share from 0 to 1.")
    fields = ItemFields(tuple(dict.fromkeys(item_field or ["text"])), answer_field, id_field)
    with progress_bar() as progress:
        benchmarks = read_benchmarks([items, *(more_items or ())], fields, task)
        unexposed = None
        if clean_items or clean_ids:
            from harness.corpora.cleaning.items import CleanItems

            unexposed = CleanItems(benchmarks, corpus or (), clean_items, clean_ids)
        resources = Resources(None if no_cache else user_cache(), workers, scheduler)
        if index:
            from harness.indexes.lookup import scan_index

            result = scan_index(
                benchmarks, index, resources, progress, send_private=send_private_items
            )
        else:
            result = scan_corpora(
                benchmarks,
                corpus or (),
                tuple(dict.fromkeys(corpus_field or ["text"])),
                resources=resources,
                paraphrase_model=paraphrase_model or (PARAPHRASE_MODEL if paraphrase else None),
                tokenizer=tokenizer,
                rules=rules,
                llama3_threshold=llama3_threshold,
                progress=progress,
            )
    (show_json if as_json else _show)(result)
    for written in unexposed.write(result) if unexposed else ():
        say(written, err=as_json)
    if not result.complete:
        first = result.problems[0]
        say(f"error: the scan is incomplete. {first.shard}: {first.cause}", colour="red", err=True)
        raise typer.Exit(3)


def _show(result: Scan) -> None:
    unchecked = result.counts.unchecked
    doubt = f", and {unchecked:,} not checked" if unchecked else ""
    say(f"{result.counts.found:,} of {len(result.items):,} items found{doubt}", bold=True)
    if quoted := sum(benchmark.passage_only for benchmark in result.benchmarks):
        say(f"For {quoted:,} of them it is only a passage that they quote, without the question.")
    extent = [
        f"{result.bytes / 1e6:,.1f} MB of text",
        f"documents: {result.documents:,}",
        f"shards: {result.shards:,}",
    ]
    for name in ("cached_shards", "incomplete_shards", "bad_records", "skipped_files"):
        if count := getattr(result, name):
            extent.append(f"{name.replace('_', ' ')}: {count:,}")
    if index := result.index:
        size = "" if index.tokens is None else f" of {index.tokens:,} tokens"
        cached = f"; cached items: {index.cached_items:,}" if index.cached_items else ""
        say(f"Asked the index {index.name}{size}; requests: {index.requests:,}{cached}.\n")
    else:
        say(f"Scanned {'; '.join(extent)}.\n")
    verdicts = [verdict for verdict, n in result.counts if n or verdict != "unchecked"]
    show_table(
        ["benchmark", *(verdict.replace("_", " ") for verdict in verdicts)],
        [
            [Path(b.name).name, *(f"{getattr(b.counts, v):,}" for v in verdicts)]
            for b in result.benchmarks
        ],
    )
    for benchmark in result.benchmarks:
        if by := benchmark.rules:
            say(
                f"\nPublished rules on {Path(benchmark.name).name}: GPT-3 ({by.gpt3_n}-grams) "
                f"{by.gpt3:,}; GPT-4 {by.gpt4:,}; PaLM {by.palm:,}; "
                f"Llama 3 (over {by.llama3_threshold:.0%}) {by.llama3:,}."
            )
    _show_matches(result)
    say()
    scanning.show_problems(result)
    show_notes((), [skipped for skipped in result.not_checked if skipped.check != "items.rules"])


def _show_matches(result: Scan) -> None:
    found = sorted(
        (item for item in result.items if item.matches), key=lambda i: (i.passage_only, -i.overlap)
    )
    if not found:
        return
    say()
    show_table(
        ["item", "verdict", "overlap", "documents", "best match", "text"],
        [
            [
                item.id,
                "passage only" if item.passage_only else item.verdict,
                f"{item.overlap:.0%}",
                f"{item.documents:,}",
                f"{Path(item.matches[0].shard).name} record {item.matches[0].record}",
                " ".join(item.matches[0].text.split())[:40] + "…",
            ]
            for item in found[:SHOWN]
        ],
    )
    if len(found) > SHOWN:
        say(f"and {len(found) - SHOWN:,} more. --json gives every item and match.")
