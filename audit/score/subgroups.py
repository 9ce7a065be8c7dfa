"""The score within parts of a data set."""

from collections import defaultdict
from collections.abc import Sequence

from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored, score
from audit.score.result import Subgroup
from audit.statistics.intervals import estimate

MAX_SUBGROUPS = 200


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
        rows[cell.strip() or "(not recorded)"].append(row)
    return dict(sorted(rows.items()))


def subgroups(
    rule: Rule,
    labels: Sequence[str],
    runs: Sequence[Predictions],
    groups: Sequence[str] | None,
    column: str,
    cells: Sequence[str],
) -> list[Subgroup]:
    parts = []
    for name, rows in rows_by_value(cells).items():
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
