"""Holds a log to its own headline, its metric's range, its benchmark's size and its prompts."""

import re

from audit.cells import listed
from audit.claims.wording import figure, places_apart
from audit.findings import Notes
from audit.logs.few_shot import shown_as_examples
from audit.logs.log import EvalLog, same_figure

_A_SHARE = re.compile(r"(?<![a-z])(acc|accuracy|exact_match|frac|pass(@|_at_)\d+)(?![a-z])")
"""The names of metrics that run from 0 to 1."""


def check_log(log: EvalLog, notes: Notes, *, scored: bool = True) -> None:
    """`scored` is false where the log was read for its items alone."""
    if scored:
        check_headline(log, notes)
        _check_range(log, notes)
    check_extent(log, notes)
    if shown := shown_as_examples(log.items):
        seen = f"{len(shown):,} of {len(log.items):,} test items appear as examples in the prompts"
        notes.flag("few-shot-leak", f"{log.name}: {seen}.", detail=f"Items: {listed(shown)}.")


def check_extent(log: EvalLog, notes: Notes) -> None:
    if log.size and len(log.items) < log.size:
        share = f"{len(log.items):,} of the benchmark's {log.size:,} items"
        notes.flag("incomplete-run", f"{log.name}: the log holds {share}.")
    elif log.cut_short:
        notes.flag("incomplete-run", f"{log.name}: {log.cut_short}.")


def check_headline(log: EvalLog, notes: Notes) -> None:
    lost, detail = _without_result(log)
    if log.headline is not None and not same_figure(log.headline, log.value):
        meaning = f" ({log.aggregation})" if log.aggregation else ""
        places = places_apart(log.headline, log.value)
        stated, given = figure(log.headline, places), figure(log.value, places)
        seen = f"the log reports {stated}{meaning}, and its items give {given}."
        notes.flag("log-mismatch", f"{log.name}: {seen} {lost}".strip(), detail=detail)
    elif lost and not log.cut_short:
        notes.flag("missing-predictions", f"{log.name}: {lost}", detail=detail)
    if log.lacks:
        reason = "Without the run's totals, its headline and the benchmark's size are unknown."
        notes.skip("score.headline", reason, f"Put {log.lacks} beside the log.")


def check_rescored_epochs(log: EvalLog, notes: Notes) -> None:
    """For answers that are scored afresh, where each epoch is a run of its own."""
    if log.reducer:
        notes.flag(
            "log-mismatch",
            f"{log.name}: the log reduces each item's epochs by {log.reducer}. Here every epoch's "
            "answers are scored, and the score is their mean.",
        )


def note_unmatched(items: int, notes: Notes) -> None:
    if items > 0:
        notes.flag("unknown-ids", f"{items:,} items in the log match none of the benchmark's.")


def _without_result(log: EvalLog) -> tuple[str, str | None]:
    """A sentence on what has no result, and the items that it concerns."""
    epochs = [(item.id, epoch.score) for item in log.items for epoch in item.epochs]
    lost = [key for key, score in epochs if score is None]
    unscored = [item.id for item in log.items if item.score is None]
    counts = [f"{len(unscored):,} of its {len(log.items):,} items"] * bool(unscored)
    if set(lost).difference(unscored):
        counts.append(f"{len(lost):,} of its {len(epochs):,} samples, over all epochs,")
    if not counts:
        return "", None
    detail = f"Without a result: {listed(list(dict.fromkeys(unscored + lost)))}."
    return f"{' and '.join(counts)} have no result and count as failures.", detail


def _check_range(log: EvalLog, notes: Notes) -> None:
    if not _A_SHARE.search(log.metric_name):
        return
    # A mean can hide an epoch's score. Other reducers may well turn ratings into passes.
    outside = {
        item.id: score
        for item in log.items
        for score in (item.score, *(epoch.score for epoch in item.epochs if not log.reducer))
        if score is not None and not -1e-6 <= score <= 1 + 1e-6
    }
    if outside:
        notes.flag(
            "score-out-of-range",
            f"{log.name}: {log.metric_name} runs from 0 to 1, and {len(outside):,} of "
            f"{len(log.items):,} items have a score outside that, such as "
            f"{max(outside.values(), key=abs):g}.",
            detail=f"Items: {listed(list(outside))}.",
        )
