"""`benchvet saturation` and `benchvet compare`.

Another command that reads RESULTS takes `reading: Reading` under `@reads_results`, as these do.
"""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.board import project_of
from harness.cli.results import (
    Ceiling,
    Chance,
    Difference,
    Disputed,
    Reading,
    ResultsPath,
    SubsetFile,
    read_subset,
    reads_results,
)
from harness.cli.terminal import AsJson, ConfigFile, show_json
from harness.errors import InputError

commands = typer.Typer()


@commands.command()
@reads_results
def saturation(
    results: ResultsPath,
    reading: Reading,
    ceiling: Ceiling = None,
    chance: Chance = None,
    difference: Difference = None,
    disputed: Disputed = None,
    subset: SubsetFile = None,
    as_json: AsJson = False,
) -> None:
    """Show whether a leaderboard can still tell its leaders apart."""
    from audit.findings import Notes
    from audit.saturation.assess import assess
    from harness.cli.standings import SaturationAnswer, show_saturation
    from harness.formats.results.arguments import stated_standards

    notes = Notes()
    board = reading.read(results, notes, read_subset(subset))
    stated = ceiling, chance, difference, disputed
    found = assess(board, notes, stated_standards(board, *stated, in_subset=bool(subset)))
    answer = SaturationAnswer(**dict(found), **vars(notes))
    (show_json if as_json else show_saturation)(answer)


@commands.command()
@reads_results
def compare(
    results: Annotated[
        Path,
        typer.Argument(
            metavar="BENCHMARK|RESULTS", help="An audited benchmark, or a table of results or logs."
        ),
    ],
    a: Annotated[str, typer.Argument(metavar="A", help="A submission's name.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The one to subtract from it.")],
    reading: Reading,
    config: ConfigFile = None,
    subset: SubsetFile = None,
    as_json: AsJson = False,
) -> None:
    """Test whether two submissions differ, item by item."""
    from audit.findings import Notes
    from audit.saturation.assess import assess_pair
    from harness.cli.standings import ComparisonAnswer, show_comparison
    from harness.commands.compare import audited_results
    from harness.formats.results.arguments import position_of

    notes = Notes()
    # A mistyped file is told of as a file.
    named = config or results.exists() or not results.suffix
    project = project_of(str(results), config) if named else None
    if project and reading != Reading():
        raise InputError(results, "is a benchmark. Leave out the options that are for RESULTS.")
    if project:
        board = audited_results(project, str(results), read_subset(subset), notes)
    else:
        board = reading.read(results, notes, read_subset(subset))
    first, second = (position_of(name, board, results) for name in (a, b))
    found = assess_pair(board, first, second, notes)
    answer = ComparisonAnswer(**dict(found), **vars(notes), n_items=board.n_items)
    if as_json:
        show_json(answer)
    else:
        show_comparison(answer, board.unit_range, board.higher_is_better)
