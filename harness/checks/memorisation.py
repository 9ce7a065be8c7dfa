"""What the items found in a submission's training data did to its score."""

from collections.abc import Sequence

from audit.contamination.effect import Runs, measure_effect
from audit.contamination.result import Effect
from audit.metrics.predictions import Predictions
from harness.case import Answers, Case, Entrant
from harness.checks.score import score_runs
from harness.corpora.audited import Scanned

MOST_CONTROLS = 20


def effect_on_score(
    case: Case, scanned: Scanned, answers: Answers, entrants: Sequence[Entrant]
) -> Effect | None:
    def scored(runs: Sequence[Predictions], rows: Sequence[int]) -> Runs:
        return score_runs(case, case.data.test.take(rows), [run.take(rows) for run in runs])

    found, not_found, own = scanned.found, scanned.not_found, answers.get("test")
    if not found and not not_found:
        reason, supply = "No item is distinct enough to look for.", "Test it on longer items."
    elif not found:
        reason, supply = "No item was found in its training data.", "Nothing is needed."
    elif not own:
        reason, supply = "There are no predictions for the test set.", "Mend the run."
    elif not not_found:
        reason, supply = "Every item that can be decided was found.", "Test it on new items."
    else:
        rest = sorted(set(range(len(case.data.test))) - set(found))
        controls = [
            (scored(runs, found), scored(runs, not_found))
            for runs in _controls(scanned, own, entrants)
        ]
        inside, outside, remaining = (scored(own, rows) for rows in (found, not_found, rest))
        if effect := measure_effect(inside, outside, remaining, controls):
            if not effect.controls:
                case.notes.skip(
                    "contamination.effect.adjusted_gap",
                    "No other submission gauges the items, so the found ones may just be easier.",
                    "Audit a model that was not trained on these corpora, scored item by item.",
                )
            return effect
        reason = "The metric has no value on the found items, or on the others."
        supply = "Add items, so that both sets hold every class."
    case.notes.skip("contamination.effect", reason, supply)
    return None


def _controls(
    scanned: Scanned, own: Sequence[Predictions], entrants: Sequence[Entrant]
) -> list[Sequence[Predictions]]:
    """The latest submissions that name other corpora, or failing those, any that name none.

    One that keeps silent may have seen the items too. That can hide an effect, but not make one.
    """
    declared: dict[str, Sequence[Predictions]] = {}
    silent: dict[str, Sequence[Predictions]] = {}
    own_answers = {run.digest for run in own}
    for entrant in entrants:
        runs = entrant.answers.get("test")
        if not runs or runs[0].digest in own_answers:
            continue
        trained_on = entrant.submission.trained_on if entrant.submission else None
        if trained_on is None:
            silent[runs[0].digest] = runs
        elif not any(corpus.is_among(trained_on) for corpus in scanned.tainted):
            declared[runs[0].digest] = runs
    return list((declared or silent).values())[-MOST_CONTROLS:]
