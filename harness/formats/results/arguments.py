"""Checks what a user says about a board against its results."""

import difflib
from pathlib import Path

import numpy as np

from audit.saturation.results import Rescoring, Results, Standards
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.ids import read_ids


def position_of(name: str, results: Results, path: Path) -> int:
    names = results.names
    if names.count(name) > 1:
        raise InputError(path, f"{names.count(name)} rows are named {name!r}. Rename them.")
    if name not in names:
        near = [n for n in names if name.casefold() in n.casefold()]
        near = near or difflib.get_close_matches(name, names)
        hint = f"Did you mean {listed(near, 5)}?" if near else f"It has {listed(list(names))}."
        raise InputError(path, f"has no submission {name!r}. {hint}")
    return names.index(name)


def stated_standards(
    results: Results,
    ceiling: float | None,
    chance: float | None,
    difference: float | None,
    disputed: Path | None,
    *,
    in_subset: bool = False,
) -> Standards:
    for flag, value in (("--ceiling", ceiling), ("--chance", chance), ("--difference", difference)):
        if value is not None and results.unit_range and not 0 <= value <= 1:
            raise InputError(flag, f"{value:g} is not from 0 to 1. Write 0.95 or 95%.")
    if difference is not None and difference < 1e-12:
        raise InputError("--difference", "should be more than 0.")
    if disputed is None:
        return Standards(ceiling, chance, difference)
    if not results.per_item:
        raise InputError("--disputed", "needs per-item results, and the table has only scores.")
    ids = frozenset(read_ids(disputed))
    if in_subset and not (ids := ids.intersection(results.items)):
        return Standards(ceiling, chance, difference)
    if unknown := sorted(ids.difference(results.items)):
        raise InputError(disputed, f"names items that the results lack: {listed(unknown)}.")
    if len(ids) == len(results.items):
        raise InputError(disputed, "names every item, which leaves nothing to score.")
    kept = np.array([item not in ids for item in results.items])
    if results.item_scores is not None:
        scores = results.item_scores.mean(axis=1, where=kept)
    else:
        scores = np.array([run.weighted(kept * 1.0) for (run,) in results.runs or ()])
        if np.isnan(scores).any():
            raise InputError(disputed, f"leaves too few classes for {results.metric}.")
    rest = Rescoring("disputed", f"{len(ids):,} disputed items", scores, results.higher_is_better)
    return Standards(ceiling, chance, difference, ids, [rest])
