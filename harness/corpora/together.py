"""Looks for the items of all of a suite's tasks in one pass over each corpus."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from audit.contamination.items import ItemSet
from audit.contamination.search import Search
from audit.contamination.summary import CorpusMatches
from harness.case import Case
from harness.config.corpus import Corpus
from harness.corpora.items import table_items
from harness.corpora.named import NamedCorpus
from harness.corpora.sweep import Resources, sweep
from harness.indexes.address import parse_address
from harness.indexes.lookup import look_up_items


def items_of(case: Case) -> ItemSet:
    test = case.data.test
    return ItemSet(test.name, table_items(test.table, case.benchmark.text, test.ids, test.labels))


class ScannedTogether:
    """The first task to ask about a corpus has it scanned for them all."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = {case.submission.benchmark: case for case in cases if case.benchmark.text}
        self._found: dict[Corpus, CorpusMatches] = {}

    @cached_property
    def _search(self) -> Search:
        return Search(list(map(items_of, self._cases.values())))

    def alone(self, case: Case) -> Search:
        return self._search if len(self._cases) == 1 else Search([items_of(case)])

    def _rows(self, case: Case) -> range:
        """The task's items, among those of all."""
        sizes = [len(one.data.test) for one in self._cases.values()]
        start = [0, *accumulate(sizes)][list(self._cases).index(case.submission.benchmark)]
        return range(start, start + len(case.data.test))

    def matches(self, case: Case, named: NamedCorpus) -> CorpusMatches:
        """With the task's items numbered from 0."""
        corpus, resources = named.corpus, Resources(case.project.cache)
        if corpus.index:
            # Each task asks for itself, so a private one never goes along with a public one.
            address = parse_address(corpus.index)
            return look_up_items(self.alone(case), address, resources, case.progress)
        if corpus not in self._found:
            self._found[corpus] = sweep(
                self._search, named.name, named.listing, corpus.text, resources, case.progress
            )
        found, rows = self._found[corpus], self._rows(case)
        return replace(
            found,
            matches={row - rows.start: one for row, one in found.matches.items() if row in rows},
            documents={row - rows.start: n for row, n in found.documents.items() if row in rows},
        )
