"""The items of a code benchmark: which columns are tests, and the program for a sample."""

import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from harness.config.benchmark import Benchmark
from harness.config.program import SAMPLE, Program
from harness.config.prompt import JINJA
from harness.errors import InputError
from harness.formats.table import Table, header_key
from harness.items.templates import fill, values

_SOLUTION = re.compile(r"(.*_)?solutions?|code|reference_code|answer")


def secret_columns(benchmark: Benchmark, table: Table) -> set[str]:
    """The tests and any reference solution, which a run must not see."""
    if (program := benchmark.program) is None:
        return set()
    posed = {table.column(name) for name in program.columns} - set(_tests(benchmark, table))
    shown = posed | {table.column(name) for name in program.shows}
    solutions = {name for name in table.frame if _SOLUTION.fullmatch(header_key(name))}
    return {*_tests(benchmark, table), *solutions} - shown


def tests_as_labels(benchmark: Benchmark, table: Table) -> tuple[str, ...] | None:
    """Each item's tests as one text, unless the benchmark has another label."""
    tests = _tests(benchmark, table)
    if table.find(benchmark.label_name) not in tests:
        return None
    labels = tuple("\n".join(cells).strip() for cells in zip(*map(table.text, tests), strict=True))
    if "" in labels:
        row = table.frame.index[labels.index("")] + 1
        raise InputError(table.path, f"program: data row {row} has no tests. Add or remove it.")
    return labels


def require_problem(benchmark: Benchmark, table: Table, inputs: Collection[str]) -> None:
    if benchmark.program and not inputs:
        raise InputError(
            table.path,
            "program: every column was taken for a test, which leaves a run nothing to read. "
            "Name the one that poses the problem in `program.shows`.",
        )


def writers(program: Program, table: Table) -> list[Callable[[str], str | None]]:
    """For each item, what makes a sample into its program. None means that it makes none."""
    # Filling it with an empty sample shows the maintainer's mistakes as such.
    with_sample = Table(table.path, table.frame.assign(**{SAMPLE: ""}), table.is_json)
    allowed = tuple(with_sample.frame)
    fill(program.text, with_sample, allowed, "program")
    names = (*program.columns, *(name for name in JINJA.globals if name in allowed))
    columns = {name: values(table, name, allowed, "program") for name in names}
    template = JINJA.from_string(program.text)

    def write(row: dict[str, Any], sample: str) -> str | None:
        try:
            return template.render({**row, SAMPLE: sample})
        except Exception:  # A template can raise whatever its expressions do.
            return None

    rows = ({name: cells[at] for name, cells in columns.items()} for at in range(len(table)))
    return [partial(write, row) for row in rows]


def _tests(benchmark: Benchmark, table: Table) -> list[str]:
    """A column that only repeats part of the problem, as an entry point's name does, is none."""
    if (program := benchmark.program) is None:
        return []
    tests = [table.column(name) for name in program.tests(benchmark.prompt)]
    posed = [table.text(name) for name in program.columns if table.column(name) not in tests]

    def repeats(name: str) -> bool:
        cells = table.text(name)
        return any(all(map(str.__contains__, problems, cells)) for problems in posed)

    return [name for name in tests if name == table.find(benchmark.label_name) or not repeats(name)]
