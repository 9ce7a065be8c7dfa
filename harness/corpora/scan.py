"""Benchmarks against corpora, with no project: what `benchvet scan` does."""

import time
from collections.abc import Sequence

from audit.contamination.items import ItemSet
from audit.contamination.paraphrase import Embed
from audit.contamination.result import Scan
from audit.contamination.search import Search
from audit.contamination.summary import summarise
from harness.corpora.embedding import find_embedder
from harness.corpora.shards import Listing, list_corpora
from harness.corpora.sweep import Resources, sweep
from harness.progress import Progress


def scan_corpora(
    benchmarks: Sequence[ItemSet],
    corpora: Sequence[str],
    fields: Sequence[str] = ("text",),
    *,
    resources: Resources = Resources(),  # noqa: B008
    paraphrase_model: str | None = None,
    tokenizer: str | None = None,
    rules: bool = False,
    llama3_threshold: float = 0.5,
    progress: Progress = Progress(),  # noqa: B008
) -> Scan:
    listing = list_corpora(corpora, tokenizer)
    search = index_items(benchmarks, listing, paraphrase_model, progress, rules=rules)
    name = corpora[0] if len(corpora) == 1 else "the corpora"
    found = sweep(search, name, listing, fields, resources, progress)
    return summarise(search, found, llama3_threshold)


def index_items(
    benchmarks: Sequence[ItemSet],
    listing: Listing,
    paraphrase_model: str | None,
    progress: Progress,
    *,
    rules: bool = False,
) -> Search:
    embed = find_embedder(paraphrase_model) if paraphrase_model else None
    if embed:
        progress.tell(_paraphrase_cost(embed, benchmarks, listing))
    progress.step("Indexing the items")
    return Search(benchmarks, rules=rules, embed=embed)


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
