"""Benchmarks against corpora, with no project: what `benchvet scan` does."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from audit.contamination.items import ItemSet
from audit.contamination.paraphrase import Embed
from audit.contamination.result import (
    Counts,
    Match,
    RuleCounts,
    Scan,
    ScannedBenchmark,
    ScannedItem,
    Verdict,
)
from audit.contamination.search import Search
from audit.findings import Notes
from harness.corpora.embedding import find_embedder
from harness.corpora.shards import Listing, list_shards
from harness.corpora.sweep import Resources, sweep
from harness.progress import Progress


def scan_corpora(
    benchmarks: Sequence[ItemSet],
    corpora: Sequence[str],
    fields: Sequence[str] = ("text",),
    *,
    resources: Resources = Resources(),  # noqa: B008
    paraphrase_model: str | None = None,
    rules: bool = False,
    llama3_threshold: float = 0.5,
    progress: Progress = Progress(),  # noqa: B008
) -> Scan:
    listings = [list_shards(pattern) for pattern in corpora]
    shards = {shard.location: shard for listing in listings for shard in listing.shards}
    listing = Listing(tuple(shards.values()), sum(listing.skipped for listing in listings))
    embed = find_embedder(paraphrase_model) if paraphrase_model else None
    if embed:
        progress.tell(_paraphrase_cost(embed, benchmarks, listing))
    progress.step("Indexing the items")
    search = Search(benchmarks, rules=rules, embed=embed)
    name = corpora[0] if len(corpora) == 1 else "the corpora"
    found = sweep(search, name, listing, fields, resources, progress)

    twins = search.twins(list(found.matches))
    ruled = search.rules.verdicts(found.needles, llama3_threshold) if search.rules else None
    names = [benchmark.name for benchmark in benchmarks for _ in benchmark.items]
    items = [
        ScannedItem(
            id=item.id,
            benchmark=names[number],
            verdict=verdict_of(search, number, matches := found.matches.get(number, ())),
            overlap=matches[0].overlap if matches else 0,
            documents=found.documents.get(number, 0),
            matches=matches,
            twins=tuple(search.items[twin].id for twin in twins.get(number, ())),
            rules=ruled[number] if ruled else None,
        )
        for number, item in enumerate(search.items)
    ]
    remaining = iter(items)
    counts = count_verdicts(item.verdict for item in items)
    return Scan(
        **dict(found.coverage),
        cached_shards=found.cached_shards,
        counts=counts,
        benchmarks=tuple(
            _summary(
                list(islice(remaining, len(benchmark.items))),
                search.rules.gpt3_n[number] if search.rules else None,
                llama3_threshold,
            )
            for number, benchmark in enumerate(benchmarks)
        ),
        items=tuple(items),
        not_checked=tuple(_not_checked(search, counts).not_checked),
    )


def verdict_of(search: Search, item: int, matches: Sequence[Match]) -> Verdict:
    if matches:
        return matches[0].verdict
    return "not_found" if search.decidable[item] else "undecidable"


def count_verdicts(verdicts: Iterable[Verdict]) -> Counts:
    return Counts.model_validate(Counter(verdicts))


def _summary(items: list[ScannedItem], gpt3_n: int | None, threshold: float) -> ScannedBenchmark:
    ruled = [item.rules for item in items if item.rules]
    flagged = {
        rule: sum(getattr(verdicts, rule) for verdicts in ruled)
        for rule in ("gpt3", "gpt4", "palm", "llama3")
    }
    return ScannedBenchmark(
        name=items[0].benchmark,
        n_items=len(items),
        counts=count_verdicts(item.verdict for item in items),
        rules=RuleCounts(**flagged, gpt3_n=gpt3_n, llama3_threshold=threshold) if gpt3_n else None,
    )


def _not_checked(search: Search, counts: Counts) -> Notes:
    notes = Notes()
    if counts.undecidable:
        reason = f"{counts.undecidable:,} items are too short or generic to tell."
        notes.skip("items.verdict", reason, "Add their choices with another --item-field.")
    if not search.paraphrases:
        reason = "Items in other words were not looked for."
        notes.skip("items.matches.similarity", reason, "Add --paraphrase.")
    if all(item.answer is None for item in search.items):
        notes.skip("items.matches.answer_beside", "No answers were given.", "Add --answer-field.")
    if not search.rules:
        notes.skip("items.rules", "The published rules were not applied.", "Add --rules.")
    return notes


def _paraphrase_cost(embed: Embed, benchmarks: Sequence[ItemSet], listing: Listing) -> str:
    texts = [item.text for benchmark in benchmarks for item in benchmark.items]
    sample = texts[:: max(1, len(texts) // 16)]
    began = time.perf_counter()
    embed(sample)
    rate = max(1, sum(map(len, sample))) / (time.perf_counter() - began)
    # Text compresses about threefold.
    size = sum(s.size * (3 if s.compressed or s.format == "parquet" else 1) for s in listing.shards)
    return (
        f"Paraphrase search embeds about {rate / 1000:,.0f} kB of text a second on each worker. "
        f"The {len(texts):,} items will take {_duration(sum(map(len, texts)) / rate)}. The corpus "
        f"({size / 1e6:,.1f} MB) will take about {_duration(size / rate)} of worker time if all of "
        "it resembles the items, and less if little does."
    )


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.1f} seconds"
