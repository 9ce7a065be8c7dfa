"""Gathers an audit's evidence and has the three claims judged."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from audit.claims.claimed import Claimed
from audit.claims.reproduction import Attempt, Standard, judge_reproduction
from audit.claims.result import Claims, Stated, Verdict
from audit.claims.summary import judge_claims, unjudged
from audit.claims.wording import reason
from audit.metrics.catalogue import METRICS
from audit.metrics.scored import Scored
from audit.statistics.intervals import Z, estimate
from harness.case import Answers, Case, Entrant
from harness.checks.score import score_runs
from harness.checks.transfers import further_evidence, offered_evidence
from harness.config.fields import suggestion
from harness.config.submission import FILE_NAME
from harness.errors import InputError
from harness.ledger.consultation import Receipt
from harness.sources.code import Obtained

DEFAULT_MARGIN = 0.05
_ROUNDING = 1e-12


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
    _flag_unmet(case, claim, answers, rivals)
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
            if verdict.evidence:
                advice = "Give predictions for it."
            case.notes.skip(f"claims.{kind}", verdict.reason, advice)
    return claims


def _flag_unmet(case: Case, claim: Stated, answers: Answers, rivals: Mapping[str, Entrant]) -> None:
    """No verdict tests the finding on the test set, so a false one could pass unremarked."""

    def value(given: Answers) -> float | None:
        runs = score_runs(case, case.data.test, given.get("test", ()))
        return estimate(runs).value if runs else None

    if (own := value(answers)) is None:
        return
    sign = 1 if METRICS[case.benchmark.metric].higher_is_better else -1
    if claim.at_least is not None and sign * (own - claim.at_least) < -_ROUNDING:
        case.notes.flag("claim-unmet", reason("unmet_at_least", score=own, line=claim.at_least))
    theirs = value(rivals[claim.beats].answers) if claim.beats and claim.beats in rivals else None
    if theirs is not None and sign * (own - theirs) <= _ROUNDING:
        seen = reason("unmet_beats", score=own, theirs=theirs, comparator=claim.beats)
        case.notes.flag("claim-unmet", seen)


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
        sealed_error=_sealed_error(case, runs),
    )
    standard = Standard(margin(case), benchmark.tolerance, benchmark.reproduce == "predictions")
    verdict = judge_reproduction(attempt, standard)
    # A log's headline is its tool's figure, not a person's claim, and has a finding of its own.
    if verdict.status == "not_supported" and not record.failure and not case.from_log:
        case.notes.flag("score-mismatch", verdict.reason)
    if verdict.status == "not_assessed":
        case.notes.skip("claims.reproduction", "No score was claimed.", "Add `claim.score`.")
    return verdict


def _sealed_error(case: Case, runs: Sequence[Scored]) -> float:
    """How far the score on the whole test set may lie from this one, without a look at it."""
    if not (case.data.reserve and runs):
        return 0
    sealed, measured = len(case.data.reserve), estimate(runs)
    case.notes.skip(
        "score.reserve",
        f"{sealed:,} more test items are sealed in a reserve, and were not scored.",
        "The maintainer opens it once, with `benchvet unseal`.",
    )
    low, high = measured.interval or (0, 0)
    return (high - low) / (2 * Z) * math.sqrt(sealed / (sealed + len(case.data.test)))


def _claimed(case: Case, *, unit_range: bool) -> Claimed | None:
    if case.submission.claim.score is None:
        return None
    claimed = Claimed.parse(case.submission.claim.score)
    # Read to no decimals, a claimed 1 would be matched by any score over a half.
    return replace(claimed, decimals=2) if unit_range and claimed.decimals < 1 else claimed
