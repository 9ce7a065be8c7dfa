"""The findings about an environment that is not the one that its authors had."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from audit.cells import listed
from audit.findings import Notes, Severity
from audit.report.run import Package

MAX_NAMED = 10


@dataclass(frozen=True)
class Dating:
    """The date that loose versions were to be resolved at."""

    as_of: date
    from_commit: bool
    applied: bool
    """False for a lock that version 1.0.0 made."""
    chosen: tuple[Package, ...]
    """Those whose version the requirements do not give."""


def note_dating(
    dating: Dating | None, unpinned: Sequence[str], python: str | None, notes: Notes
) -> None:
    """A warning for what the authors named themselves. What that depends on matters less."""
    if dating is None:
        return
    day = f"{dating.as_of}, the commit's date" if dating.from_commit else f"{dating.as_of}"
    if not dating.applied:
        seen = f"The versions were locked by version 1.0.0, and may not be those of {day}."
        notes.flag("as-of-not-met", f"{seen} Give `as_of` to lock them again.", severity="info")
        return
    undated = [one for one in dating.chosen if one.released is None]
    later = [one for one in dating.chosen if one.released and one.released > dating.as_of]
    needs = f"Python {python} and the other requirements" if python else "the requirements"
    for packages, seen in (
        (undated, f"The index gives no dates for these, so they may be later than {day}"),
        (later, f"Nothing suited {needs} as of {day}, so the nearest later versions were taken"),
    ):
        if packages:
            ordered = sorted(packages, key=lambda one: (one.name not in unpinned, one.name))
            severity: Severity | None = None if ordered[0].name in unpinned else "info"
            notes.flag("as-of-not-met", f"{seen}: {_named(ordered)}.", severity=severity)


def note_channels(skipped: Sequence[str], notes: Notes) -> None:
    if skipped:
        seen = f"The maintainer does not allow {listed(list(skipped))}."
        notes.flag("channels-replaced", f"{seen} The packages came from the allowed channels.")


def _named(packages: Sequence[Package]) -> str:
    shown = ", ".join(
        f"{one.name} {one.version}" + (f" ({one.released})" if one.released else "")
        for one in packages[:MAX_NAMED]
    )
    return shown + (f" and {len(packages) - MAX_NAMED} more" if packages[MAX_NAMED:] else "")
