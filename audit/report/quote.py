"""The one number that a report gives to quote, drawn only from what the report itself shows."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files

from audit.claims.wording import figure
from audit.report.model import Quote, QuoteBasis, Report
from audit.values import Interval

_WORDING = tomllib.loads(files("audit.report").joinpath("closing.toml").read_text("utf-8"))["quote"]
_FEW_LEAKED = 0.05


def quote(report: Report) -> Quote:
    """Of the corrections that the findings call for, the one that leaves the least."""
    standing, score = standing_codes(report), report.score
    if score is None:
        return _quote("none", "printed" if report.run and report.run.printed else "unscored")
    if "label-leak" in standing:
        return _quote("none", "leaked")
    corrections = list(_corrections(report, standing))
    if unknown := [one for one in corrections if one.value is None]:
        return unknown[0]
    if not corrections:
        limited = "score.interval" in report.withheld
        why = "withheld" if limited else "rerun" if report.run and report.run.rerun else "rescored"
        why = "ladder" if limited and report.benchmark.feedback == "ladder" else why
        return _quote("score", why, score.value, score.interval)
    sign = 1 if score.higher_is_better else -1
    # Any other correction starts from the score of the folds that leak.
    least = min(corrections, key=lambda one: (one.basis != "regrouped", sign * (one.value or 0)))
    if corrections[1:]:
        return least.model_copy(update={"reason": f"{least.reason} {_WORDING['not_combined']}"})
    return least


def standing_codes(report: Report) -> set[str]:
    """Those of the findings that the maintainer has not waived."""
    return {finding.code for finding in report.findings if finding.waived is None}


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
        yield _quote(
            "regrouped", why, score.value, score.interval, on=again.on, n=again.leaked_rows
        )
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
    **facts: object,
) -> Quote:
    return Quote(basis=basis, value=value, interval=interval, reason=_WORDING[why].format(**facts))
