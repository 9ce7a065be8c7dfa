"""`benchvet scan`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.cli.index import SendPrivateItems
from harness.cli.terminal import (
    MEASURE,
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

PARAPHRASE_MODEL = "Xenova/all-MiniLM-L6-v2"
_SHOWN = 5


def _option(metavar: str, meaning: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=meaning, **more)


@commands.command(rich_help_panel=MEASURE)
def scan(
    items: Annotated[Path, typer.Argument(metavar="ITEMS", help="A table or an evaluation log.")],
    corpus: Annotated[
        list[str] | None, typer.Argument(metavar="CORPUS", help="Files, folders, globs or URLs.")
    ] = None,
    index: Annotated[
        str | None, _option("WHERE", "In place of CORPUS, an index: a folder or URL#NAME.")
    ] = None,
    send_private_items: SendPrivateItems = False,
    item_field: Annotated[
        list[str] | None,
        _option("F", "An item's text. Repeat it to add choices.", show_default="text"),
    ] = None,
    answer_field: Annotated[str | None, _option("F", "The answer to look for beside it.")] = None,
    id_field: Annotated[
        str | None, _option("F", "An item's id.", show_default="the row number, from 0")
    ] = None,
    more_items: Annotated[
        list[Path] | None, _option("ITEMS", "Another benchmark for the same pass. Repeatable.")
    ] = None,
    task: Annotated[str | None, _option("NAME", "The task, where a log holds several.")] = None,
    corpus_field: Annotated[
        list[str] | None,
        _option("F", "A record's text: meta.body, messages, or * for all.", show_default="text"),
    ] = None,
    rules: Annotated[
        bool, typer.Option("--rules", help="Also apply the GPT-3, GPT-4, PaLM and Llama 3 rules.")
    ] = False,
    llama3_threshold: Annotated[
        float, _option("SHARE", "The share of tokens above which Llama 3's rule flags.")
    ] = 0.5,
    paraphrase: Annotated[
        bool, typer.Option("--paraphrase", help="Also find items in other words. Far slower.")
    ] = False,
    paraphrase_model: Annotated[
        str | None,
        _option(
            "MODEL", "An ONNX embedding model's name or folder.", show_default=PARAPHRASE_MODEL
        ),
    ] = None,
    workers: Annotated[
        int | None,
        _option(
            "N",
            "Processes, or connections to an index.",
            min=1,
            max=1024,
            show_default="one a processor",
        ),
    ] = None,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on this dask cluster.")] = None,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither use nor keep earlier results.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Look for a benchmark's items in training text."""
    from harness.config.project import user_cache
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
    if not (index or corpus):
        raise InputError("scan", "give a CORPUS to read, or an index with --index.")
    if not 0 <= llama3_threshold <= 1:
        raise InputError("--llama3-threshold", "should be a share from 0 to 1.")
    fields = ItemFields(tuple(dict.fromkeys(item_field or ["text"])), answer_field, id_field)
    with progress_bar() as progress:
        benchmarks = read_benchmarks([items, *(more_items or ())], fields, task)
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
                rules=rules,
                llama3_threshold=llama3_threshold,
                progress=progress,
            )
    (show_json if as_json else _show)(result)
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
    for problem in result.problems[:_SHOWN]:
        place = problem.shard + (f", line {problem.line:,}" if problem.line else "")
        level, colour = ("warning", "yellow") if problem.scanned else ("not scanned", "red")
        say(f"{level}: {place}: {problem.cause}", colour=colour)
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
            for item in found[:_SHOWN]
        ],
    )
    if len(found) > _SHOWN:
        say(f"and {len(found) - _SHOWN:,} more. --json gives every item and match.")
