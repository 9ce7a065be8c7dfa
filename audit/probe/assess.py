"""From a model's replies to one verdict."""

from collections.abc import Sequence
from statistics import fmean

from audit.findings import Checked, Notes
from audit.probe.design import Plan
from audit.probe.exact import against_chance, against_control
from audit.probe.outcomes import Sides, outcomes
from audit.probe.reach import passes_detected
from audit.probe.result import Probe, ProbeTest, TestName
from audit.probe.scores import TwinScores, twin_score
from audit.probe.trials import Replies
from audit.probe.wording import WORDS, summary

ALPHA = 0.01


def assess_probe(
    plan: Plan,
    replies: Replies,
    references: Sequence[Replies] = (),
    *,
    control: str | None = None,
    scores: TwinScores | None = None,
    tasks: int = 1,
) -> Checked[Probe]:
    """`tasks` is the number of benchmarks on which this model is probed at once."""
    notes = Notes()
    tests = [
        counted(one.name, outcomes(one, replies, references), one.odds_allowed)
        for one in plan.designs
    ]
    admitted = scores and plan.admits_twin_score()
    notes.take(plan.notes.checked(None))
    if scores and admitted and (by_score := twin_score(scores, notes)):
        tests.append(by_score)
    # The table of sizes is for likelihoods, an unseen control, and one task's level.
    if tasks == 1 and plan.terms.likelihoods and control != "train":
        reaches = (passes_detected(one, with_reference=bool(references)) for one in tests)
        tests = [
            one.model_copy(update={"detects_passes": passes})
            for one, passes in zip(tests, reaches, strict=True)
        ]
    result = combined(tests, ALPHA / tasks)
    if result.verdict == "evidence":
        notes.flag("model-saw-items", result.summary)
    elif result.verdict == "not_assessed":
        notes.skip("probe", result.summary, "The reason for each test is given with it.")
    return notes.checked(result.model_copy(update={"items": len(plan.items), "control": control}))


def unprobed(key: str, cause: str = "") -> Checked[Probe]:
    """`key` names a refusal in `wording.toml`."""
    notes, words = Notes(), WORDS["refusals"][key]
    reason = words["reason"].format(cause)
    notes.skip("probe", reason, words["supply"])
    return notes.checked(Probe(verdict="not_assessed", alpha=ALPHA, summary=reason))


def counted(name: TestName, sides: Sides, odds: float) -> ProbeTest:
    items, control = sides
    return ProbeTest(
        name=name,
        p_value=against_control(items, control, odds) if control else against_chance(items, odds),
        trials=len(items),
        observed=fmean(one.hit for one in items),
        expected=fmean([one.hit for one in control] or [one.chance for one in items]),
        control_trials=len(control) or None,
        odds_allowed=odds,
    )


def combined(tests: Sequence[ProbeTest], alpha: float = ALPHA) -> Probe:
    """Bonferroni's correction, which holds however the tests depend on each other."""
    if not tests:
        return Probe(verdict="not_assessed", alpha=alpha, summary=WORDS["summary"]["none"])
    adjusted = [min(1, len(tests) * (1 if one.p_value is None else one.p_value)) for one in tests]
    judged = tuple(
        one.model_copy(update={"evidence": p <= alpha})
        for one, p in zip(tests, adjusted, strict=True)
    )
    passes = min(filter(None, (one.detects_passes for one in judged)), default=None)
    return Probe(
        verdict="evidence" if min(adjusted) <= alpha else "no_evidence",
        p_value=min(adjusted),
        alpha=alpha,
        summary=summary(judged, passes),
        detects_passes=passes,
        tests=judged,
    )
