"""From cells as they were given to scores that can be compared."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from audit.arrays import Floats
from audit.cells import LARGEST
from audit.findings import Notes
from audit.saturation.items import fail_absent
from audit.saturation.results import Entry, Results
from harness.errors import InputError
from harness.formats.limits import MAX_CELLS
from harness.formats.results.columns import Columns

_CLEARLY_PERCENT = 10


def empty_matrix(path: Path, submissions: int, items: int) -> Floats:
    if submissions * items > MAX_CELLS:
        raise InputError(
            path,
            f"{submissions:,} submissions by {items:,} items is past the limit of "
            f"{MAX_CELLS:,} results. Check --submission and --item.",
        )
    return np.full((submissions, items), np.nan)


def per_item(
    path: Path,
    entries: Sequence[Entry],
    items: Sequence[str],
    cells: Floats,
    metric: str,
    columns: Columns,
    notes: Notes,
) -> Results:
    """`cells` is entries by items, with NaN where there is no result. It is changed in place."""
    absent = np.isnan(cells)
    if absent.all():
        raise InputError(path, "holds no results.")
    if columns.n_items not in (None, len(items)):
        raise InputError(path, f"--n is {columns.n_items:,}, but it holds {len(items):,} items.")
    all_or_nothing = ((cells == 0) | (cells == 100) | absent).all() and (cells == 100).any()
    unit_range = _rescale(path, cells, columns, percent=bool(all_or_nothing))
    results = Results(
        entries=tuple(entries),
        scores=cells.mean(axis=1),
        n_items=len(items),
        items=tuple(items),
        item_scores=cells,
        metric=metric,
        higher_is_better=not columns.lower_is_better,
        unit_range=unit_range,
    )
    if columns.subset is None:
        return fail_absent(results, notes)
    # The caller still needs every item, but only gaps within the subset are worth telling of.
    told = fail_absent(columns.subset.of(results), notes)
    return replace(fail_absent(results, Notes()), entries=told.entries)


def scores_only(
    path: Path,
    entries: Sequence[Entry],
    scores: Floats,
    metric: str,
    columns: Columns,
    notes: Notes,
) -> Results:
    kept = np.flatnonzero(~np.isnan(scores))
    if not len(kept):
        raise InputError(path, f"column {metric!r} holds no scores.")
    if len(kept) < len(scores):
        reason = f"{len(scores) - len(kept):,} rows have no score, and were left out."
        notes.skip("saturation.standings", reason, "Fill them in.")
    scores = scores[kept]
    percent = not columns.lower_is_better and scores.min() >= 0
    percent = bool(percent and _CLEARLY_PERCENT < scores.max() <= 100)
    small, large = scores[(scores > 0) & (scores <= 1)], scores[scores > 1]
    if percent and not columns.scale and len(small) and large.min() > 2 * _CLEARLY_PERCENT:
        raise InputError(
            path,
            f"column {metric!r} seems to mix fractions ({small[0]:g}) with percentages "
            f"({large[0]:g}). Write them all alike, or give --scale percent.",
        )
    unit_range = _rescale(path, scores, columns, percent=percent)
    return Results(
        entries=tuple(entries[at] for at in kept.tolist()),
        scores=scores,
        n_items=columns.n_items,
        metric=metric,
        higher_is_better=not columns.lower_is_better,
        unit_range=unit_range,
    )


def _rescale(path: Path, values: Floats, columns: Columns, *, percent: bool) -> bool:
    """Turn percentages into fractions in place, and say whether the values run from 0 to 1."""
    if columns.scale == "percent" or (percent and not columns.scale):
        values /= 100
    low, high = np.nanmin(values), np.nanmax(values)
    if max(-low, high) > LARGEST:
        raise InputError(path, f"holds a score beyond the limit of {LARGEST:g}. Correct it.")
    within = bool(low >= 0 and high <= 1)
    if not within and columns.scale in ("fraction", "percent"):
        raise InputError(path, f"--scale: some scores are no {columns.scale}. Correct them.")
    return within and columns.scale != "raw"
