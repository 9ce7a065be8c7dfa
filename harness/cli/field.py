"""`benchvet field` and `benchvet agreement`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from harness.cli.terminal import AsJson, ConfigFile, say, show_json
from harness.errors import InputError

commands = typer.Typer()

TolerableError = Annotated[
    float | None,
    typer.Option(metavar="X", help="The largest difference that would not matter in practice."),
]


@commands.command()
def field(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="One row for every incoming case.")],
    stage: Annotated[
        str | None,
        typer.Option(
            metavar="S",
            help="retrospective, silent, early_live, rollout or comparative.",
            show_default="silent, or rollout with --plan",
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=HEADER",
            help="A column not named after its role: prediction, probability, reference, subject, "
            "latency, device, firmware, site, model_version, interface, workflow, override, alert, "
            "review_time, failure, stage, arm, unit or outcome.",
        ),
    ] = None,
    benchmark: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Use this benchmark's metric, inputs and registered plan."
        ),
    ] = None,
    config: ConfigFile = None,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Whose plan applies.")] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="F", help="A table of inputs to measure drift from.")
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="C", help="A column that the model needs."),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="M", help="How to score answers.", show_default="accuracy")
    ] = None,
    positive: Annotated[str | None, typer.Option(metavar="X", help="The positive class.")] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="X", help="Turns a probability into a class.")
    ] = None,
    deadline: Annotated[
        float | None,
        typer.Option(metavar="X", help="The longest useful latency, in the log's unit."),
    ] = None,
    tolerable_error: TolerableError = None,
    plan: Annotated[
        Path | None, typer.Option(metavar="F", help="A plan with a rollout's stopping rules.")
    ] = None,
    control: Annotated[str, typer.Option(metavar="ARM", help="The control arm.")] = "control",
    randomised: Annotated[
        bool, typer.Option("--randomised", "--randomized", help="Arms were assigned at random.")
    ] = False,
    better: Annotated[
        Literal["higher", "lower"] | None, typer.Option(help="Which way the outcome is good.")
    ] = None,
    clinical: Annotated[
        bool, typer.Option("--clinical", help="The outcome is one that patients experience.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Judge a deployment log: silent operation, live use, a rollout or a comparative study."""
    from harness.cli.field_summary import show_field
    from harness.commands.field import describe_study, expected_by_benchmark, report_field
    from harness.config.project import Project

    if not benchmark and (config or team):
        raise InputError("--config" if config else "--team", "needs --benchmark. Name one.")
    study = describe_study(
        column or [],
        log=log,
        stage=stage or ("rollout" if plan else "comparative" if randomised else "silent"),
        inputs=inputs or (),
        deadline=deadline,
        tolerable_error=tolerable_error,
        control=control,
        randomised=randomised,
        better=better,
        clinical=clinical,
    )
    expected = expected_by_benchmark(Project.open(config), benchmark, team) if benchmark else None
    report = report_field(
        study, expected, baseline, plan, metric=metric, positive=positive, threshold=threshold
    )
    if as_json:
        show_json(report)
    else:
        show_field(report)


@commands.command()
def agreement(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of paired readings.")],
    device: Annotated[str, typer.Option(metavar="C", help="The column of the device's readings.")],
    reference: Annotated[str, typer.Option(metavar="C", help="The column of the reference's.")],
    subject: Annotated[
        str | None, typer.Option(metavar="C", help="The column of subjects, if they repeat.")
    ] = None,
    tolerable_error: TolerableError = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="F.svg", help="Write the Bland–Altman plot here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure how closely a device agrees with a reference (Bland–Altman)."""
    from harness.cli.field_summary import show_agreement
    from harness.cli.terminal import show_notes
    from harness.commands.field import report_agreement

    if plot and plot.suffix.lower() != ".svg":
        raise InputError(plot, "--plot writes SVG. Give a name that ends in .svg.")
    report = report_agreement(file, device, reference, subject, tolerable_error)
    if plot:
        from audit.report.charts.agreement import agreement_chart

        plot.parent.mkdir(parents=True, exist_ok=True)
        plot.write_text(agreement_chart(report), "utf-8")
        say(f"Wrote {plot}", err=True)
    if as_json:
        show_json(report)
    else:
        show_agreement(report)
        show_notes((), report.not_checked)
