"""Reads out-of-fold predictions that their authors made."""

from pathlib import Path

import numpy as np

from audit.cells import canonical
from audit.findings import Notes
from audit.folds.assess import note_other_folds
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from harness.formats.logs import LogChoice, is_log
from harness.formats.predictions import read_predictions
from harness.formats.table import read_table
from harness.items.folds import Folding


def read_out_of_fold(
    path: Path, folding: Folding, notes: Notes, choice: LogChoice, rule: Rule | None
) -> tuple[Predictions, ...]:
    """Rows that no fold answers may be in the file or not."""
    whole, rows = folding.whole, np.flatnonzero(folding.tested).tolist()
    runs = read_predictions(path, whole, notes, choice=choice, rule=rule)
    if not is_log(path) and (table := read_table(path)).find("fold") and table.find("id"):
        ids, names = (map(canonical, table.text(column)) for column in ("id", "fold"))
        theirs, ours = dict(zip(ids, names, strict=True)), folding.names(folding.folds)
        note_other_folds(
            [theirs.get(canonical(whole.ids[row]), "") for row in rows],
            [ours[row] for row in rows],
            whole.groups and [whole.groups[row] for row in rows],
            notes,
        )
    return tuple(run.take(rows) for run in runs)
