"""Predictions that have a column for each label, or for each class."""

import math
from collections.abc import Sequence

from audit.cells import canonical, number
from audit.metrics.catalogue import METRICS
from audit.metrics.parts import joined, parted
from audit.metrics.rule import Rule
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.layout import header_key
from harness.formats.table import Table

_PREFIXES = ("probability_", "prob_", "proba_", "p_", "prediction_", "pred_", "")
Cells = list[str | None]


def label_answers(table: Table, rule: Rule) -> Cells:
    """Each row's answers, as one text."""
    found = _columns(table, rule.labels, "prediction")
    if lacking := [name for name in rule.labels if name not in found]:
        raise InputError(
            table.path,
            f"needs a column for each label, and lacks {listed(lacking)}. "
            f"It has: {listed(list(table.frame), 30)}.",
        )
    return _joined(found)


def class_answers(table: Table, rule: Rule) -> tuple[Cells, Cells] | None:
    """Each row's class and its probabilities. None if the table has only classes."""
    names = tuple(dict.fromkeys(rule.per_class + rule.classes))
    found = _columns(table, names, "probability")
    needed = METRICS[rule.metric].multiclass is not None
    if not found and table.find("prediction") and not (needed and table.find("probability")):
        return None
    if lacking := [name for name in rule.per_class if name not in found]:
        raise InputError(
            table.path,
            "needs a probability for each class, and lacks "
            f"{listed([f'probability_{name}' for name in lacking], 5)}. To score one class "
            "against the rest, name it in the benchmark's `positive`.",
        )
    if table.find("prediction"):
        return list(table.text("prediction")), _joined(found)
    rows = zip(*found.values(), strict=True)
    return [_likeliest(list(found), row) for row in rows], _joined(found)


def _columns(table: Table, names: Sequence[str], nested: str) -> dict[str, Cells]:
    """A name's column has it for a header, alone or after a prefix, or is a key of `nested`."""
    headers = {_key(str(header)): str(header) for header in table.frame}
    keys, found = [_key(name) for name in names], dict[str, Cells]()
    for name, key in zip(names, keys, strict=True):
        # Names that differ only in case must be written exactly.
        spellings = [
            headers.get(_key(prefix + name)) if keys.count(key) == 1 else prefix + name
            for prefix in _PREFIXES
        ]
        for header in spellings:
            if header and header in table.frame and header != table.find("id"):
                found[name] = [cell.strip() for cell in table.text(header)]
                break
    if found or not table.find(nested):
        return found
    rows = [parted(cell) for cell in table.text(nested)]
    return {n: [row.get(n) for row in rows] for n in names if any(n in row for row in rows)}


def _key(header: str) -> str:
    """pandas spells the class 1 as 1.0 or True. The sign of the class -1 is no hyphen."""
    prefix = next(prefix for prefix in _PREFIXES if header.casefold().startswith(prefix))
    name = canonical(header[len(prefix) :])
    return prefix + ("minus" if name.startswith("-") else "") + header_key(name)


def _joined(columns: dict[str, Cells]) -> Cells:
    rows = zip(*columns.values(), strict=True)
    return [joined(dict(zip(columns, row, strict=True))) for row in rows]


def _likeliest(names: Sequence[str], cells: Sequence[str | None]) -> str | None:
    values = [number(cell or "") for cell in cells]
    return None if any(map(math.isnan, values)) else names[values.index(max(values))]
