"""The answers on record, which are read and scored only where no earlier result will do."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from statistics import fmean
from typing import Protocol, TypeVar

import numpy as np
from msgspec import Struct

from audit.arrays import Floats
from audit.data import Runs, Split
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored
from audit.score.subgroups import score_rows
from audit.statistics.summary import Summary, summarise

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Stored:
    """One submission's runs on one data set."""

    digest: bytes
    """Equal only for equal runs, in the same order of items."""
    read: Callable[[], tuple[Predictions, ...]]

    @cached_property
    def runs(self) -> tuple[Predictions, ...]:
        return self.read()


class Cache(Protocol):
    def each(
        self, terms: object, stored: Sequence[Stored], measure: Callable[[Runs], T], kind: type[T]
    ) -> list[T]:
        """The measure of each. `terms` must hold all that it depends on, but for the runs."""


class Likeness(Struct, frozen=True, array_like=True):
    """Enough to tell submissions' answers apart without reading them."""

    given: frozenset[str]
    """A digest of each run, less any scores that came with it."""
    first: str
    """That of the whole first run."""
    values: str
    """That of the first run's values."""
    unanswered: int
    """How many of those are absent."""


def likeness(runs: Runs) -> Likeness:
    given = frozenset(run.unscored.digest for run in runs)
    values = runs[0].values
    return Likeness(given, runs[0].digest, Predictions(values).digest, values.count(None))


def likenesses(cache: Cache, stored: Sequence[Stored]) -> list[Likeness]:
    return cache.each("likeness", stored, likeness, Likeness)


@dataclass(frozen=True)
class Scoresheet:
    """Many submissions on one data set, under one rule."""

    rule: Rule
    data: Split
    stored: Sequence[Stored]
    cache: Cache

    @cached_property
    def summaries(self) -> list[Summary]:
        def measure(runs: Runs) -> Summary:
            return summarise(self.data.score(self.rule, runs))

        return self.cache.each(self._terms("summary"), self.stored, measure, Summary)

    @cached_property
    def _scored(self) -> dict[int, tuple[Scored, ...]]:
        return {}

    def scored(self, position: int) -> tuple[Scored, ...]:
        """One submission's runs, scored afresh."""
        if position not in self._scored:
            self._scored[position] = self.data.score(self.rule, self.stored[position].runs)
        return self._scored[position]

    def scores(self, rows: Sequence[int], *, own_scores: bool = True) -> Floats:
        """Each one's score on these rows. `own_scores` are those that came with its answers."""

        def measure(runs: Runs) -> float:
            given = runs if own_scores else [run.unscored for run in runs]
            scored = score_rows(self.rule, self.data.labels, given, self.data.groups, rows)
            return fmean(run.value for run in scored)

        terms = self._terms("score", list(rows), own_scores)
        return np.array(self.cache.each(terms, self.stored, measure, float))

    def _terms(self, *more: object) -> object:
        return astuple(self.rule), self.data.labels, self.data.groups, self.data.inflation, more
