"""Answers that the metric cannot use."""

from audit.cells import canonical, each_distinct, extract, listed
from audit.data import Runs, Split
from audit.findings import Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.labels import read_labels
from audit.metrics.parts import parted
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import unusable

EXPECTED = {
    "class": "one of the benchmark's classes",
    "probability": "a probability",
    "quantity": "a finite number",
    "text": "an answer of the kind that the metric compares",
    "score": "a finite score",
    "events": "a list of times in seconds within the recording, such as [12.5, 80] or []",
    "risk": "a finite number that is higher for an earlier event",
    "mask": "the path of a mask with the shape and orientation of its image",
}


def note_missing(rule: Rule, data: Split, runs: Runs, notes: Notes) -> None:
    worst = max(data.score(rule, runs), key=lambda run: run.missing, default=None)
    if worst and worst.missing:
        metric, hint = worst.definition, ""
        if metric.reads == "class" and rule.threshold is None:
            hint = " A probability becomes a class only if the benchmark sets `threshold`."
        if short := max(_too_few(rule, run) for run in runs):
            hint = f" {short:,} of them have samples, but fewer than the {rule.k} that `k` needs."
        notes.flag(
            "missing-predictions",
            f"{worst.missing:,} of {worst.n:,} items in {data.name} have no answer, NaN, or "
            f"something other than {EXPECTED[metric.reads]}. Each {metric.if_missing}.{hint}",
        )


def _too_few(rule: Rule, given: Predictions) -> int:
    sampled = rule.samples == "pass_at_k" and given.item_scores is None
    return sum(0 < len(own) < rule.k for own in given.tries) if sampled else 0


def note_unextracted(rule: Rule, given: Predictions, notes: Notes) -> None:
    """A few such answers are the model's failures. Most of them are a slip in the format."""
    pattern = rule.prediction_pattern
    answers = [sample or None for own in given.tries for sample in own or ("",)]
    unmatched = extract(pattern, answers).count(None) - answers.count(None)
    if given.item_scores is None and 2 * unmatched > len(answers):
        notes.flag(
            "missing-predictions",
            f"{unmatched:,} of {len(answers):,} answers do not match the benchmark's pattern, "
            f"{pattern!r}, and count as wrong.",
        )


def note_unanswered(missing: int, items: int, notes: Notes) -> None:
    if missing:
        notes.flag("missing-predictions", f"{missing:,} of {items:,} items have no usable answer.")


def _means_yes_by_one(rule: Rule, data: Split, given: Predictions) -> bool:
    """With `positive: [2, 3]`, a model that answers yes or no would be read as always no."""
    if not isinstance(rule.positive, tuple) or rule.labels or any(given.probabilities or ()):
        return False
    if rule.threshold is not None or METRICS[rule.metric].reads not in ("class", "probability"):
        return False
    answers = set(each_distinct(canonical, extract(rule.prediction_pattern, given.values), ""))
    known = read_labels(rule, data.labels)
    negative = "1" in known.classes and not known.are_positive(known.encode(["1"]))[0]
    return negative and answers - {""} == {"0", "1"}


def all_unusable(rule: Rule, data: Split, given: Predictions) -> tuple[str, str] | None:
    """If nothing in the predictions is an answer: what was expected, and what they hold.

    Only the second can quote them. Neither depends on which item has which label.
    """
    if given.item_scores is None and _means_yes_by_one(rule, data, given):
        return (
            f"The predictions for {data.name} are 0 and 1, and the benchmark's `positive` makes 1 "
            "a negative class. Answer with the labels' own classes, or give a `probability`.",
            "The predictions include '0', '1'.",
        )
    if given.item_scores is None and not unusable(rule, data.labels, given).all():
        return None
    if given.item_scores is not None and any(score is not None for score in given.item_scores):
        return None
    if 0 < _too_few(rule, given) == sum(map(bool, given.tries)):
        return (
            f"pass@{rule.k} needs at least {rule.k} samples of an item, and no item of {data.name} "
            "has that many. Give each sample a row of its own, under the item's id.",
            f"The most samples of one item is {max(map(len, given.tries))}.",
        )
    reads = METRICS[rule.metric].reads
    expected = EXPECTED[reads]
    if rule.prediction_pattern is not None and not any(
        extract(rule.prediction_pattern, given.values)
    ):
        expected = f"text that matches {rule.prediction_pattern!r}"
    elif reads == "probability" and rule.per_class:
        expected = (
            "a class, with a column `probability_CLASS` for each. To score one class against the "
            "rest, name it in the benchmark's `positive`"
        )
    elif reads == "class" and rule.threshold is not None:
        expected = EXPECTED["probability"]
    elif reads == "class":
        classes = read_labels(rule, () if rule.labels else data.labels).classes
        expected = "0 or 1" if classes == ("0", "1") else expected
        expected += ". A probability becomes a class only if the benchmark sets `threshold`"
    values = [value for value in given.values if value]
    if rule.labels:
        values = [part for value in values for part in parted(value).values()]
    found = [value[:40] for value in dict.fromkeys(values)]
    held = f"The predictions include {listed(found, 5)}." if found else "Every prediction is empty."
    return (
        f"None of the predictions for {data.name} can be scored by {METRICS[rule.metric].title}. "
        f"Each should be {expected}.",
        "No predicted mask can be used." if found and reads == "mask" else held,
    )
