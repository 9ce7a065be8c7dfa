"""A board's row for an audited submission."""

import math
from collections.abc import Sequence

from audit.findings import CATALOGUE
from audit.report.board import Entry, Flag, page_address
from audit.report.model import Report
from audit.reuse.result import Adjustment
from audit.saturation.items import coverage
from audit.saturation.terms import declared_terms


def plain_entry(report: Report, rank: int | None, score: float | None) -> Entry:
    who, scored = report.submission, report.score
    return Entry(
        name=who.name,
        team=who.team,
        date=report.first_audited or report.created,
        rank=rank,
        score=score,
        terms=declared_terms(who.about),
        coverage=coverage(scored.n, scored.missing) if scored else None,
    )


def audited_entry(entry: Entry, report: Report | None, reports: Sequence[Report]) -> Entry:
    if report is None:
        return entry
    adjustment: Adjustment | None = report.reuse
    # A team's best was chosen from its later looks too, which its own report cannot know of.
    for later in reports:
        best = later.reuse and later.submission.team == entry.team and later.reuse.team_best
        if best and best.candidate == entry.name and same_score(best.reported, entry.score):
            adjustment = best
    flags = {
        finding.code: Flag(code=finding.code, title=finding.title, severity=finding.severity)
        for finding in reversed(report.findings)
        if finding.severity != "info" and finding.waived is None
    }
    current = adjustment and same_score(adjustment.reported, entry.score)
    return entry.model_copy(
        update={
            "adjusted": adjustment.estimate if adjustment and current else None,
            "consultations": adjustment and adjustment.consultations,
            "verdicts": {claim: verdict.status for claim, verdict in report.claims},
            "flags": tuple(sorted(flags.values(), key=lambda flag: flag.severity)),
            "report": page_address(report),
        }
    )


def stale(entry: Entry) -> Entry:
    flag = Flag(code="stale-score", title=CATALOGUE["stale-score"].title, severity="warning")
    return entry.model_copy(update={"flags": (*entry.flags, flag)})


def same_score(a: float | None, b: float | None) -> bool:
    return a is not None and b is not None and math.isclose(a, b, abs_tol=1e-12)
