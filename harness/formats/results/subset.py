"""Keeps a leaderboard's results to some of its items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from audit.findings import Notes
from audit.saturation.results import Results
from harness.errors import InputError
from harness.formats.cells import listed

ADVICE = (
    "Give the file that `benchvet scan --clean-ids` writes, with the --id-field of the results."
)


@dataclass(frozen=True)
class Subset:
    path: Path
    ids: frozenset[str]

    def rows(self, items: Sequence[str]) -> list[int]:
        """An unknown id is refused, since it may mean that the two files count differently."""
        if unknown := sorted(self.ids.difference(items)):
            raise InputError(
                self.path,
                f"{len(unknown):,} of its {len(self.ids):,} ids name no item of the results: "
                f"{listed([key[:40] for key in unknown], 3)}. Theirs are like "
                f"{listed([key[:40] for key in items[:3]])}. {ADVICE}",
            )
        return [row for row, key in enumerate(items) if key in self.ids]

    def of(self, results: Results) -> Results:
        """Where each score is the mean of its item scores."""
        if results.item_scores is None:
            raise InputError("--subset", "needs per-item results, and the table has only scores.")
        rows, wrong = self.rows(results.items), results.wrong_answers
        cells = results.item_scores[:, rows]
        return replace(
            results,
            scores=cells.mean(axis=1),
            n_items=len(rows),
            items=tuple(results.items[row] for row in rows),
            item_scores=cells,
            groups=results.groups and tuple(results.groups[row] for row in rows),
            wrong_answers=wrong[:, rows] if isinstance(wrong, np.ndarray) else None,
        )

    def note(self, total: int, notes: Notes) -> None:
        if left_out := total - len(self.ids):
            notes.skip(
                "items",
                f"Every figure is for the {len(self.ids):,} of {total:,} items that "
                f"{self.path.name} lists.",
                f"Leave out --subset to count the other {left_out:,}.",
            )
