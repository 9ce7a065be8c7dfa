"""Turns the matches of a pass over a corpus into a verdict for every item."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from audit.contamination.result import (
    INDEX_MISSES,
    Counts,
    Coverage,
    Match,
    Scan,
    ScannedBenchmark,
    ScannedItem,
    Verdict,
)
from audit.contamination.search import Search
from audit.values import NotChecked


@dataclass(frozen=True)
class CorpusMatches:
    """Items are numbered through all the benchmarks, and those not found are left out."""

    coverage: Coverage
    cached_shards: int
    matches: dict[int, tuple[Match, ...]]
    documents: dict[int, int]
    pieces_seen: set[int]
    unsettled: dict[int, Verdict] = field(default_factory=dict)
    """Items with no match that an index could not rule out: `unchecked` or `undecidable`."""

    def verdict(self, search: Search, item: int) -> Verdict:
        return self.unsettled.get(item) or search.verdict(item, self.matches.get(item, ()))

    @property
    def unchecked(self) -> set[int]:
        return {item for item, verdict in self.unsettled.items() if verdict == "unchecked"}

    @property
    def passage_only(self) -> set[int]:
        return {item for item, matches in self.matches.items() if matches[0].passage_only}

    @property
    def leaked(self) -> set[int]:
        """The items that it holds, which a passage without its question does not show."""
        return self.matches.keys() - self.passage_only


def summarise(search: Search, found: CorpusMatches, llama3_threshold: float) -> Scan:
    twins, rules = search.twins(list(found.matches)), search.rules
    ruled = rules.verdicts(found.pieces_seen, llama3_threshold) if rules else []
    items: list[ScannedItem] = []
    benchmarks = []
    for place, benchmark in enumerate(search.benchmarks):
        first = len(items)
        items += [
            ScannedItem(
                id=item.id,
                benchmark=benchmark.name,
                verdict=found.verdict(search, number),
                overlap=matches[0].overlap if matches else 0,
                passage_only=bool(matches) and matches[0].passage_only,
                documents=found.documents.get(number, 0),
                matches=matches,
                twins=tuple(search.items[twin].id for twin in twins.get(number, ())),
                rules=ruled[number] if rules else None,
            )
            for number, item in enumerate(benchmark.items, first)
            for matches in [found.matches.get(number, ())]
        ]
        benchmarks.append(
            ScannedBenchmark(
                name=benchmark.name,
                n_items=len(benchmark.items),
                counts=Counts.of(item.verdict for item in items[first:]),
                passage_only=sum(item.passage_only for item in items[first:]),
                rules=rules and rules.counts(place, ruled[first : len(items)], llama3_threshold),
            )
        )
    counts = Counts.of(item.verdict for item in items)
    return Scan(
        **dict(found.coverage),
        cached_shards=found.cached_shards,
        counts=counts,
        benchmarks=tuple(benchmarks),
        items=tuple(items),
        not_checked=tuple(
            NotChecked(check=f"items.{key}", reason=reason, supply=supply)
            for key, reason, supply in _not_checked(search, counts, found.coverage)
        ),
    )


def _not_checked(
    search: Search, counts: Counts, coverage: Coverage
) -> Iterator[tuple[str, str, str]]:
    if counts.unchecked:
        reason = f"{counts.unchecked:,} items could not be looked up, and may be in the text."
        yield "verdict", reason, "Run the same command again: it asks only about these."
    if coverage.index:
        yield "matches", INDEX_MISSES, "Scan the text itself to find those."
    if counts.undecidable:
        reason = f"{counts.undecidable:,} items are too short or generic to tell."
        yield "verdict", reason, "Add their choices with another --item-field."
    if not (search.paraphrases or coverage.index):
        yield "matches.similarity", "Items in other words were not looked for.", "Add --paraphrase."
    if all(item.answer is None for item in search.items):
        yield "matches.answer_beside", "No answers were given.", "Add --answer-field."
    if not (search.rules or coverage.index):
        yield "rules", "The published rules were not applied.", "Add --rules."
