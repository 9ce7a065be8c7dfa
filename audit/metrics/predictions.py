"""One set of answers to one data set."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Predictions:
    """Answers in the data set's own order, as text. None marks an item left unanswered."""

    values: tuple[str | None, ...]
    probabilities: tuple[str | None, ...] | None = None
    item_scores: tuple[float | None, ...] | None = None
    """Scores given by a benchmark's own scorer or by an evaluation log, used as they are."""

    def take(self, rows: Sequence[int]) -> "Predictions":
        """The answers at these positions."""
        return Predictions(
            tuple(self.values[row] for row in rows),
            self.probabilities and tuple(self.probabilities[row] for row in rows),
            self.item_scores and tuple(self.item_scores[row] for row in rows),
        )

    @property
    def digest(self) -> str:
        answers = json.dumps([self.values, self.probabilities, self.item_scores])
        return hashlib.sha256(answers.encode()).hexdigest()
