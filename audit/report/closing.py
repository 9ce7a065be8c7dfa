"""A report's conclusions, drawn only from what the report itself shows."""

import tomllib
from importlib.resources import files
from typing import Literal

from audit.claims.wording import figure
from audit.report.caveats import standing
from audit.report.model import Closing, Report
from audit.report.quote import quote
from audit.report.summary import beyond_the_test_set, on_the_score
from audit.reuse.advice import history

_WORDING = tomllib.loads(files("audit.report").joinpath("closing.toml").read_text("utf-8"))
_SPOILS_THE_TEST_SET = {
    "label-leak": "overlap",
    "contaminated": "overlap",
    "model-saw-items": "overlap",
    "split-leakage": "resplit",
    "adaptive-reuse": "fresh",
}

Improvement = Literal["none", "computational", "predictive", "operational", "clinical"]


def concluded(report: Report) -> Report:
    improvement, why = _improvement(report)
    chosen, reuse = quote(report), report.reuse
    if reuse and reuse.advice:
        # Its own advice knows of no other check, and could name another number.
        said = (
            "No figure is safe to quote."
            if chosen.value is None
            else f"Quote {figure(chosen.value)}."
        )
        reuse = reuse.model_copy(update={"advice": f"{history(reuse)} {said} {chosen.reason}"})
    closing = Closing(
        summary=f"{on_the_score(report)} {beyond_the_test_set(report)}".strip(),
        quote=chosen,
        informed=_informed(report),
        next_study=_next_study(report),
        improvement=improvement,
        improvement_reason=why,
    )
    return report.model_copy(update={"closing": closing, "reuse": reuse})


def _say(part: str, key: str, **facts: object) -> str:
    return str(_WORDING[part][key]).format(**facts)


def _informed(report: Report) -> str:
    reuse = report.reuse
    if reuse is None:
        run = report.run
        printed = run and (run.labels == "given" if report.tasks else run.printed)
        return _say("informed", "printed" if printed else "unscored")
    looks, everyone = reuse.consultations, reuse.board_consultations or 0
    if reuse.adaptivity and reuse.adaptivity.status == "adaptive":
        past = "adaptive"
    elif looks > 1:
        past = "several"
    else:
        past = "undeclared" if reuse.declared is None else "first"
    sentences = [_say("informed", past, looks=looks)]
    if everyone > looks:
        sentences.append(_say("informed", "board", looks=everyone))
    if report.benchmark.visibility == "public":
        sentences.append(_say("informed", "public"))
    if report.plan and not report.plan.after_look:
        sentences.append(_say("informed", "plan"))
    return " ".join(sentences)


def _spoilers(report: Report) -> list[str]:
    """What each finding that undermines the test set calls for."""
    codes = (finding.code for finding in standing(report.findings))
    return [_SPOILS_THE_TEST_SET[code] for code in codes if code in _SPOILS_THE_TEST_SET]


def _next_study(report: Report) -> str:
    """The lowest rung that does not yet hold."""
    claims = report.claims
    if claims.reproduction.status == "not_supported":
        return _say("next_study", "mend")
    spoilers = _spoilers(report)
    if report.regrouped and not report.regrouped.leaked_rows:
        spoilers = [call for call in spoilers if call != "resplit"]  # This audit has done that.
    if spoilers:
        return _say("next_study", spoilers[0])
    if report.run and report.run.printed:
        return _say("next_study", "score")
    if not (report.run and report.run.rerun):
        return _say("next_study", "rerun")
    for verdict, missing in (
        (claims.replication, "replicate"),
        (claims.generalization, "generalize"),
    ):
        if verdict.status == "withheld":
            return _say("next_study", "unknown")
        if verdict.status == "supported":
            continue
        measured = [
            row for row in verdict.evidence if row.origin == "measured" and not row.synthetic
        ]
        if failed := [row.name for row in measured if row.status == "not_supported"]:
            return _say("next_study", "explain", name=", ".join(failed))
        sizes = [
            (test.items_needed, row.name)
            for row in measured
            for test in row.tests
            if test.decides and test.items_needed
        ]
        if sizes:
            return _say("next_study", "enlarge", items=min(sizes)[0], name=min(sizes)[1])
        if unsettled := [row.name for row in measured if row.status == "inconclusive"]:
            return _say("next_study", "unsettled", name=unsettled[0])
        return _say("next_study", missing)
    if any(study.effect and study.effect.causal for study in report.field):
        return _say("next_study", "repeat")
    live = any(study.stage != "retrospective" for study in report.field)
    return _say("next_study", "comparative" if live else "silent")


def _improvement(report: Report) -> tuple[Improvement, str]:
    benefits = {study.effect.benefit for study in report.field if study.effect}
    for level in ("clinical", "operational"):
        if level in benefits:
            return level, _say("improvement", level)

    claims = report.claims
    if claims.reproduction.status == "withheld":
        return "none", _say("improvement", "withheld")
    beats = report.submission.claim.beats
    for row in (*claims.replication.evidence, *claims.generalization.evidence):
        if beats and row.status == "supported":
            return "predictive", _say("improvement", "predictive", baseline=beats, name=row.name)

    reproduced = claims.reproduction.status == "supported"
    comparisons = report.score.comparisons if report.score else ()
    beaten = ", ".join(rival.baseline for rival in comparisons if rival.outcome == "better")
    if not beaten:
        why = {"supported": "no_comparison", "not_supported": "none"}
        return "none", _say("improvement", why.get(claims.reproduction.status, "unconfirmed"))
    if _spoilers(report):
        return "none", _say("improvement", "compromised", baseline=beaten)
    if not reproduced:
        return "none", _say("improvement", "unverified", baseline=beaten)
    return "computational", _say("improvement", "computational", baseline=beaten)
