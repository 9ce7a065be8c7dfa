"""`benchvet ledger`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from harness.cli import sealing
from harness.cli.sealing import BenchmarkName
from harness.cli.terminal import AsJson, ConfigFile, say, show_json, show_notes
from harness.errors import InputError

commands = typer.Typer()
ledger = typer.Typer(
    help="Show, add to, move and check the record of evaluations on the test set.",
    no_args_is_help=True,
)
commands.add_typer(ledger, name="ledger")
commands.add_typer(sealing.commands)

Split = Annotated[str, typer.Option(help="`test`, or the name of further data.")]
Seen = Literal["nothing", "score", "errors", "labels"]


@ledger.command()
def show(
    benchmark: Annotated[str | None, typer.Argument(help="The default is all of them.")] = None,
    team: Annotated[str | None, typer.Option(help="Only this team.")] = None,
    last: Annotated[int, typer.Option(min=0, max=10**9, help="How many evaluations to list.")] = 20,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Who has evaluated on each data set, and what they were told."""
    from harness.cli.ledger_summary import show_summary
    from harness.config.project import Project
    from harness.ledger.summary import summarise

    summary = summarise(Project.open(config), benchmark, team, last)
    (show_json if as_json else show_summary)(summary)


@ledger.command()
def record(
    team: Annotated[str, typer.Option(help="Who evaluated.")],
    benchmark: BenchmarkName = None,
    candidate: Annotated[str, typer.Option(help="What was tried.")] = "unnamed",
    revealed: Annotated[Seen, typer.Option(help="The most that was seen.")] = "score",
    score: Annotated[str | None, typer.Option(help="The score, or the best of several.")] = None,
    looks: Annotated[int, typer.Option(min=1, max=10**9, help="How many evaluations it was.")] = 1,
    date: Annotated[str | None, typer.Option(help="When, as 2024-01-31. Default: now.")] = None,
    note: Annotated[str | None, typer.Option(help="Such as where it was published.")] = None,
    split: Split = "test",
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Record an informal inspection or a published score."""
    from datetime import UTC, datetime

    from audit.claims.claimed import Claimed
    from audit.report.text import printable
    from harness.cli.ledger_summary import show_recorded
    from harness.config.project import Project
    from harness.ledger.outside import chosen_benchmark, record_by_hand

    try:
        value = None if score is None else Claimed.parse(score).value
    except ValueError as error:
        raise InputError("--score", str(error)) from None
    try:
        time = datetime.fromisoformat(date) if date else None
        time = time and time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError("--date", f"{date!r} is not a date. Write it as 2024-01-31.") from None
    if not team.strip():
        raise InputError("--team", "is empty. Name the team.")
    project = Project.open(config)
    recorded = record_by_hand(
        project,
        chosen_benchmark(project, benchmark),
        split=split,
        team=printable(team.strip()),
        candidate=printable(candidate),
        revealed=revealed,
        looks=looks,
        score=value,
        time=time,
        note=note and printable(note),
    )
    (show_json if as_json else show_recorded)(recorded)


@ledger.command("import")
def import_(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A Kaggle, MLflow or Weights & Biases history, a table, or an exported ledger.",
        ),
    ],
    benchmark: Annotated[str | None, typer.Option(help="Needed if there are several.")] = None,
    team: Annotated[
        str | None, typer.Option(help="Whose evaluations, unless a column says.")
    ] = None,
    metric: Annotated[str | None, typer.Option(help="The key or column of the test score.")] = None,
    experiment: Annotated[str | None, typer.Option(help="Only this MLflow experiment id.")] = None,
    percent: Annotated[bool, typer.Option("--percent", help="Scores run to 100.")] = False,
    split: Split = "test",
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Count the evaluations that another tool recorded, or catch up with an exported ledger."""
    from harness.cli.ledger_summary import show_recorded
    from harness.config.project import Project
    from harness.formats.histories import read_history
    from harness.ledger.exchange import fast_forward, is_export
    from harness.ledger.outside import chosen_benchmark, import_history
    from harness.ledger.store import open_ledger

    project = Project.open(config)
    if is_export(path):
        with open_ledger(project) as opened:
            recorded = fast_forward(opened, path)
    else:
        name, history = chosen_benchmark(project, benchmark), read_history(path, metric, experiment)
        recorded = import_history(
            project, name, path, history, split=split, team=team or None, percent=percent
        )
    (show_json if as_json else show_recorded)(recorded)


@ledger.command()
def export(
    out: Annotated[Path | None, typer.Option(metavar="F", help="Default: standard output.")] = None,
    config: ConfigFile = None,
) -> None:
    """Write the ledger as JSON Lines. It holds nothing that was withheld."""
    from harness.config.project import Project
    from harness.ledger.exchange import export_lines
    from harness.ledger.store import open_ledger
    from harness.writing import write_together

    with open_ledger(Project.open(config)) as opened:
        text = "".join(f"{line}\n" for line in export_lines(opened))
    if out is None:
        sys.stdout.write(text)
    elif out.exists() and not out.is_file():
        out.write_bytes(text.encode())
    else:
        # The earlier export may be the only copy of the ledger.
        write_together([(out.resolve(), text.encode())])


@ledger.command()
def verify(
    reports: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[REPORT]...", help="Earlier reports, whose heads it must hold."),
    ] = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Find edited or removed entries. Exit status 1 if there are any."""
    from audit.report.scale import count
    from harness.config.project import Project
    from harness.ledger import verification
    from harness.ledger.store import open_ledger

    with open_ledger(Project.open(config)) as opened:
        result = verification.verify(opened, reports or [])
    if as_json:
        show_json(result)
    elif result.intact:
        against = f", and holds the head of {count(result.reports, 'report')}" * bool(reports)
        say(f"The chain is whole to entry {result.entries:,}{against}.", colour="green")
        show_notes((), result.not_checked)
    else:
        for problem in result.problems:
            say(problem, colour="red")
    raise typer.Exit(0 if result.intact else 1)
