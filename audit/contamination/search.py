"""Looks for the items of one or more benchmarks in a stream of documents."""

from collections.abc import Iterable, Sequence

import numpy as np

from audit.contamination.answers import REACH, answer_beside
from audit.contamination.batch import Batch
from audit.contamination.compiled import Positions
from audit.contamination.items import ItemSet
from audit.contamination.kernel.tokeniser import tokens_of
from audit.contamination.paraphrase import Embed, Paraphrases, overlap_in_order
from audit.contamination.passages import TEMPLATED, lay_out
from audit.contamination.result import Match, Verdict
from audit.contamination.rules import Rules
from audit.contamination.screen import Screen, Stretches
from audit.contamination.sketches import shingles, sketch
from audit.contamination.tally import KEPT, LONGEST_QUOTE, PieceMatch, Tally
from audit.contamination.verdicts import PARAPHRASE

METHOD = 1
"""Raised whenever a scan of the same text could give another result."""
MOST_TWINS = 5


class Search:
    """The index of the items. It never changes, so workers and threads can share it."""

    def __init__(
        self, benchmarks: Sequence[ItemSet], *, rules: bool = False, embed: Embed | None = None
    ) -> None:
        self.benchmarks = tuple(benchmarks)
        self.items = [item for benchmark in benchmarks for item in benchmark.items]
        self._passages = lay_out(benchmarks)
        self._sketches = sketch(self._passages)
        self.decidable = np.zeros(len(self.items), bool)
        self.decidable[self._passages.item[self._passages.grade >= TEMPLATED]] = True
        self.rules = Rules(benchmarks) if rules else None
        self.paraphrases = Paraphrases(benchmarks, self._passages, embed) if embed else None

    def scan(self, batches: Iterable[Batch]) -> Tally:
        tally = Tally()
        screen = Screen(self._passages, self._sketches)
        counted = np.full(len(self.items), -1)
        for batch in batches:
            found = screen.search(batch)
            if self.paraphrases:
                found = np.append(found, self.paraphrases.search(batch, found))
            if len(found):
                self._record(batch, found, tally, counted)
            if self.rules:
                tally.pieces_seen |= self.rules.seen(batch)
        return tally

    def verdict(self, item: int, matches: Sequence[Match]) -> Verdict:
        if matches:
            return matches[0].verdict
        return "not_found" if self.decidable[item] else "undecidable"

    def twins(self, found: Sequence[int]) -> dict[int, list[int]]:
        """For each found item, the found items of its benchmark in whose text it would be found."""
        batch = Batch.of_text([self.items[item].text for item in found])
        stretches = Screen(self._passages, self._sketches, borrowed=True).search(batch)
        stretches = stretches[np.argsort(-stretches["overlap"], kind="stable")]
        benchmark = dict(zip(self._passages.item.tolist(), self._passages.benchmark, strict=True))
        twins: dict[int, list[int]] = {item: [] for item in found}
        items = self._passages.item[stretches["passage"]].tolist()
        for item, document in zip(items, stretches["document"].tolist(), strict=True):
            host, named = found[document], twins.get(item)
            if named is None or len(named) == MOST_TWINS or host in (item, *named):
                continue
            if benchmark[host] == benchmark[item]:
                named.append(host)
        return twins

    def _record(self, batch: Batch, found: Stretches, tally: Tally, counted: Positions) -> None:
        """Count every document, but look closely only at those that may be among the best."""
        items = self._passages.item[found["passage"]]
        order = np.lexsort((found["document"], -found["overlap"], found["verdict"], items))
        _, first = np.unique((items * len(batch) + found["document"])[order], return_index=True)
        order = order[np.sort(first)]
        distinct, starts, sizes = np.unique(items[order], return_index=True, return_counts=True)
        for item, start, size in zip(distinct.tolist(), starts, sizes.tolist(), strict=True):
            # The parts of one very long document arrive as batches with the same record.
            again = int(counted[item] == batch.records[0])
            counted[item] = batch.records[-1]
            tally.documents[item] = tally.documents.get(item, 0) + size - again
            for row in found[order[start : start + min(size, KEPT)]]:
                if tally.would_keep(item, row["verdict"], row["overlap"]):
                    tally.keep(item, [self._match(batch, item, row)])

    def _match(self, batch: Batch, number: int, row: np.void) -> PieceMatch:
        document, passage, verdict, overlap, _, start, end = row.item()
        item, text = self.items[number], batch.decode(start, end)
        before = batch.offset + len(batch.decode(batch.bounds[document], start))
        reach = min(end + REACH + 2 * len((item.answer or "").encode()), batch.bounds[document + 1])
        sketched = self._sketches.members[slice(*self._sketches.bounds[passage : passage + 2])]
        (tokens,) = tokens_of([text])
        similarity = None
        if verdict == PARAPHRASE:
            similarity, overlap = overlap, overlap_in_order(self._passages, passage, tokens)
        return PieceMatch(
            verdict=verdict,
            overlap=overlap,
            record=batch.records[document],
            start=before,
            end=before + len(text),
            minhash=len(set(sketched.tolist()) & set(shingles(tokens).tolist())) / len(sketched),
            answer_beside=answer_beside(item, batch.decode(end, reach)),
            text=text[:LONGEST_QUOTE],
            similarity=similarity,
        )
