"""What two tables share: subjects, sites, devices, rows and time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.arrays import Codes, Floats
from audit.columns import Column
from audit.findings import Notes
from audit.leakage.images.assess import with_images
from audit.leakage.images.comparison import ImageComparison
from audit.leakage.repeats import NearCopies, Repeats, find_repeats
from audit.leakage.result import Leakage, Repeat
from audit.leakage.signals.overlap import WindowOverlap

_EXAMPLES = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Overlap:
    """Rows are named by position: the training rows, and then the test rows."""

    train_rows: int
    test_rows: int
    inputs: Mapping[str, Column]
    identities: Sequence[Column]
    searches: Sequence[NearCopies]
    """One for each kind of item that has a way of its own to find near copies."""
    blind_spots: Sequence[tuple[str, str]]
    """What those searches miss, and what would find it."""
    subjects: Codes | None
    sites: Codes | None
    devices: Codes | None
    """A code for each row, and -1 where none is named. None if no column holds them."""
    guessed: Mapping[str, str]
    """The column for each role that nobody named."""
    row_names: tuple[str, Sequence[str]] | None
    """The column given as the subject, and its values, if they only name rows."""
    times: Floats | None
    clock_drift: float
    public: bool = False
    """Whether a report may show the items themselves."""
    windows: WindowOverlap | None = None

    @cached_property
    def images(self) -> ImageComparison | None:
        return next((one for one in self.searches if isinstance(one, ImageComparison)), None)

    @cached_property
    def repeats(self) -> Repeats | None:
        if not (inputs := list(self.inputs.values())):
            return None
        return find_repeats(inputs, self.identities, self.searches, self.train_rows)

    @cached_property
    def leaked(self) -> list[int]:
        """Positions in the test table of rows with a shared subject, or repeated beyond chance."""
        rows = {row - self.train_rows for row in self.repeats.leaks} if self.repeats else set()
        if self.subjects is not None:
            known = np.isin(self.subjects[self.train_rows :], self._shared(self.subjects))
            rows |= set(np.flatnonzero(known).tolist())
        if self.images:
            rows |= {row - self.train_rows for row in self.images.related}
        return sorted(rows.union(self.windows.links if self.windows else ()))

    def summary(
        self, ids: Sequence[str], notes: Notes, labels: Sequence[str] | None = None
    ) -> Leakage:
        """The counts. `ids` and `labels` are those of the training rows and then the test rows."""
        subjects, repeats = self.subjects, self.repeats

        def shared(key: str, codes: Codes | None) -> int | None:
            if codes is not None and (blank := int((codes < 0).sum())):
                notes.skip(f"leakage.{key}", f"{blank:,} rows leave it empty.", "Fill them in.")
            return None if codes is None else len(self._shared(codes))

        def name(row: int) -> str:
            return self.images.name(row, ids[row]) if self.images else ids[row]

        near = repeats.near_duplicates if repeats else None
        leaks = list(repeats.leaks.items()) if repeats else []
        found = Leakage(
            train_rows=self.train_rows,
            test_rows=self.test_rows,
            shared_groups=shared("shared_groups", subjects),
            test_groups=None if subjects is None else len(set(subjects[self.train_rows :]) - {-1}),
            shared_sites=shared("shared_sites", self.sites),
            shared_devices=shared("shared_devices", self.devices),
            duplicates=len(repeats.duplicates) if repeats else None,
            chance_duplicates=len(repeats.coincidences) if repeats else None,
            near_duplicates=None if near is None else len(near),
            later_rows=self._later(notes),
            overlapping_windows=self.windows.count if self.windows else None,
            windows=self.windows.summary(ids) if self.windows else None,
            guessed=dict(self.guessed),
            leaked_rows=len(self.leaked),
            compared=tuple(self.inputs)[:100],
            repeats=tuple(
                Repeat(
                    test_id=name(row),
                    train_id=name(link.train),
                    kind="near_duplicate" if near and row in near else "duplicate",
                    similarity=link.similarity,
                )
                for row, link in leaks[:_EXAMPLES]
            ),
        )
        return with_images(found, self.images, labels, shown=self.public) if self.images else found

    def _shared(self, codes: Codes) -> Codes:
        both = np.intersect1d(codes[: self.train_rows], codes[self.train_rows :])
        return both[both >= 0]

    def _later(self, notes: Notes) -> int | None:
        if self.times is None:
            return None
        train, test = np.split(self.times, [self.train_rows])
        if undated := int(np.isnan(self.times).sum()):
            notes.skip("leakage.later_rows", f"{undated:,} rows have no time.", "Fill them in.")
        if np.isnan(train).all() or np.isnan(test).all():
            return None
        return int((train > np.nanmin(test) + self.clock_drift).sum())
