"""Two sets of images once they are compared, and what may be said of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from audit.cells import canonical
from audit.leakage.images.identifiers import LEVELS, Identifiers, pseudonym
from audit.leakage.images.result import ImagePair, Images, Slice, UncomparedImage
from audit.leakage.images.search import Match
from audit.leakage.rows import Link
from audit.masks.mask import is_mask

MOST_SHOWN = 12
# Of the eight turns. The others mirror the image.
_ROTATIONS = (3, 5, 6)
_ALIKE = "looks like several training images, and no more like one than the others."

Show = Callable[[int, tuple[int, int] | None], str | None]
"""Draws a row's image, or one slice of it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ImageComparison:
    """Rows are named by position: the training rows, and then the test rows.

    It is the `NearCopies` of a column of images.
    """

    split: int
    files: Sequence[str]
    digests: Sequence[str]
    """Both are empty for a row that names no file."""
    matches: Mapping[int, Match]
    unreadable: Mapping[int, str]
    featureless: Mapping[int, str]
    """Each with its cause."""
    look_alikes: Sequence[int]
    """Test rows that agree with a training image only in what other pictures have too."""
    identifiers: Identifiers
    show: Show

    def __call__(self, exact: set[int]) -> dict[int, Link]:
        found = self.matches.items()
        return {row: Link(one.train, one.similarity) for row, one in found if row not in exact}

    @cached_property
    def compared(self) -> list[int]:
        left_out = {*self.unreadable, *self.featureless}
        return [row for row, file in enumerate(self.files) if file and row not in left_out]

    @property
    def searched(self) -> bool:
        """Whether each side had an image to compare."""
        return bool(self.compared) and self.compared[0] < self.split <= self.compared[-1]

    @property
    def patients_known(self) -> bool:
        return "patient" in self.identifiers.codes

    @cached_property
    def related(self) -> set[int]:
        """The test rows of a patient, study or series that has training images too."""
        rows: set[int] = set()
        for codes in self.identifiers.codes.values():
            known = np.isin(codes[self.split :], codes[: self.split]) & (codes[self.split :] >= 0)
            rows.update((np.flatnonzero(known) + self.split).tolist())
        return rows

    def name(self, row: int, text: str | None = None) -> str:
        """The name of a row's file, or other text that names the row, unless it is a patient's."""
        text = self.files[row] if text is None else text
        if self.identifiers.appear_in(text, row):
            return pseudonym(self.digests[row])
        return text.encode(errors="replace").decode()

    def _label(self, row: int, label: str) -> str:
        """A folder that was taken for a class may be named for a patient."""
        return (
            "withheld" if len(label) > 1 and self.identifiers.appear_in(label, row) else label[:80]
        )

    def pairs(self, labels: Sequence[str] | None, *, shown: bool) -> tuple[ImagePair, ...]:
        """Those whose labels differ come first, and then the least certain."""
        # The masks of an edited copy differ as the images do, which is no conflict.
        labels = None if labels and is_mask(labels[0]) else labels

        def differ(row: int) -> bool | None:
            both = [canonical(labels[one]) for one in (row, self.matches[row].train) if labels]
            return both[0] != both[1] if both and all(both) else None

        rows = sorted(self.matches, key=lambda row: (not differ(row), self.matches[row].similarity))
        pairs = []
        for place, row in enumerate(rows):
            match = self.matches[row]
            sides: dict[str, Any] = {}
            for side, one, cut in (
                ("train", match.train, match.train_slice),
                ("test", row, match.test_slice),
            ):
                sides[side] = self.name(one)
                sides[f"{side}_slice"] = cut and Slice(axis=cut[0], index=cut[1])
                sides[f"{side}_label"] = self._label(one, labels[one]) if labels else None
                if shown and place < MOST_SHOWN:
                    sides[f"{side}_picture"] = self.show(one, cut)
            pairs.append(
                ImagePair(
                    kind="near_duplicate" if match.verified else "duplicate",
                    similarity=round(match.similarity, 3),
                    changes=_changes(match),
                    labels_differ=differ(row),
                    **sides,
                )
            )
        return tuple(pairs)

    def counts(self, pairs: Sequence[ImagePair]) -> Images:
        def shared(level: str) -> int | None:
            if (codes := self.identifiers.codes.get(level)) is None:
                return None
            return int((np.intersect1d(codes[: self.split], codes[self.split :]) >= 0).sum())

        patients, studies, series = map(shared, LEVELS)
        judged = [pair.labels_differ for pair in pairs if pair.labels_differ is not None]
        train = sum(row < self.split for row in self.compared)
        causes = {**self.unreadable, **self.featureless, **dict.fromkeys(self.look_alikes, _ALIKE)}
        return Images(
            train_compared=train,
            test_compared=len(self.compared) - train,
            unreadable=len(self.unreadable),
            featureless=len(self.featureless),
            look_alikes=len(self.look_alikes),
            copies=len(self.matches),
            shared_patients=patients,
            shared_studies=studies,
            shared_series=series,
            label_conflicts=sum(judged) if judged else None,
            not_compared=tuple(
                UncomparedImage(
                    split="train" if row < self.split else "test",
                    name=self.name(row),
                    unreadable=row in self.unreadable,
                    cause=cause,
                )
                for row, cause in causes.items()
            ),
        )


def _changes(match: Match) -> Any:
    if match.verified is None:
        return ()
    turn = match.verified.turn
    seen = {
        "flipped": turn not in (0, *_ROTATIONS),
        "rotated": turn >= 3,
        "inverted": match.verified.inverted,
    }
    return tuple(name for name, present in seen.items() if present)
