"""Looks for the items of one or more benchmarks in a stream of documents."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from audit.contamination.answers import REACH, Beside, answers_beside
from audit.contamination.batch import Batch
from audit.contamination.holders import Holder, by_document
from audit.contamination.items import ItemSet
from audit.contamination.kernel.tokeniser import tokens_of
from audit.contamination.paraphrase import Embed, Paraphrases, overlap_in_order
from audit.contamination.passages import TEMPLATED, lay_out
from audit.contamination.result import Match, Verdict
from audit.contamination.rules import Rules
from audit.contamination.screen import STRETCH, Screen, Stretches
from audit.contamination.shingles import shingles
from audit.contamination.short import vouching, weigh_short
from audit.contamination.sketches import sketch
from audit.contamination.tally import KEPT, LONGEST_QUOTE, PieceMatch, Tally
from audit.contamination.verdicts import IN_PROSE, PARAPHRASE, PARTIAL, SET_APART, VERBATIM

METHOD = 3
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
        sizes = [len(benchmark.items) for benchmark in benchmarks]
        self.benchmark_of = np.repeat(np.arange(len(sizes)), sizes)
        self.rules = Rules(benchmarks) if rules else None
        self.paraphrases = Paraphrases(benchmarks, self._passages, embed) if embed else None
        self._idle: list[Screen] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": []}

    @cached_property
    def sought(self) -> bytes:
        """A digest of the items, without their ids."""
        digest = hashlib.sha256()
        for benchmark in self.benchmarks:
            rows = [(item.fields, item.choices, item.answer) for item in benchmark.items]
            for start in range(0, len(rows), 1000):
                digest.update(json.dumps(rows[start : start + 1000]).encode())
            digest.update(b"\n")
        return digest.digest()

    def scan(self, batches: Iterable[Batch], every: list[Stretches] | None = None) -> Tally:
        """`every` gains each item's best stretch in each document, numbered by its record."""
        tally = Tally()
        counted: dict[int, int] = {}
        # Making one takes as long as scanning a small file, so it is kept for the next.
        try:
            screen = self._idle.pop()
        except IndexError:
            screen = Screen(self._passages, self._sketches)
        for batch in batches:
            found = screen.search(batch)
            weigh_short(batch, found, self._passages, self.items)
            if self.paraphrases:
                found = np.append(found, self.paraphrases.search(batch, found))
            if len(found):
                self._record(batch, found, tally, counted, every)
            if self.rules:
                tally.pieces_seen |= self.rules.seen(batch)
        self._idle.append(screen)
        return tally

    def holders(self, batches: Iterable[Batch], size: Callable[[], int]) -> list[Holder]:
        """Every document of one whole file that holds an item. `size` is asked at the end."""
        every = [np.empty(0, STRETCH)]
        tally = self.scan(batches, every)
        found = np.concatenate(every)
        items, counts = self._passages.item[found["passage"]], found["verdict"] < SET_APART
        if tally.pending:
            for kind, vouched in vouching(tally, size(), self.benchmark_of).items():
                counts |= (found["verdict"] == kind) & vouched[self.benchmark_of[items]]
        self._settle(found)
        return by_document(found[counts], items[counts])

    def _settle(self, found: Stretches) -> None:
        """Give short questions the verdicts that they have if they count."""
        whole = self._passages.share[found["passage"]] == 1
        short = found["verdict"] >= SET_APART
        found["verdict"][short] = np.where(whole, VERBATIM, PARTIAL)[short]

    def verdict(self, item: int, matches: Sequence[Match]) -> Verdict:
        if matches:
            return matches[0].verdict
        return "not_found" if self.decidable[item] else "undecidable"

    def twins(self, found: Sequence[int]) -> dict[int, list[int]]:
        """For each found item, the found items of its benchmark in whose text it would be found."""
        batch = Batch.of_text([self.items[item].text for item in found])
        stretches = Screen(self._passages, self._sketches, borrowed=True).search(batch)
        stretches = stretches[np.argsort(-stretches["overlap"], kind="stable")]
        twins: dict[int, list[int]] = {item: [] for item in found}
        items = self._passages.item[stretches["passage"]].tolist()
        for item, document in zip(items, stretches["document"].tolist(), strict=True):
            host, named = found[document], twins.get(item)
            if named is None or len(named) == MOST_TWINS or host in (item, *named):
                continue
            if self.benchmark_of[host] == self.benchmark_of[item]:
                named.append(host)
        return twins

    def _record(
        self,
        batch: Batch,
        found: Stretches,
        tally: Tally,
        counted: dict[int, int],
        every: list[Stretches] | None,
    ) -> None:
        """Count every document, but look closely only at those that may be among the best."""
        items = self._passages.item[found["passage"]]
        order = np.lexsort((found["document"], -found["overlap"], found["verdict"], items))
        _, first = np.unique((items * len(batch) + found["document"])[order], return_index=True)
        order = order[np.sort(first)]
        verdicts = found["verdict"][order]
        if every is not None:
            every.append(found[order])
            every[-1]["document"] = np.asarray(batch.records)[found["document"][order]]
        for kind in (None, SET_APART, IN_PROSE):
            rows = order[verdicts == kind if kind else verdicts < SET_APART]
            if len(rows):
                into = tally.pending.setdefault(kind, Tally()) if kind else tally
                self._count(batch, found[rows], into, counted)

    def _count(self, batch: Batch, found: Stretches, tally: Tally, counted: dict[int, int]) -> None:
        items = self._passages.item[found["passage"]]
        distinct, starts, sizes = np.unique(items, return_index=True, return_counts=True)
        self._settle(found)
        rows: list[Any] = []
        every = found.tolist()
        for item, start, size in zip(
            distinct.tolist(), starts.tolist(), sizes.tolist(), strict=True
        ):
            # The parts of one very long document arrive as batches with the same record.
            again = int(counted.get(item) == batch.records[0] and item in tally.documents)
            counted[item] = batch.records[-1]
            tally.documents[item] = tally.documents.get(item, 0) + size - again
            best = every[start : start + min(size, KEPT)]
            rows += [(item, *row) for row in best if tally.would_keep(item, *row[2:4])]
        for row, match in zip(rows, self._matches(batch, rows), strict=True):
            tally.keep(row[0], [match])

    def _matches(self, batch: Batch, rows: Sequence[tuple[Any, ...]]) -> Iterator[PieceMatch]:
        """Each row is an item's number, and then a `STRETCH`."""
        texts, cases, bounds = [], [], batch.bounds.tolist()
        for number, document, *_, start, asked, end in rows:
            item = self.items[number]
            reach = min(end + REACH + 2 * len((item.answer or "").encode()), bounds[document + 1])
            texts.append(batch.decode(start, end))
            cases.append(Beside(item, batch.decode(end, reach), batch.decode(asked, end)))
        evidence = zip(rows, texts, tokens_of(texts), answers_beside(cases), strict=True)
        for (
            _,
            document,
            passage,
            verdict,
            overlap,
            _,
            start,
            *_,
        ), text, tokens, answer in evidence:
            before = batch.offset + len(batch.decode(bounds[document], start))
            sketched = self._sketches.members[slice(*self._sketches.bounds[passage : passage + 2])]
            held = set(sketched.tolist()).intersection(shingles(tokens).tolist())
            similarity = None
            if verdict == PARAPHRASE:
                similarity, overlap = overlap, overlap_in_order(self._passages, passage, tokens)
            yield PieceMatch(
                verdict=verdict,
                overlap=overlap,
                record=batch.records[document],
                start=before,
                end=before + len(text),
                minhash=len(held) / len(sketched),
                answer_beside=answer,
                text=text[:LONGEST_QUOTE],
                similarity=similarity,
            )
