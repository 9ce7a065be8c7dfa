"""Commands for a first day: `demo`, `init`, `doctor` and `schema`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from harness.cli.terminal import AsJson, ConfigFile, progress_bar, say, show_json, show_table
from harness.errors import InputError

commands = typer.Typer()

Column = Annotated[str | None, typer.Option(metavar="C", help="That column's name.")]


@commands.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where it writes.")] = Path(
        "reports/demo"
    ),
    runner: Annotated[
        Literal["docker", "local"] | None,
        typer.Option(help="How its submissions run.", show_default="docker, if an engine answers"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Audit five example submissions, and write their reports."""
    from harness.batch import Auditing
    from harness.cli.summary import show_report
    from harness.demo.workspace import audit_entries, prepare
    from harness.intake.options import AuditOptions
    from harness.runners.docker.capacity import engine_facts

    runner = runner or ("docker" if engine_facts().reachable else "local")
    if runner == "local":
        say("No container is used: the demo's own code runs with --runner local.", err=True)
    with progress_bar() as progress:
        progress.step("Writing the demo's data and submissions")
        project, entries = prepare(out / "workspace", runner)
        auditing = Auditing(
            config=project.path,
            runner=runner,
            options=AuditOptions(progress=progress),
            auditor="benchvet demo",
        )
        reports = audit_entries(auditing, entries, out)
    if as_json:
        show_json(reports)
        return
    for entry, report in zip(entries.values(), reports, strict=True):
        say(entry.story, colour="cyan")
        show_report(report, out / entry.name)


@commands.command()
def init(
    test: Annotated[
        Path | None,
        typer.Argument(help="Your labelled test file, or a repository.", show_default="test.*"),
    ] = None,
    test_file: Annotated[
        Path | None, typer.Option("--test", metavar="F", help="A repository's labelled test file.")
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="The command that runs a repository.")
    ] = None,
    train: Annotated[Path | None, typer.Option(metavar="F", help="The training file.")] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Or several, as in edema,effusion.")
    ] = None,
    event: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Where the label is a time: 1 for an event, else 0."),
    ] = None,
    id: Column = None,
    group: Column = None,
    group_pattern: Annotated[
        str | None, typer.Option(metavar="REGEX", help="Picks the subject out of that column.")
    ] = None,
    metric: Annotated[
        str | None, typer.Option(help="How to score.", show_default="guessed from the labels")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The benchmark's name.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where it writes.")] = Path(),
) -> None:
    """Draft benchmarks.yaml and a submission, for a test file or for a repository."""
    from harness.commands.init import EXAMPLE, Choices, scaffold

    config = "" if out == Path() else f" --config {out / 'benchmarks.yaml'}"
    if test and test.is_dir():
        from harness.commands.drafting.draft import draft

        if event:
            raise InputError("--event", "goes with a test file, as in `benchvet init test.csv`.")
        said = Choices(test_file or test, train, name, label, id, group, metric, group_pattern)
        drafted = draft(test, out, said, run)
        say(f"Wrote {', '.join(map(str, drafted.files))}. Nothing was run. It guessed:")
        show_table(None, [(f"  {g.key}", g.value, g.why) for g in drafted.guesses])
        say(f"Check these. Then: benchvet audit {test}{config}")
        return
    if run:
        raise InputError("--run", "goes with a repository, as in `benchvet init FOLDER`.")
    test = test or test_file
    test = test or next(iter(sorted([*Path().glob("test.*"), *Path().glob("data/test.*")])), None)
    if test is None:
        raise InputError("init", "name your labelled test file, as in `benchvet init test.csv`.")
    keys = scaffold(out, Choices(test, train, name, label, id, group, metric, group_pattern, event))
    say(f"Wrote {out / 'benchmarks.yaml'} and {out / EXAMPLE}, with:")
    shown = {key: ", ".join(one) if isinstance(one, list) else one for key, one in keys.items()}
    show_table(None, [(f"  {key}", str(value)) for key, value in shown.items()])
    say("Check these, and list any other column that gives the label away under `hidden`.")
    say(f"Then: benchvet audit {out / EXAMPLE}{config}")


@commands.command()
def doctor(config: ConfigFile = None, as_json: AsJson = False) -> None:
    """Say what this machine can do, and how to mend what it cannot."""
    from harness.commands.doctor import diagnose

    diagnosis = diagnose(config)
    if as_json:
        show_json(diagnosis)
        return
    words = {True: "yes", False: "NO", None: "not tried"}
    show_table(
        None,
        [
            (ability.name, words[ability.available], f"{ability.seen} {ability.fix or ''}")
            for ability in diagnosis.abilities
        ],
    )


@commands.command()
def schema(
    document: Annotated[
        Literal["benchmarks", "submission", "report"], typer.Argument(help="Which file's.")
    ],
) -> None:
    """Print the JSON Schema of benchmarks.yaml, submission.yaml or report.json."""
    from harness.config.schemas import json_schema

    show_json(json_schema(document))
