"""`benchvet board`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.results import (
    Ceiling,
    Chance,
    Difference,
    Disputed,
    Reading,
    SubsetFile,
    read_subset,
    reads_results,
)
from harness.cli.terminal import AsJson, ConfigFile, progress_bar, say, show_json
from harness.errors import InputError

if TYPE_CHECKING:
    from harness.config.project import Project

commands = typer.Typer()


@commands.command()
@reads_results
def board(
    source: Annotated[
        str,
        typer.Argument(
            metavar="BENCHMARK|RESULTS",
            help="An audited benchmark or suite, or a table of results or logs.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the site goes.")],
    reading: Reading,
    config: ConfigFile = None,
    title: Annotated[str | None, typer.Option(help="The page's heading.")] = None,
    note: Annotated[str | None, typer.Option(help="A line under it, such as a credit.")] = None,
    key: Annotated[
        Path | None,
        typer.Option(metavar="F", envvar="BENCHVET_KEY", help="Sign the reports with this key."),
    ] = None,
    ceiling: Ceiling = None,
    chance: Chance = None,
    difference: Difference = None,
    disputed: Disputed = None,
    subset: SubsetFile = None,
    as_json: AsJson = False,
) -> None:
    """Write a leaderboard as a static site that shows which ranks are noise."""
    from audit.findings import Notes
    from audit.report.leaders import against_the_lead, first_against_second
    from audit.report.scale import count
    from harness.formats.logs import LogChoice, is_log
    from harness.formats.results.arguments import stated_standards
    from harness.publish.keys import read_signing_key
    from harness.publish.log_boards import audits_made, with_audits
    from harness.publish.site import INDEX, write_site
    from harness.publish.standings import benchmark_board, results_board
    from harness.publish.subset_board import subset_board
    from harness.publish.suite_board import suite_board

    signer = read_signing_key(key) if key else None
    some = read_subset(subset)
    standards = (ceiling, chance, difference, disputed)
    with progress_bar() as progress:
        progress.step("Ranking")
        if project := project_of(source, config):
            if reading != Reading() or any(given is not None for given in standards):
                raise InputError(
                    source,
                    f"is a benchmark, so {project.path.name} sets how it is read and "
                    "judged. Leave out the options that are for RESULTS.",
                )
            gather = suite_board if source in project.config.suites else benchmark_board
            made, reports = (
                (subset_board(project, source, some), []) if some else gather(project, source)
            )
        else:
            notes, path = Notes(), Path(source)
            results = reading.read(path, notes, some)
            name = path.resolve().name.partition(".")[0]
            stated = stated_standards(results, *standards, in_subset=bool(subset))
            made = results_board(name, results, stated, notes)
            choice = LogChoice(reading.task, reading.metric, reading.filter)
            audits = audits_made(path, choice) if is_log(path) and not subset else {}
            made, reports = with_audits(made, audits), list(audits.values())
        extent = (skipped.reason for skipped in made.not_checked if skipped.check == "items")
        note = " ".join(filter(None, [note, *extent])) or None
        made = made.model_copy(update={"title": title or made.title, "note": note})
        write_site(made, reports, out, signer, progress, project.cache if project else None)

    if as_json:
        show_json(made)
        return
    say(f"{first_against_second(made)} {against_the_lead(made)}".strip())
    if made.saturation:
        say(f"{made.saturation.verdict.title}. {made.saturation.verdict.summary}")
    entries, pages = count(len(made.entries), "submission"), count(len(reports), "report")
    say(f"Wrote {out / INDEX}: {entries}, {pages}.")


def project_of(source: str, config: Path | None) -> "Project | None":
    """None for RESULTS. A benchmark's name wins over a folder's, since data often lies in one."""
    from harness.config.project import FILE_NAME, Project

    path = Path(source)
    if path.is_file():
        return None
    if config or Path(FILE_NAME).is_file():
        project = Project.open(config)
        known = {*project.config.benchmarks, *project.config.suites}
        return project if source in known or not path.exists() else None
    if not path.exists():
        raise InputError(
            source,
            f"there is no such file, and no {FILE_NAME} here. For a benchmark, give --config.",
        )
    return None
