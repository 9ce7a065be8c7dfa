"""Judges what an index gave back with the scan's own aligner."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from audit.contamination.batch import Batch
from audit.contamination.lookup import Excerpt, Retrieved
from audit.contamination.result import Coverage, IndexLookup, Match, Problem, Verdict
from audit.contamination.search import Search
from audit.contamination.short import vouched_for
from audit.contamination.summary import CorpusMatches
from audit.contamination.tally import PieceMatch, Tally

# Without a word after it, the place where an excerpt was cut would pass for the end of a line.
_GOES_ON = " ¶cut"
_UNKNOWN = 1 << 48
"""Stands for an offset that is not known, and is past any real one."""


def judge_excerpts(
    search: Search, retrieved: Sequence[Retrieved], of: IndexLookup
) -> CorpusMatches:
    """`retrieved` has an entry for each item of the search."""
    excerpts = sorted(
        {_key(excerpt): excerpt for got in retrieved for excerpt in got.excerpts}.items()
    )
    tally = Tally()
    sources: list[str] = []
    for source, held in groupby((excerpt for _, excerpt in excerpts), lambda one: one.source):
        # The file's size is not known, so it never counts as one that is made of items.
        found = vouched_for(search.scan(_batches(held)), sys.maxsize, search.benchmark_of)
        tally.absorb(found, len(sources))
        sources.append(source)
    whole = {key[:2] for key, excerpt in excerpts if excerpt.offset == 0 and not excerpt.cut}
    matches, documents = {}, {}
    for item, best in sorted(tally.best.items()):
        placed = [_placed(match, sources[match.piece]) for match in best]
        own = {(excerpt.source, excerpt.record) for excerpt in retrieved[item].excerpts}
        # An excerpt cut for another item may end within a sibling, whose match would explain this.
        kept = [
            match
            for match in placed
            for document in [(match.shard, match.record)]
            if match.verdict != "partial" or document in whole or document in own
        ]
        if kept := kept or (placed if tally.documents[item] > len(placed) else []):
            matches[item] = tuple(kept)
            documents[item] = tally.documents[item] - len(placed) + len(kept)

    unsettled: dict[int, Verdict] = {}
    causes: Counter[str] = Counter()
    for item, got in enumerate(retrieved):
        # A quoted passage says nothing of the question, which the lost queries may have found.
        if got.doubt and (item not in matches or matches[item][0].passage_only):
            matches.pop(item, None)
            unsettled[item] = "unchecked"
            causes[got.doubt] += 1
        elif got.too_common and item not in matches:
            unsettled[item] = "undecidable"
    coverage = Coverage(
        complete=not causes,
        shards=len(sources),
        documents=len({key[:2] for key, _ in excerpts}),
        bytes=sum(len(excerpt.text.encode(errors="replace")) for _, excerpt in excerpts),
        bad_records=0,
        incomplete_shards=0,
        problems=tuple(
            Problem(
                shard=of.name, line=None, cause=f"{cause[0].upper()}{cause[1:]}.", scanned=False
            )
            for cause, _ in causes.most_common(100)
        ),
        index=of,
    )
    return CorpusMatches(coverage, 0, matches, documents, set(), unsettled)


def _key(excerpt: Excerpt) -> tuple[str, int, int, str]:
    offset = _UNKNOWN if excerpt.offset is None else excerpt.offset
    return excerpt.source, excerpt.record, offset, excerpt.text


def _batches(excerpts: Iterable[Excerpt]) -> Iterator[Batch]:
    for excerpt in excerpts:
        text = excerpt.text + _GOES_ON * excerpt.cut
        yield Batch.of([text.encode(errors="replace")], [excerpt.record], _key(excerpt)[2])


def _placed(match: PieceMatch, source: str) -> Match:
    placed = match.placed(source, 0)
    if placed.start < _UNKNOWN:
        return placed
    within = {"start": placed.start - _UNKNOWN, "end": placed.end - _UNKNOWN, "in_excerpt": True}
    return placed.model_copy(update=within)
