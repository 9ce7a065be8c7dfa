"""Scans a benchmark's test set against the corpora of an audit."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

from audit.contamination.differences import side_by_side
from audit.contamination.result import (
    FOUND,
    Contamination,
    CorpusScan,
    Counts,
    Example,
    ItemVerdict,
    Verdict,
)
from audit.contamination.search import Search
from audit.contamination.summary import CorpusMatches
from audit.contamination.training_data import Scanned
from harness.case import Case
from harness.corpora.account import Account
from harness.corpora.fields import MissingFieldError
from harness.corpora.named import NamedCorpus
from harness.corpora.pieces import Piece
from harness.corpora.reading import no_such_field, read_piece
from harness.corpora.together import ScannedTogether, items_of
from harness.indexes.address import Served, parse_address
from harness.indexes.lookup import check_index
from harness.indexes.privacy import refuse_private

MOST_EXAMPLES = 12
MOST_ITEMS = 20_000


def check_fields(case: Case, corpora: Sequence[NamedCorpus]) -> None:
    """Read the items, and the beginning of each corpus."""
    items = items_of(case)
    for named in corpora:
        if named.corpus.index:
            address = parse_address(named.corpus.index)
            if case.log and isinstance(address, Served) and not case.send_private_items:
                refuse_private([replace(items, name=str(case.log.result.path))], address)
            check_index(address)
        fields = named.corpus.text
        structured = (s for s in named.listing.shards if s.format != "text" and not s.incidental)
        for shard in islice(structured, 1):
            try:
                next(read_piece(Piece(shard), fields, account := Account()), None)
            except MissingFieldError as missing:
                raise no_such_field(shard.name, fields, missing.present) from None
            if account.present and not account.fields:
                raise no_such_field(shard.name, fields, account.present)


def scan_test_set(case: Case, corpora: Sequence[NamedCorpus]) -> tuple[Scanned, list[NamedCorpus]]:
    """With the result come the training corpora that hold any of the items."""
    together = case.together or ScannedTogether([case])
    search, rows = together.alone(case), range(len(case.data.test))
    sweeps = [(named, together.matches(case, named)) for named in corpora]
    trained = {row for named, found in sweeps if named.trained_on for row in found.leaked}
    quoted = {row for named, found in sweeps if named.trained_on for row in found.passage_only}
    whole = {
        row
        for named, found in sweeps
        for row, matches in found.matches.items()
        if named.trained_on and matches[0].verdict != "partial"
    }
    exposed = {row for named, found in sweeps if named.public for row in found.leaked}
    own, public = ([f for n, f in sweeps if n.trained_on], [f for n, f in sweeps if n.public])
    unchecked = {row for found in own for row in found.unchecked} - trained
    unexposed = {row for found in public for row in found.unchecked} - exposed
    unsettled: dict[int, Verdict] = {row: "undecidable" for _, f in sweeps for row in f.unsettled}
    unsettled |= {row: "unchecked" for _, found in sweeps for row in found.unchecked}
    best = {
        row: example
        for row, example in _best(search, sweeps).items()
        if not (example.match.passage_only and unsettled.get(row) == "unchecked")
    }
    verdicts = [
        ItemVerdict(
            id=item.id,
            verdict=best[row].match.verdict
            if row in best
            else unsettled.get(row) or search.verdict(row, []),
            overlap=best[row].match.overlap if row in best else 0,
            passage_only=row in best and best[row].match.passage_only,
        )
        for row, item in enumerate(search.items)
    ]
    listed = sorted(sorted(rows, key=lambda row: verdicts[row].verdict == "not_found")[:MOST_ITEMS])
    result = Contamination(
        complete=all(found.coverage.complete for _, found in sweeps),
        documents=sum(found.coverage.documents for _, found in sweeps if not found.coverage.index),
        bytes=sum(found.coverage.bytes for _, found in sweeps if not found.coverage.index),
        n_items=len(rows),
        counts=Counts.of(item.verdict for item in verdicts),
        found=len(trained) if any(len(f.unchecked) < len(rows) for f in own) else None,
        passage_only=len(quoted - trained - unchecked),
        exposed=len(exposed) if any(len(f.unchecked) < len(rows) for f in public) else None,
        unchecked=len(unchecked | unexposed),
        provenance_known=False,
        corpora=tuple(_corpus_scan(search, named, found) for named, found in sweeps),
        examples=_examples(search, best, trained),
        items=tuple(verdicts[row] for row in listed),
    )
    scanned = Scanned(
        result,
        found=sorted(trained),
        not_found=[
            row
            for row in rows
            if all(f.verdict(search, row) == "not_found" for f in own) and search.decidable[row]
        ],
        unchecked=sorted(unchecked),
        in_part=len(trained - whole),
    )
    return scanned, [named for named, found in sweeps if named.trained_on and found.leaked]


def _corpus_scan(search: Search, named: NamedCorpus, found: CorpusMatches) -> CorpusScan:
    rows = range(len(search.items))
    return CorpusScan(
        **dict(found.coverage),
        name=named.name,
        trained_on=named.trained_on,
        stage=named.corpus.stage,
        covers=named.corpus.covers,
        counts=Counts.of(found.verdict(search, row) for row in rows),
        passage_only=len(found.passage_only),
    )


def _best(
    search: Search, sweeps: Sequence[tuple[NamedCorpus, CorpusMatches]]
) -> dict[int, Example]:
    """Each found item's strongest match in any corpus."""
    best = {}
    for row in sorted({row for _, found in sweeps for row in found.matches}):
        holders = [(named, found) for named, found in sweeps if row in found.matches]
        name, match = min(
            ((named.name, found.matches[row][0]) for named, found in holders),
            key=lambda held: (held[1].passage_only, FOUND.index(held[1].verdict), -held[1].overlap),
        )
        documents = sum(found.documents[row] for _, found in holders)
        key = search.items[row].id
        best[row] = Example(id=key, corpus=name, match=match, documents=documents, segments=())
    return best


def _examples(search: Search, best: dict[int, Example], trained: set[int]) -> tuple[Example, ...]:
    """Some of each verdict in turn, those in the training data first."""
    rows = sorted(best, key=lambda row: row not in trained)
    kinds = [[row for row in rows if best[row].match.verdict == verdict] for verdict in FOUND]
    mixed = (row for row in chain(*zip_longest(*kinds)) if row is not None)
    return tuple(
        best[row].model_copy(
            update={"segments": side_by_side(search.items[row].text, best[row].match.text)}
        )
        for row in islice(mixed, MOST_EXAMPLES)
    )
