"""Answers that the metric cannot use."""

from audit.cells import extract
from audit.data import Runs, Split
from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule

EXPECTED = {
    "class": "one of the benchmark's classes",
    "probability": "a probability",
    "quantity": "a finite number",
    "text": "an answer of the kind that the metric compares",
    "score": "a finite score",
}


def note_missing(rule: Rule, data: Split, runs: Runs, notes: Notes) -> None:
    worst = max(data.score(rule, runs), key=lambda run: run.missing, default=None)
    if worst and worst.missing:
        metric, hint = worst.definition, ""
        if metric.reads == "class" and rule.threshold is None:
            hint = " A probability becomes a class only if the benchmark sets `threshold`."
        notes.flag(
            "missing-predictions",
            f"{worst.missing:,} of {worst.n:,} items in {data.name} have no answer, NaN, or "
            f"something other than {EXPECTED[metric.reads]}. Each {metric.if_missing}.{hint}",
        )


def note_unextracted(rule: Rule, given: Predictions, notes: Notes) -> None:
    """A few such answers are the model's failures. Most of them are a slip in the format."""
    pattern = rule.prediction_pattern
    unmatched = extract(pattern, given.values).count(None) - given.values.count(None)
    if given.item_scores is None and 2 * unmatched > len(given.values):
        notes.flag(
            "missing-predictions",
            f"{unmatched:,} of {len(given.values):,} answers do not match the benchmark's pattern, "
            f"{pattern!r}, and count as wrong.",
        )


def note_unanswered(missing: int, items: int, notes: Notes) -> None:
    if missing:
        notes.flag("missing-predictions", f"{missing:,} of {items:,} items have no usable answer.")
