"""One set of answers to one data set."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Predictions:
    """Answers in the data set's own order, as text. None marks an item left unanswered."""

    values: tuple[str | None, ...]
    """Where an item has several samples, the last of them."""
    probabilities: tuple[str | None, ...] | None = None
    item_scores: tuple[float | None, ...] | None = None
    """Scores given by a benchmark's own scorer or by an evaluation log, used as they are."""
    samples: tuple[tuple[str, ...], ...] | None = None
    """Each item's answers, sorted, where some item has several. An empty one is still a try."""
    sample_scores: tuple[tuple[float | None, ...], ...] | None = None
    """What a benchmark's program or scorer gave to each of `tries`."""

    @classmethod
    def of_samples(cls, samples: Iterable[Iterable[str]]) -> "Predictions":
        """In one form, so that the order of a file's rows makes no new submission."""
        items = tuple(tuple(sorted(own)) for own in samples)
        values = tuple(own[-1] or None if own else None for own in items)
        return cls(values, samples=items if any(len(own) > 1 for own in items) else None)

    @property
    def tries(self) -> tuple[tuple[str, ...], ...]:
        """Each item's answers, whether there is one or several."""
        return self.samples or tuple(() if value is None else (value,) for value in self.values)

    @property
    def unscored(self) -> "Predictions":
        return replace(self, item_scores=None, sample_scores=None)

    def take(self, rows: Sequence[int]) -> "Predictions":
        """The answers at these positions. Position -1 stands for an unanswered item."""

        def pick(cells: tuple[T, ...], absent: T) -> tuple[T, ...]:
            return tuple([cells[row] if row >= 0 else absent for row in rows])

        return Predictions(
            pick(self.values, None),
            self.probabilities and pick(self.probabilities, None),
            self.item_scores and pick(self.item_scores, None),
            self.samples and pick(self.samples, ()),
            self.sample_scores and pick(self.sample_scores, ()),
        )

    @property
    def digest(self) -> str:
        """`sample_scores` follow from the answers and the labels, so it leaves them out."""
        parts: list[object] = [self.values, self.probabilities, self.item_scores]
        if any(len(own) > 1 for own in self.samples or ()):
            parts.append(self.samples)
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
