"""What the times and the samples of two sets of windows show together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np

from audit.arrays import Codes, Mask
from audit.columns import Column
from audit.findings import Notes
from audit.leakage.chance import SIMILAR
from audit.leakage.result import Leakage
from audit.leakage.rows import Link
from audit.leakage.signals.result import WindowLeaks, WindowPair
from audit.leakage.signals.times import Times
from audit.leakage.signals.windows import Stretches, Windows

_EXAMPLES = 20
_CHECK = "leakage.overlapping_windows"


@dataclass(frozen=True, eq=False, kw_only=True)
class WindowOverlap:
    split: int
    """The number of training windows."""
    test_rows: int
    times: Times | None = None
    recording: tuple[str, ...] = ()
    guessed: str | None = None
    """The column that was taken for the recording, though nobody named it."""
    signals: tuple[Windows, Windows] | None = None
    stretches: Stretches | None = None
    names: tuple[str, ...] = ()
    """Each window's file, where it has one."""

    @cached_property
    def timed(self) -> Times | None:
        """The times, unless they evidently come from many clocks that nothing tells apart."""
        mixed = self.times and not self.recording and self.times.restart(within_a_split=True)
        return None if mixed else self.times

    @cached_property
    def links(self) -> dict[int, Link]:
        """By position in the test set."""
        by_time = self.timed.links if self.timed else {}
        by_samples = self.stretches.links if self.stretches else {}
        overlapping = {row: link for row, link in by_time.items() if link.similarity}
        return dict(sorted((by_time | by_samples | overlapping).items()))

    @property
    def count(self) -> int | None:
        """None where no window could be judged."""
        return len(self.links) if self.links or not self._unjudged.all() else None

    def near_copies(self, skipped: set[int]) -> dict[int, Link]:
        """The test windows that are mostly one training window, by position in both sets."""
        links = self.stretches.links if self.stretches else {}
        close = {
            row + self.split: link for row, link in links.items() if link.similarity >= SIMILAR
        }
        return {row: link for row, link in close.items() if row not in skipped}

    def recordings(self, subjects: Codes | None) -> Codes | None:
        """Equal for windows that may overlap, and -1 for the rest. None if that is unknown."""
        if subjects is not None:
            return subjects
        if self.timed and self.recording:
            return self.timed.recordings
        whole = all(link.similarity == 1 for link in self.links.values())
        return np.full(self.split + self.test_rows, -1) if whole else None

    def features(self) -> list[Column]:
        """What a reference model may learn from, in place of the samples."""
        if self.signals is None:
            return []
        channels = min(side.channels for side in self.signals)
        both = np.hstack([side.features(channels) for side in self.signals])
        return [Column(np.arange(len(values)), (), values) for values in both]

    def summary(self, ids: Sequence[str]) -> WindowLeaks:
        """`ids` names the training windows and then the test windows."""
        ids, by_time = self.names or ids, self.timed.links if self.timed else {}
        overlapping = sum(link.similarity > 0 for link in by_time.values())

        near = sum(not link.similarity for link in self.links.values())

        def pair(row: int, link: Link) -> WindowPair:
            how: Literal["time", "gap", "samples"] = "samples"
            if by_time.get(row) is link:
                how = "time" if link.similarity else "gap"
            names = {"test_id": ids[self.split + row], "train_id": ids[link.train]}
            return WindowPair(**names, found_by=how, share=link.similarity)

        return WindowLeaks(
            by_time=overlapping if self.timed else None,
            within_gap=near if self.timed else None,
            gap=self.times.gap if self.times else 0,
            recording=self.recording,
            by_samples=len(self.stretches.links) if self.stretches else None,
            shortest_stretch=self.stretches.shortest if self.stretches else None,
            unjudged=int(self._unjudged.sum()),
            pairs=tuple(pair(*found) for found in islice(self.links.items(), _EXAMPLES)),
        )

    def note(self, found: Leakage, notes: Notes, option: Callable[[str], str]) -> list[str]:
        """Explain what was not checked, and return the sentences that state a leak.

        `found` holds the counts, which under cross-validation are those of all the folds.
        """
        assert found.windows
        recording, total = option("window.recording"), found.test_rows
        if self.times and not self.timed:
            reason = (
                "Many windows start at the same time, so the times come from several recordings."
            )
            notes.skip(_CHECK, reason, f"Name the column that tells them apart with {recording}.")
        elif self.timed and (blank := int((~self.timed.known).sum())):
            notes.skip(_CHECK, f"{blank:,} windows have no time or no recording.", "Fill them in.")
        give_times = f"Give their times, with {option('window.start')} and {option('window.end')}."
        if self.timed and not self.timed.links and (sparse := self.timed.sparse):
            notes.skip(
                _CHECK,
                "Windows last {:,.4g} and usually start {:,.0f} apart, so none could overlap "
                "unless those are in different units.".format(*sparse),
                f"Give {option('window.length')} in the unit of {option('window.start')}.",
            )
        if self.stretches and not self.times and found.overlapping_windows is not None:
            reason = "Windows that were filtered, detrended, resampled or given noise one by one "
            reason += "share no samples, so their overlap is missed."
            notes.skip("leakage.windows.by_time", reason, give_times)
        if self.stretches and (unjudged := found.windows.unjudged):
            notes.skip(
                _CHECK,
                f"{unjudged:,} of {total:,} test windows are too short, flat, periodic or coarsely "
                "quantised for a shared stretch to show.",
                give_times,
            )
        if not found.overlapping_windows:
            return []
        near, gap = found.windows.within_gap or 0, ""
        if near and self.times:
            gap = f", and another {near:,} lie within the gap of {self.times.gap:g}"
        overlapping = found.overlapping_windows - near
        seen = [f"Of {total:,} test windows, {overlapping:,} overlap a training window{gap}."]
        if self.guessed:
            seen.append(f"The column {self.guessed!r} was taken for {recording}.")
        elif self.timed and self.timed.links and (self.timed.restart() or not self.recording):
            seen.append(f"If times start anew in each recording, name that with {recording}.")
        return seen

    @cached_property
    def _unjudged(self) -> Mask:
        unjudged = np.ones(self.test_rows, dtype=bool)
        if self.timed and self.timed.known[: self.split].any():
            unjudged &= ~self.timed.known[self.split :]
        if self.stretches:
            unjudged &= self.stretches.unjudged
        return unjudged
