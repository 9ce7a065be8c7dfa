"""Gathers an audit's evidence and has the three claims judged."""

from collections.abc import Mapping
from dataclasses import replace

from audit.claims.claimed import Claimed
from audit.claims.reproduction import Attempt, Standard, judge_reproduction
from audit.claims.result import Claims, Stated, Verdict
from audit.claims.summary import judge_claims, unjudged
from audit.claims.wording import reason
from audit.scoring.metrics import METRICS
from harness.case import Case, Entrant
from harness.config.fields import suggestion
from harness.config.submission import FILE_NAME
from harness.errors import InputError
from harness.stages.consultation import Receipt
from harness.stages.evidence import further_evidence, offered_evidence
from harness.stages.rerun import Obtained
from harness.stages.scoring import score_runs

DEFAULT_MARGIN = 0.05


def check_claim(case: Case) -> None:
    """Refuse a claim that cannot be judged, before any look is spent."""
    claim, path = stated(case), case.folder / FILE_NAME
    known = list(case.benchmark.baselines)
    if claim.beats is not None and claim.beats not in known:
        problem = f"the benchmark has no baseline named {claim.beats!r}."
        raise InputError(path, f"claim.beats: {problem} {suggestion(claim.beats, known)}")
    metric = case.benchmark.metric
    for key, value in (("score", claim.score), ("at_least", claim.at_least)):
        if value is not None and METRICS[metric].unit_range and not 0 <= value <= 1:
            raise InputError(
                path,
                f"claim.{key}: {metric} runs from 0 to 1, so it cannot be {value:g}. "
                f"If that is a percentage, write {value:g}%.",
            )


def stated(case: Case) -> Stated:
    claim = case.submission.claim
    return Stated(
        score=Claimed.parse(claim.score).value if claim.score else None,
        score_text=claim.score,
        beats=claim.beats,
        at_least=claim.at_least,
    )


def margin(case: Case) -> float | None:
    """No default suits a metric in the data's own units."""
    if case.benchmark.margin is None and METRICS[case.benchmark.metric].unit_range:
        return DEFAULT_MARGIN
    return case.benchmark.margin


def judge(
    case: Case,
    run: Obtained | None,
    receipt: Receipt | None,
    rivals: Mapping[str, Entrant],
    reimplementations: Mapping[str, Entrant],
) -> Claims:
    if run is None or not (receipt or run.record.failure):
        return unjudged("not_assessed", reason("refused"))
    answers, looks = (receipt.answers, receipt.consultations) if receipt else ({}, {})
    claim = stated(case)
    evidence = [
        *further_evidence(case, claim, margin(case), answers, rivals, looks),
        *offered_evidence(case, claim, margin(case), answers, reimplementations),
    ]
    claims = judge_claims(_reproduction(case, replace(run, answers=answers)), evidence)
    for kind, supply in (
        ("replication", "newly collected data on the same question"),
        ("generalization", "data from another setting"),
    ):
        verdict = getattr(claims, kind)
        if verdict.status == "not_assessed":
            advice = f"Add {supply} under the benchmark's `further`, with predictions for it."
            case.notes.skip(f"claims.{kind}", verdict.reason, advice)
    return claims


def _reproduction(case: Case, obtained: Obtained) -> Verdict:
    benchmark, record, test = case.benchmark, obtained.record, case.data.test
    runs = score_runs(case, test, obtained.answers.get("test", ()))
    scores = tuple(run.value for run in runs)
    if not record.rerun:
        rescored = scores[0] if scores else None
    elif scores and (own := obtained.submitted.get("test")) and not benchmark.scorer:
        rescored = score_runs(case, test, [own])[0].value
    else:
        rescored = None
    if record.failure and not record.rerun:
        return Verdict(status="not_assessed", reason=reason("unreadable"))
    codes = {finding.code for finding in case.notes.findings}
    attempt = Attempt(
        claimed=_claimed(case, unit_range=all(run.unit_range for run in runs)),
        rerun=scores if record.rerun else (),
        rescored=rescored,
        trains=case.submission.trains,
        failure=record.failure.code if record.failure else None,
        changed_on_repeat=record.repeat_differences,
        changed_from_authors=record.differences_from_submitted,
        partial_log=case.from_log and "incomplete-run" in codes,
    )
    standard = Standard(margin(case), benchmark.tolerance, benchmark.reproduce == "predictions")
    verdict = judge_reproduction(attempt, standard)
    # A log's headline is its tool's figure, not a person's claim, and has a finding of its own.
    if verdict.status == "not_supported" and not record.failure and not case.from_log:
        case.notes.flag("score-mismatch", verdict.reason)
    if verdict.status == "not_assessed":
        case.notes.skip("claims.reproduction", "No score was claimed.", "Add `claim.score`.")
    return verdict


def _claimed(case: Case, *, unit_range: bool) -> Claimed | None:
    if case.submission.claim.score is None:
        return None
    claimed = Claimed.parse(case.submission.claim.score)
    # Read to no decimals, a claimed 1 would be matched by any score over a half.
    return replace(claimed, decimals=2) if unit_range and claimed.decimals < 1 else claimed
