"""`benchvet register` and `benchvet unseal`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.terminal import AsJson, ConfigFile, say, show_json, show_table
from harness.errors import InputError

commands = typer.Typer()

BenchmarkName = Annotated[str | None, typer.Argument(help="Needed if there are several.")]


@commands.command()
def register(
    plan: Annotated[
        Path,
        typer.Argument(help="A plan file, or a submission folder or benchmark that names one."),
    ],
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Seal an evaluation plan before the test set is used."""
    from harness.config.project import Project
    from harness.config.submission import FILE_NAME, read_submission
    from harness.ledger import plans

    project = Project.open(config)
    if (plan / FILE_NAME).is_file():
        named = read_submission(plan).plan
    elif not plan.is_file() and str(plan) in project.config.benchmarks:
        named = project.benchmark(str(plan)).plan
    else:
        named = plan
    if named is None:
        raise InputError(plan, "plan: it names none. Add the key, or give the plan's file.")
    sealed = plans.register(project, named)
    if as_json:
        return show_json(sealed)
    whom = f"team {sealed.team}" if sealed.team else "every team"
    say(f"Plan {sealed.digest[:12]} binds {whom} on {sealed.benchmark}.", bold=True)
    say(f"Registered {sealed.registered}. Ledger head: {sealed.ledger.head}")
    if sealed.after_look:
        say(
            f"Earlier evaluations: {sealed.earlier_looks:,}. Reports will say that it came later.",
            colour="yellow",
        )
    return None


@commands.command()
def unseal(
    benchmark: BenchmarkName = None,
    reprint: Annotated[
        bool, typer.Option("--reprint", help="Repeat what it showed when it was opened.")
    ] = False,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Open the reserve, once: every submission's visible score against its sealed one."""
    from harness.commands import unseal as unsealing
    from harness.config.project import Project
    from harness.ledger.outside import chosen_benchmark

    project = Project.open(config)
    result = unsealing.unseal(project, chosen_benchmark(project, benchmark), reprint=reprint)
    if as_json:
        return show_json(result)
    sizes = f"{result.n_visible:,} visible and {result.n_sealed:,} sealed items"
    say(f"{result.benchmark}: {result.metric} on {sizes}", bold=True)
    show_table(
        ["submission", "team", "visible", "sealed", "95% interval", "drop", ""],
        (
            [
                row.submission,
                row.team,
                f"{row.visible:.3f}",
                f"{row.sealed:.3f}",
                "{:.3f} to {:.3f}".format(*row.sealed_interval) if row.sealed_interval else "",
                f"{row.drop:+.3f}",
                "beyond chance" * row.overfit,
            ]
            for row in result.submissions
        ),
    )
    if result.earlier_looks:
        say(
            f"Earlier evaluations that took in the sealed items: {result.earlier_looks:,}. "
            "The sealed scores may be optimistic too.",
            colour="yellow",
        )
    return None
