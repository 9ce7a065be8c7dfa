"""The `audit` command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from harness.cli.index import SendPrivateItems
from harness.cli.results import Reading, reads_results
from harness.cli.terminal import AsJson, ConfigFile, HfToken, progress_bar, say, show_json
from harness.errors import InputError

if TYPE_CHECKING:
    from harness.batch import Outcome

commands = typer.Typer()

_LOGS = "What you know of the model"
_RERUN = "Running a log again"
_SHARING = "Who reads the report"


@commands.command()
@reads_results
def audit(
    reading: Reading,
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SUBMISSION",
            help="A folder, archive or git URL@commit; or logs or a results table, with no config.",
        ),
    ] = None,
    config: ConfigFile = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where reports go.", show_default="reports/NAME"),
    ] = None,
    runner: Annotated[
        Literal["docker", "local"],
        typer.Option(help="`local` runs the code on this machine: only for your own."),
    ] = "docker",
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Audits at once.", show_default="as many as fit"),
    ] = None,
    final: Annotated[
        bool, typer.Option("--final", help="Also use the data kept for final audits.")
    ] = False,
    team: Annotated[
        str | None, typer.Option(help="The team whose evaluation this is.", rich_help_panel=_LOGS)
    ] = None,
    trained_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="F", help="Training text to search for the test items.", rich_help_panel=_LOGS
        ),
    ] = None,
    covers: Annotated[
        Literal["sample", "all"],
        typer.Option(
            help="`all` says that --trained-on is everything the model was trained on.",
            rich_help_panel=_LOGS,
        ),
    ] = "sample",
    corpus_field: Annotated[
        list[str] | None,
        typer.Option(
            metavar="F",
            help="The text fields of --trained-on.",
            show_default="all",
            rich_help_panel=_LOGS,
        ),
    ] = None,
    index: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHERE",
            help="An index of its pretraining data: a folder or URL#NAME.",
            rich_help_panel=_LOGS,
        ),
    ] = None,
    send_private_items: SendPrivateItems = False,
    consultations: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="M",
            help="How many times the team evaluated on this test set: for logs in all, "
            "otherwise outside benchvet.",
            rich_help_panel=_LOGS,
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            help="With --benchmark: owner/name[@revision] on the Hugging Face Hub, or a folder. "
            "With logs: which model's."
        ),
    ] = None,
    benchmark: Annotated[
        str | None, typer.Option(metavar="B", help="Audit --model on this, with no submission.")
    ] = None,
    chat: Annotated[
        bool, typer.Option("--chat", help="Ask --model through its chat template.")
    ] = False,
    hf_token: HfToken = False,
    rerun: Annotated[
        bool,
        typer.Option(
            "--rerun",
            help="Run what an lm-eval or Inspect log records, and compare.",
            rich_help_panel=_RERUN,
        ),
    ] = False,
    rerun_with: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="A model folder, data or task that the log names, or a folder of them.",
            rich_help_panel=_RERUN,
        ),
    ] = None,
    pickled_weights: Annotated[
        bool,
        typer.Option("--pickled-weights", help="Load pickled weights.", rich_help_panel=_RERUN),
    ] = False,
    trust_remote_code: Annotated[
        bool,
        typer.Option(
            "--trust-remote-code", help="Run the model's own code.", rich_help_panel=_RERUN
        ),
    ] = False,
    gpus: Annotated[
        str | None,
        typer.Option(metavar="G", help="`all`, a count, or `device=0,1`.", rich_help_panel=_RERUN),
    ] = None,
    memory: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            help="Such as 16g.",
            show_default="three quarters",
            rich_help_panel=_RERUN,
        ),
    ] = None,
    cpus: Annotated[
        float | None,
        typer.Option(metavar="N", help="Processors.", show_default="all", rich_help_panel=_RERUN),
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="S", help="Seconds for a run.", show_default="a day", rich_help_panel=_RERUN
        ),
    ] = None,
    auditor: Annotated[
        str | None,
        typer.Option(envvar="BENCHVET_AUDITOR", help="Who runs it.", rich_help_panel=_SHARING),
    ] = None,
    key: Annotated[
        Path | None,
        typer.Option(
            metavar="F",
            envvar="BENCHVET_KEY",
            help="Sign with this key, from `benchvet keygen`.",
            rich_help_panel=_SHARING,
        ),
    ] = None,
    full: Annotated[
        bool,
        typer.Option(
            "--full", help="The maintainer's copy: nothing is withheld.", rich_help_panel=_SHARING
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Audit a submission, a model or evaluation logs, and write a report."""
    from harness.batch import Auditing, report_folders
    from harness.cli.summary import show_audits
    from harness.config.corpus import training_data
    from harness.intake.model import sources_of
    from harness.intake.options import AuditOptions
    from harness.publish.keys import read_signing_key
    from harness.rerun.options import rerun_options

    with (
        sources_of(sources or (), config, model, benchmark, chat=chat) as named,
        progress_bar() as progress,
    ):
        sources = list(named)
        folders = report_folders(sources, out)
        options = AuditOptions(
            team=team,
            trained_on=training_data(trained_on or (), corpus_field, covers, index or ()),
            send_private_items=send_private_items,
            consultations=consultations,
            final=final,
            model=model,
            by_name=benchmark is not None,
            hf_token=hf_token,
            rerun=rerun_options(
                rerun,
                rerun_with or (),
                pickled_weights=pickled_weights,
                trust_remote_code=trust_remote_code,
                gpus=gpus,
                memory=memory,
                cpus=cpus,
                timeout=timeout,
                hf_token=hf_token,
            ),
            choice=reading.choice(),
            columns=reading.columns(),
            progress=progress,
        )
        signer = read_signing_key(key) if key else None
        auditing = Auditing(
            config=config, runner=runner, options=options, auditor=auditor, full=full, key=signer
        )
        outcomes = list(auditing.audit_all(list(zip(sources, folders, strict=True)), jobs))

    reports = []
    for outcome, folder in zip(outcomes, folders, strict=True):
        if isinstance(outcome, Exception):
            say(f"error: {outcome}", colour="red", err=True)
        elif as_json:
            reports += outcome.reports
        else:
            show_audits(outcome, folder)
    if as_json and (reports or len(sources) > 1):
        show_json(reports if len(sources) > 1 or reports[1:] else reports[0])
    raise typer.Exit(max(map(exit_status, outcomes)))


def exit_status(outcome: Outcome) -> int:
    if isinstance(outcome, Exception):
        return 2 if isinstance(outcome, InputError) else 3
    return max(3 if report.incomplete else int(report.fails) for report in outcome.reports)
