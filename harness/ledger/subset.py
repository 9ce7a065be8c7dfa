"""The answers on record, on all of a benchmark's items or on some."""

from collections.abc import Sequence
from dataclasses import replace

from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.stored import Stored
from harness.config.project import Project
from harness.errors import InputError
from harness.formats.results.subset import Subset
from harness.hashing import digest
from harness.items.datasets import Splits, load_splits
from harness.ledger.consultation import entrants
from harness.ledger.entrants import Filed
from harness.ledger.reserve import set_aside


def on_record(
    project: Project, name: str, subset: Subset | None, notes: Notes
) -> tuple[Splits, Sequence[Filed]]:
    splits = set_aside(project, name, load_splits(project.benchmark(name)))
    if subset is None:
        return splits, entrants(project, name, splits)
    # Sealed items were scanned with the others, and stay sealed.
    subset = replace(
        subset, ids=subset.ids.difference(splits.reserve.ids if splits.reserve else ())
    )
    if not (rows := subset.rows(splits.test.ids)):
        raise InputError(subset.path, "lists only sealed items.")
    subset.note(len(splits.test), notes)
    mark = digest(rows).encode()

    def taken(whole: Stored) -> Stored:
        def read() -> tuple[Predictions, ...]:
            return tuple(run.take(rows) for run in whole.read())

        return Stored(whole.digest + mark, read)

    entered = [
        replace(entrant, stored={"test": taken(entrant.stored["test"])})
        for entrant in entrants(project, name, splits)
    ]
    return replace(splits, test=splits.test.take(rows)), entered
