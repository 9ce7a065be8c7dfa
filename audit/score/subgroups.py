"""The score within parts of a data set."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import isnan

from audit.cells import is_gap, number
from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import Scored, score
from audit.score.result import Subgroup
from audit.statistics.intervals import estimate

MAX_SUBGROUPS = 200
NOT_RECORDED = "(not recorded)"


def score_rows(
    rule: Rule,
    labels: Sequence[str],
    runs: Sequence[Predictions],
    groups: Sequence[str] | None,
    rows: Sequence[int],
) -> list[Scored]:
    """Each run's score on the rows at these positions."""
    own_labels = tuple(labels[row] for row in rows)
    own_groups = groups and tuple(groups[row] for row in rows)
    return [score(rule, own_labels, run.take(rows), own_groups) for run in runs]


def rows_by_value(cells: Sequence[str]) -> dict[str, list[int]]:
    """Row positions, for each value in order. Rows with an empty cell are a part too."""
    rows = defaultdict(list)
    for row, cell in enumerate(cells):
        rows[cell.strip() or NOT_RECORDED].append(row)
    return dict(sorted(rows.items()))


def rows_by_band(cells: Sequence[str], edges: Sequence[float]) -> dict[str, list[int]]:
    """From the lowest band up. Each holds its lower edge. With no edges, each value is a part."""
    if not edges:
        return rows_by_value(cells)
    middle = (f"{low:.12g} to under {high:.12g}" for low, high in pairwise(edges))
    names = [f"under {edges[0]:.12g}", *middle, f"{edges[-1]:.12g} and over", NOT_RECORDED]
    rows: dict[str, list[int]] = {name: [] for name in names}
    for row, cell in enumerate(cells):
        if isnan(value := number(cell)) and not is_gap(cell):
            raise LabelError(f"{cell[:40]!r} is not a number. Correct it, or leave it empty.")
        rows[NOT_RECORDED if isnan(value) else names[bisect_right(edges, value)]].append(row)
    return {name: members for name, members in rows.items() if members}


def subgroups(
    rule: Rule,
    labels: Sequence[str],
    runs: Sequence[Predictions],
    groups: Sequence[str] | None,
    column: str,
    cells: Sequence[str],
    edges: Sequence[float] = (),
) -> list[Subgroup]:
    parts = []
    for name, rows in rows_by_band(cells, edges).items():
        scored = score_rows(rule, labels, runs, groups, rows)
        found = estimate(scored)
        parts.append(
            Subgroup(
                column=column,
                name=name,
                n=scored[0].n,
                groups=scored[0].n_groups if groups else None,
                value=found.value,
                interval=found.interval,
            )
        )
    return parts
