"""`check`, `inputs`, `export`, `replay` and `diff`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from harness.cli.terminal import (
    AsJson,
    ConfigFile,
    HfToken,
    progress_bar,
    say,
    show_json,
    show_notes,
    show_table,
)

if TYPE_CHECKING:
    from audit.findings import Finding

commands = typer.Typer()

Source = Annotated[
    str, typer.Argument(metavar="SUBMISSION", help="A folder, an archive, or a git URL@commit.")
]
Runner = Annotated[
    Literal["docker", "local"],
    typer.Option(help="`local` needs no engine and isolates nothing: use it for your own code."),
]

_READINGS = {
    "repeated": "The same fingerprint gave the same score.",
    "nondeterministic": "nondeterministic: the same fingerprint gave different scores.",
    "same_score_only": "The same score from another fingerprint is not evidence of reproduction.",
    "different": "The fingerprints and the scores differ.",
    "unscored": "A report shows no score of its own, so only what was run is compared.",
}


@commands.command()
def check(
    source: Source,
    config: ConfigFile = None,
    runner: Runner = "docker",
    hf_token: HfToken = False,
    as_json: AsJson = False,
) -> None:
    """Try a submission on training rows. The test set is not used."""
    from harness.commands.rehearsal import rehearse
    from harness.config.project import Project

    with progress_bar() as progress:
        result = rehearse(Project.open(config), source, runner, progress, hf_token=hf_token)
    if as_json:
        show_json(result)
    else:
        for task, tried in (result.tasks or {"": result}).items():
            if tried.run and tried.run.log.strip():
                say(tried.run.log.rstrip() + "\n")
            if tried.run and (printed := tried.run.printed):
                say(f"It printed {printed.scores[0]} for {tried.n:,} training rows held back.")
            if tried.missing is not None:
                rows = "training rows held back" if tried.run else "test items"
                score = "" if tried.score is None else f", and scored {tried.score:.3f} on them"
                answered = f"It answered {tried.n - tried.missing:,} of {tried.n:,} {rows}{score}."
                say(f"{task}: {answered}" if task else answered)
        show_notes(result.findings, ())
        for finding in result.findings:
            if finding.detail and not result.run and finding.code != "invalid-output":
                say(finding.detail)
        verdict = "is ready for an audit" if result.passed else "would fail an audit"
        say(f"{result.submission} {verdict}. The test set was not used.", bold=True)
    raise typer.Exit(0 if result.passed else 1)


@commands.command()
def inputs(
    benchmark: Annotated[str, typer.Argument(metavar="BENCHMARK", help="Its name.")],
    team: Annotated[str, typer.Option(help="Who receives the items.")] = "unnamed",
    data: Annotated[str, typer.Option(help="`test`, or the name of further data.")] = "test",
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("inputs"),
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Export the unlabelled items for a model behind an API, and record that exposure."""
    from harness.commands.inputs import export_inputs
    from harness.config.project import Project

    result = export_inputs(Project.open(config), benchmark, data, team, out)
    if as_json:
        show_json(result)
    else:
        show_notes(result.findings, ())
        if result.path:
            say(f"Wrote {result.n:,} unlabelled items to {result.path}.")
            if result.folds:
                say(f"Wrote the fold of each id to {result.folds}.")
            if result.folds_withheld:
                say(
                    "The folds were not written: they are balanced by label, and so give private "
                    "labels away. Put folds that may be shared in the data, and name that `column` "
                    "under `folds`. If the team may know the labels, set `visibility: public`."
                )
            say(f"The ledger records that team {team} has them. The test set was not used.")
        else:
            say("Nothing was written.")
    _exit(result.findings)


@commands.command()
def export(
    source: Source,
    out: Annotated[Path, typer.Option(metavar="F", help="The bundle.")] = Path("bundle.tar"),
    final: Annotated[bool, typer.Option("--final", help="Include `final_only` data.")] = False,
    config: ConfigFile = None,
    runner: Runner = "docker",
    hf_token: HfToken = False,
    as_json: AsJson = False,
) -> None:
    """Bundle all that `replay` needs to rerun a submission with no network."""
    from harness.commands.export import export_bundle
    from harness.config.project import Project
    from harness.config.rebuild import size_text
    from harness.intake.options import AuditOptions
    from harness.intake.submission import submission_case

    project = Project.open(config)
    with (
        progress_bar() as progress,
        submission_case(
            project, source, AuditOptions(final=final, hf_token=hf_token, progress=progress)
        ) as case,
    ):
        result = export_bundle(case, runner, out)
    if as_json:
        show_json(result)
    else:
        show_notes(result.findings, ())
        if result.size:
            labels = "and their public labels" if result.holds_labels else "but no test label"
            say(f"Wrote {result.path} ({size_text(result.size)}), of {result.fingerprint[:12]}.")
            say(f"It holds the test inputs {labels}. Run it with `benchvet replay`.")
        else:
            say("Nothing was written.")
    raise typer.Exit(0 if result.path else 1)


@commands.command()
def replay(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="A file that `export` wrote.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the predictions.")] = None,
    runner: Runner = "docker",
    as_json: AsJson = False,
) -> None:
    """Rerun an exported bundle, and compare its predictions with the audit's."""
    from harness.commands.replay import replay_bundle

    with progress_bar() as progress:
        result = replay_bundle(bundle, runner, out, progress)
    if as_json:
        show_json(result)
    else:
        names = [f"{r.data}, fold {r.fold}" if r.fold else r.data for r in result.runs]
        rows = [
            (name, str(r.seed), f"{r.n:,}", f"{r.differences:,}")
            for name, r in zip(names, result.runs, strict=True)
        ]
        show_table(("Data", "Seed", "Items", "Differ"), rows)
        show_notes(result.findings, ())
        gave = "gave" if result.identical else "did not give"
        what = "score" if any(run.printed for run in result.runs) else "predictions"
        say(f"{result.submission} {gave} the {what} that the bundle records.", bold=True)
    _exit(result.findings)


@commands.command()
def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="A report, or its folder.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="Another.")],
    as_json: AsJson = False,
) -> None:
    """Name what differs between two audits: data, code, packages, config, seed, image, hardware."""
    from audit.report.differences import diff_audits
    from harness.errors import InputError
    from harness.publish.files import read_report

    reports = [read_report(a), read_report(b)]
    for path, report in zip((a, b), reports, strict=True):
        if report.tasks:
            raise InputError(path, "is a suite's report. Compare one task's, in `tasks/NAME`.")
        if report.manifest is None:
            raise InputError(path, "manifest: this audit ran nothing, so it cannot be compared.")
    result = diff_audits(*reports)
    if as_json:
        show_json(result)
        return
    rows = [
        (difference.aspect, change.name, _brief(change.a), _brief(change.b))
        for difference in result.differences
        for change in difference.changes
    ]
    scores = ("not shown" if score is None else f"{score:.6g}" for score in result.scores)
    show_table(("Differs" if rows else "", "", "A", "B"), [*rows, ("", "score", *scores)])
    say(_READINGS[result.reading], bold=True)


def _brief(value: str | None) -> str:
    return "none" if value is None else value if len(value) <= 40 else value[:19] + "…"


def _exit(findings: Sequence[Finding]) -> None:
    raise typer.Exit(int(any(finding.fails for finding in findings)))
