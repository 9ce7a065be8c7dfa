"""Judges the three claims of an audit."""

import math
from collections.abc import Collection, Sequence
from statistics import fmean

from audit.claims.claimed import Claimed
from audit.claims.offered import (
    Declared,
    Further,
    Reimplemented,
    further_evidence,
    offered_evidence,
)
from audit.claims.printed import judge_printed
from audit.claims.reproduction import Attempt, judge_log_rerun, judge_reproduction
from audit.claims.result import Claims, Stated, Verdict
from audit.claims.summary import judge_claims
from audit.claims.tested import Tested
from audit.claims.wording import reason
from audit.findings import Checked, Finding, Notes
from audit.metrics.catalogue import METRICS
from audit.statistics.intervals import Z, estimate
from audit.values import Interval

_ROUNDING = 1e-12


def default_margin(metric: str) -> float | None:
    """No default suits a metric in the data's own units."""
    return 0.05 if METRICS[metric].bounded else None


def refused() -> Checked[Claims]:
    verdict = Verdict(status="not_assessed", reason=reason("refused"))
    return Checked(Claims(reproduction=verdict, replication=verdict, generalization=verdict))


def assess_claims(
    tested: Tested,
    further: Sequence[Further],
    offers: Sequence[Declared | Reimplemented],
    findings: Sequence[Finding],
    waived: Collection[str],
) -> Checked[Claims]:
    """`findings` are those of the run and of every check."""
    notes, codes = Notes(), {finding.code for finding in findings}
    _check_claim(tested, notes)
    if tested.record.printed and (tested.stated.beats or tested.stated.at_least is not None):
        why = "`beats` and `at_least` are tested on an answer for each item, and there are none."
        notes.skip("claims.finding", why, "Give `writes` in place of `prints`.")
    evidence = [
        *further_evidence(tested, further, notes, leaked="label-leak" in codes.difference(waived)),
        *(offered_evidence(tested, offer) for offer in offers),
    ]
    partial_log = tested.from_log and "incomplete-run" in codes
    claims = judge_claims(_reproduction(tested, notes, partial_log=partial_log), evidence)
    for kind, supply in (
        ("replication", "newly collected data on the same question"),
        ("generalization", "data from another setting"),
    ):
        if (verdict := getattr(claims, kind)).status == "not_assessed":
            answers = "" if tested.record.rerun else ", with predictions for it"
            advice = f"In `benchmarks.yaml`, add {supply} under the key `further`{answers}."
            advice = "Give predictions for it." if verdict.evidence else advice
            if tested.record.printed:
                advice = f"Give `writes` in place of `prints`. {advice}"
            notes.skip(f"claims.{kind}", verdict.reason, advice)
    return notes.checked(claims)


def _check_claim(tested: Tested, notes: Notes) -> None:
    """No verdict tests the finding on the test set, so a false one could pass unremarked."""
    sides = tested.runs, tested.scored(tested.test, tested.comparator)
    (own, theirs), claim = (estimate(runs).value if runs else None for runs in sides), tested.stated
    if own is None:
        return
    note_unmet(claim, own, theirs, METRICS[tested.rule.metric].higher_is_better, notes)


def note_unmet(
    claim: Stated, own: float, theirs: float | None, higher_is_better: bool, notes: Notes
) -> None:
    """`theirs` is the score of the model that it claims to beat."""
    sign = 1 if higher_is_better else -1
    if claim.at_least is not None and sign * (own - claim.at_least) < -_ROUNDING:
        notes.flag("claim-unmet", reason("unmet_at_least", score=own, line=claim.at_least))
    if theirs is not None and sign * (own - theirs) <= _ROUNDING:
        seen = reason("unmet_beats", score=own, theirs=theirs, comparator=claim.beats)
        notes.flag("claim-unmet", seen)


def _reproduction(tested: Tested, notes: Notes, *, partial_log: bool) -> Verdict:
    record, scores = tested.record, tuple(run.value for run in tested.runs)
    if record.log_rerun and record.log_rerun.status != "not_assessed":
        return judge_log_rerun(record.log_rerun)
    if record.failure and not record.rerun:
        return Verdict(status="not_assessed", reason=reason("unreadable"))
    rescored = fmean(scores) if scores and not record.rerun else None
    if scores and tested.submitted:
        rescored = fmean(run.value for run in tested.test.score(tested.rule, tested.submitted))
    attempt = Attempt(
        claimed=_claimed(tested),
        rerun=scores if record.rerun else (),
        rescored=rescored,
        trains=tested.trains,
        failure=record.failure.code if record.failure else None,
        changed_on_repeat=record.repeat_differences,
        changed_from_authors=record.differences_from_submitted,
        uses_labels=bool(record.placeholders_matter),
        partial_log=partial_log,
        aggregation=tested.aggregation,
        sealed_error=_sealed_error(tested, notes),
    )
    if record.printed:
        verdict = judge_printed(record.printed, attempt.claimed, tested.standard)
    else:
        verdict = judge_reproduction(attempt, tested.standard)
    if record.log_rerun:
        verdict = verdict.model_copy(
            update={"reason": f"{verdict.reason} {record.log_rerun.reason}"}
        )
    # A log's headline is its tool's figure, not a person's claim, and has a finding of its own.
    if verdict.status == "not_supported" and not record.failure and not tested.from_log:
        notes.flag("score-mismatch", verdict.reason)
    if verdict.status == "not_assessed":
        notes.skip("claims.reproduction", "No score was claimed.", "Add `claim.score`.")
    return verdict


def _sealed_error(tested: Tested, notes: Notes) -> float:
    """How far the score on the whole test set may lie from this one, without a look at it."""
    if not ((sealed := tested.sealed) and tested.runs):
        return 0
    notes.skip(
        "score.reserve",
        f"{sealed:,} more test items are sealed in a reserve, and were not scored.",
        "The maintainer opens it once, with `benchvet unseal`.",
    )
    return sealed_error(estimate(tested.runs).interval, len(tested.test), sealed)


def sealed_error(interval: Interval | None, scored: int, sealed: int) -> float:
    low, high = interval or (0, 0)
    return (high - low) / (2 * Z) * math.sqrt(sealed / (sealed + scored))


def _claimed(tested: Tested) -> Claimed | None:
    if tested.stated.score_text is None:
        return None
    claimed, metric = Claimed.parse(tested.stated.score_text), METRICS[tested.rule.metric]
    unit_range = bool(tested.runs) and all(run.unit_range for run in tested.runs)
    return claimed.as_share() if metric.bounded or unit_range else claimed
