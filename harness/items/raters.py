"""The labels that further raters gave to a benchmark's items."""

from audit.cells import Texts, canonical, is_gap
from audit.metrics.rule import Rule
from audit.saturation.raters import unreadable
from harness.config.benchmark import Benchmark
from harness.errors import InputError
from harness.items.datasets import Dataset
from harness.items.masks import read_masks


def read_raters(benchmark: Benchmark, rule: Rule, test: Dataset) -> dict[str, Texts]:
    """Each rater's labels, with None for an item that they did not label."""
    table, found = test.table, dict[str, Texts]()
    spelling = {canonical(label): label for label in test.labels} if benchmark.raters else {}
    for column in benchmark.raters:
        cells = read_masks(benchmark, table, column) if rule.masks else table.text(column)
        found[column] = [
            spelling.get(canonical(cell)) or (None if is_gap(cell) else cell) for cell in cells
        ]
        if rows := unreadable(rule, test, found[column]):
            expected = "a mask of the label's shape and orientation" if rule.masks else "a label"
            raise InputError(
                table.path,
                f"raters: {table.text(column)[rows[0]][:60]!r}, in column {column!r} of data row "
                f"{table.frame.index[rows[0]] + 1}, is not {expected}. Correct or remove it.",
            )
    return found
