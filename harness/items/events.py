"""Labels that list events, each with the length of its recording."""

from audit.metrics.timing import LASTING
from harness.config.signals import Events
from harness.errors import InputError
from harness.formats.table import Table


def with_durations(labels: tuple[str, ...], table: Table, events: Events | None) -> tuple[str, ...]:
    """A metric sees only labels, and a rate needs the time that was watched."""
    if events is None or events.duration is None:
        return labels
    given = events.duration
    seconds = table.numbers(given).tolist() if isinstance(given, str) else [given] * len(table)
    for row, length in zip(table.frame.index, seconds, strict=True):
        if not length > 0:
            problem = f"{given!r} in data row {row + 1} is not a length in seconds."
            raise InputError(table.path, f"events.duration: {problem} Fill it in.")
    return tuple(f"{label}{LASTING}{length}" for label, length in zip(labels, seconds, strict=True))
