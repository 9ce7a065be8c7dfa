"""The one number that a report gives to quote, drawn only from what the report itself shows."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files

from audit.claims.wording import figure
from audit.metrics.catalogue import METRICS
from audit.report.caveats import FLATTER_THE_SCORE, OF_THE_CLAIM, as_clauses, caveats
from audit.report.model import Quote, QuoteBasis, Report
from audit.report.scale import count
from audit.score.result import Score
from audit.values import Interval

_WORDING = tomllib.loads(files("audit.report").joinpath("closing.toml").read_text("utf-8"))["quote"]
_FEW_LEAKED = 0.05
_FEWEST_ITEMS = 30
_ALLOWS_FOR = {
    "worst_case": "adaptive-reuse",
    "without_found": "contaminated",
    "without_leak": "split-leakage",
    "regrouped": "split-leakage",
    "score": "split-leakage",
}


def quote(report: Report) -> Quote:
    chosen, score = _least(report), report.score
    if chosen.basis == "adjusted" and any(row.n for row in report.claims.replication.evidence):
        apart = f"{chosen.reason} {_WORDING['beside_new_data']}"
        chosen = chosen.model_copy(update={"reason": apart})
    if chosen.value is None or score is None or (constant := score.constant_score) is None:
        return chosen
    sign = 1 if score.higher_is_better else -1
    worst = min(sign * end for end in chosen.interval or (chosen.value,))
    if worst > sign * constant or METRICS[score.metric].one_sided:
        return chosen
    guessing = _WORDING["guessing"].format(constant=figure(constant))
    return chosen.model_copy(update={"reason": f"{chosen.reason} {guessing}"})


def _least(report: Report) -> Quote:
    """Of the corrections that the findings call for, the one that leaves the least."""
    score, standing = report.score, {one.code for one in report.findings if one.waived is None}
    if score is None:
        return _quote("none", "printed" if report.run and report.run.printed else "unscored")
    if "label-leak" in standing:
        return _quote("none", "leaked")
    if "uses-test-labels" in standing and report.claims.reproduction.status != "supported":
        return _quote("none", "placeholders")
    if "incomplete-run" in standing and score.n < _FEWEST_ITEMS:
        return _quote("none", "too_few", n=score.n)
    corrections = list(_corrections(report, standing))
    if unknown := [one for one in corrections if one.value is None]:
        return unknown[0]
    if not corrections:
        return _uncorrected(report, score)
    sign = 1 if score.higher_is_better else -1
    # Any other correction starts from the score of the folds that leak.
    least = min(corrections, key=lambda one: (one.basis != "regrouped", sign * (one.value or 0)))
    allowed = (*OF_THE_CLAIM, _ALLOWS_FOR.get(least.basis))
    if corrections[1:] or any(one.code not in allowed for one in caveats(report)):
        return least.model_copy(update={"reason": f"{least.reason} {_WORDING['not_combined']}"})
    return least


def _uncorrected(report: Report, score: Score) -> Quote:
    limited, rerun = "score.interval" in report.withheld, report.run and report.run.rerun
    why = "rerun" if rerun else "rescored"
    if limited:
        why = "ladder" if report.benchmark.feedback == "ladder" else "withheld"
    against = [one for one in caveats(report) if one.code not in OF_THE_CLAIM]
    waived = [one for one in report.findings if one.waived is not None]
    waived = [one for one in waived if one.code in FLATTER_THE_SCORE]
    mismatch = report.claims.reproduction.status == "not_supported"
    end = "." if limited else _WORDING["not_claimed" if mismatch else "uncorrected"]
    if against or waived:
        end = _WORDING["caveat" if against else "waived"].format(as_clauses(against or waived))
    return Quote(
        basis="score", value=score.value, interval=score.interval, reason=_WORDING[why] + end
    )


def _corrections(report: Report, standing: set[str]) -> Iterator[Quote]:
    reuse, scan, leakage = report.reuse, report.contamination, report.leakage
    chosen = reuse and reuse.applicable
    if reuse and reuse.adaptivity and reuse.adaptivity.status == "adaptive":
        bound = reuse.worst_case_bound
        yield _quote("none", "steered") if bound is None else _quote("worst_case", "bound", bound)
    elif reuse and chosen and chosen.estimate is not None and chosen.is_adjusted:
        yield _quote(
            "adjusted",
            "leader" if chosen is reuse.board_top else "selected",
            chosen.estimate,
            looks=chosen.consultations,
            own=reuse.consultations,
            reported=figure(chosen.reported or 0),
        )
    if "contaminated" in standing and scan and scan.effect:
        rest = scan.effect.without_found
        why = "found_or_unchecked" if scan.unchecked else "found"
        yield _quote("without_found", why, rest.value, rest.interval, n=scan.effect.found.n)
    elif "contaminated" in standing and "score.interval" not in report.withheld:
        yield _quote("none", "by_task" if report.tasks else "contaminated")
    elif "model-saw-items" in standing:
        yield _quote("none", "memorised")
    leaks = [one for one in report.findings if one.code == "split-leakage" and one.waived is None]
    if leaks and (again := report.regrouped):
        why, score = "regrouped_leaks" if again.leaked_rows else "regrouped", again.score
        yield _quote("regrouped", why, score.value, score.interval, n=again.leaked_rows)
    elif leaks and report.tasks and "score-falls-on-new-subjects" in standing:
        yield _quote("none", "regrouped_task")
    elif leakage and leakage.leaked_rows and any(one.severity != "info" for one in leaks):
        if clean := leakage.images and leakage.images.without_leaked:
            yield _quote("without_leak", "leak", clean.value, clean.interval, n=leakage.leaked_rows)
        elif (worth := leakage.worth) and worth.method == "rows":
            yield _quote("without_leak", "leak", worth.without_leak, n=worth.n_with)
        elif report.score and leakage.leaked_rows <= _FEW_LEAKED * leakage.test_rows:
            whole = report.score
            yield _quote("score", "few_leaked", whole.value, whole.interval, n=leakage.leaked_rows)
        elif "score.interval" not in report.withheld:
            yield _quote("none", "overlap")


def _quote(
    basis: QuoteBasis,
    why: str,
    value: float | None = None,
    interval: Interval | None = None,
    n: int = 0,
    **facts: object,
) -> Quote:
    reason = _WORDING[why].format(n=n, items=count(n, "test item"), **facts)
    return Quote(basis=basis, value=value, interval=interval, reason=reason)
