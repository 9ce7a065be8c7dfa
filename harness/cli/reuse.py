"""`benchvet reuse`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.results import Reading, reads_results
from harness.cli.terminal import AsJson, say, show_json, show_notes, show_table
from harness.errors import InputError

if TYPE_CHECKING:
    from audit.reuse.bounds import Measurement
    from audit.reuse.standalone import ReuseAnswer

commands = typer.Typer()


@commands.command()
@reads_results
def reuse(
    reading: Reading,
    results: Annotated[
        Path | None,
        typer.Argument(metavar="[RESULTS]", help="Every candidate's results, as a table or logs."),
    ] = None,
    score: Annotated[
        str | None, typer.Option(metavar="S", help="The best score, as 0.85 or 85%. Needs --n.")
    ] = None,
    consultations: Annotated[
        int | None,
        typer.Option(
            metavar="M",
            min=1,
            max=10**9,
            help="Every evaluation on the test set, the best one included.",
        ),
    ] = None,
    standard_error: Annotated[
        float | None,
        typer.Option(metavar="E", help="For a --score that is not a share of independent items."),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="The labels or per-item errors were open to view.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Adjust the best of many scores for the luck of picking it."""
    from audit.findings import Notes
    from audit.reuse.standalone import from_count, from_results

    if results is None and score is not None:
        if consultations is None:
            raise InputError(
                "--consultations", "is needed with --score. Count every evaluation on the test set."
            )
        chosen = _measured(score, standard_error, reading)
        answer = from_count(chosen, reading.n, consultations, public=public)
    elif results is not None and score is None:
        notes = Notes()
        board = reading.read(results, notes)
        if not board.per_item and not (board.n_items and board.unit_range):
            raise InputError(
                results,
                "has one score a submission, so their precision is unknown. For shares of items "
                "give --n. For another metric give --score and --standard-error.",
            )
        if consultations is not None and consultations < len(board.entries):
            raise InputError(
                "--consultations", f"is fewer than the {len(board.entries):,} submissions given."
            )
        answer = from_results(board, consultations, notes, public=public)
    else:
        raise InputError("reuse", "give either RESULTS, or --score S --n N --consultations M.")
    (show_json if as_json else _show)(answer)
    raise typer.Exit(any(finding.fails for finding in answer.findings))


def _measured(text: str, error: float | None, reading: Reading) -> Measurement:
    from audit.claims.claimed import Claimed
    from audit.metrics.definition import ANY, UNIT
    from audit.reuse.bounds import Measurement

    try:
        value = Claimed.parse(f"{text.rstrip('%')}%" if reading.scale == "percent" else text).value
    except ValueError as problem:
        raise InputError("--score", str(problem)) from None
    if error is not None:
        if not 1e-100 < error < 1e100:
            raise InputError("--standard-error", "should be a number above 0 and below 1e100.")
        if abs(value) >= 1e100:
            raise InputError("--score", "should be a number between -1e100 and 1e100.")
        share = 0 <= value <= 1 and (reading.scale in ("fraction", "percent") or "%" in text)
        if share and error > 0.5:
            raise InputError(
                "--standard-error",
                f"{error:g} is too large for a score from 0 to 1. Write 2 points as 0.02.",
            )
        limits = UNIT if share else ANY
        return Measurement(
            value, error, higher_is_better=not reading.lower_is_better, limits=limits
        )
    if not 0 <= value <= 1:
        raise InputError(
            "--score",
            f"{text} is not from 0 to 1. Write 0.85 or 85%, or for another metric add "
            "--standard-error.",
        )
    if reading.n is None:
        raise InputError("--n", "is needed with --score. Give the number of test items.")
    return Measurement.proportion(value, reading.n, not reading.lower_is_better)


def _show(answer: ReuseAnswer) -> None:
    from audit.claims.wording import figure

    def span(ends: tuple[float, float] | None) -> str:
        return " to ".join(map(figure, ends)) if ends else ""

    side = "at least" if answer.higher_is_better else "at most"
    best = f": {answer.candidate}" if answer.candidate else ""
    say(f"The best of {answer.consultations:,}{best}", bold=True)
    rows = [
        [
            "Reported",
            figure(answer.reported or 0),
            f"unadjusted 95% interval {span(answer.interval)}",
        ],
        ["Adjusted", figure(answer.estimate or 0), "to expect on new items from the same source"],
        [
            "Selection bound",
            f"{side} {figure(answer.selection_bound or 0)}",
            "with 95% confidence, if no candidate was tuned on earlier scores",
        ],
    ]
    if answer.estimate_range and answer.consultations > 1:
        ends = "low if the candidates were equally good, high if one led clearly"
        rows.insert(2, ["Its range", span(answer.estimate_range), ends])
    if answer.worst_case_bound is not None:
        worst = f"{side} {figure(answer.worst_case_bound)}"
        tuned = "with 95% confidence, even if all were, provided that nobody saw the labels"
        rows.append(["Worst case", worst, tuned])
    show_table(None, rows)
    say(f"Adjusted from {answer.evidence}.")
    say(answer.advice or "")
    show_notes(answer.findings, answer.not_checked)
