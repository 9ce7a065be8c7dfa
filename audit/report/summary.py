"""What a report establishes, in two sentences, and the step to take next."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files

from audit.claims.falls import clearly_fell, falls, score_fall, worst
from audit.claims.result import Evidence, Verdict
from audit.claims.wording import figure
from audit.report.caveats import as_clauses, caveats
from audit.report.model import Report

_WORDING = tomllib.loads(files("audit.report").joinpath("closing.toml").read_text("utf-8"))
_SAY = _WORDING["summary"]
_MOST_NAMED = 3


def how_obtained(report: Report) -> str:
    return str(_SAY[_origin(report)])


def on_the_score(report: Report) -> str:
    """How the score was obtained, and the gravest things against it."""
    origin = _origin(report)
    said = "score-mismatch" if origin == "not_supported" else None
    against = [one for one in caveats(report) if one.code != said]
    if report.reuse and report.reuse.consultations > 1:
        against += [one for one in report.findings if one.code == "best-of-many" and not one.waived]
    if not (problems := as_clauses(against)):
        return f"{_SAY[origin]}."
    joined = "but" if origin in ("supported", "measured") else "after"
    sentence = str(_SAY[joined]).format(first=_SAY[origin], problems=problems)
    return sentence[0].upper() + sentence[1:]


def beyond_the_test_set(report: Report, *, figures: bool = True) -> str:
    statuses = {name: _status(verdict) for name, verdict in report.claims if name != "reproduction"}
    if set(statuses.values()) == {"not_assessed"}:
        return str(_SAY["neither"])
    verdicts = {name: getattr(report.claims, name) for name in statuses}
    named = {name: _deciding(verdict) if figures else [] for name, verdict in verdicts.items()}
    said = [
        _SAY[name][status].format(what=_which_claim(report), sets=_scores(named[name]))
        for name, status in statuses.items()
    ]
    # A low bar can be cleared at a site where the score, or another metric, has collapsed.
    row = worst([row for one in verdicts.values() for row in one.evidence if not row.synthetic])
    told = row and clearly_fell(row) and any(row in rows[:_MOST_NAMED] for rows in named.values())
    if figures and row and not told:
        clause = score_fall(row) if clearly_fell(row) else falls(row)[0]
        said.append(_SAY["worst_fall"].format(name=row.name, clause=clause))
    return " ".join(filter(None, said))


def _which_claim(report: Report) -> str:
    """Further data tests these, and not the claimed score that heads the report."""
    claim = report.submission.claim
    parts = [f" to beat {claim.beats}"] if claim.beats else []
    parts += [] if claim.at_least is None else [f" to score {figure(claim.at_least)} or better"]
    return " and".join(parts)


def _deciding(verdict: Verdict) -> list[Evidence]:
    scored = (row for row in verdict.evidence if row.score is not None)
    return [r for r in scored if r.status == verdict.status and r.repeated != "implementation"]


def _scores(rows: Sequence[Evidence]) -> str:
    """A claim can hold as a score falls, so the summary gives the scores."""
    parts = [
        f"on “{row.name}” {score_fall(row)}"
        if clearly_fell(row)
        else f"it scored {figure(row.score or 0)} on “{row.name}”"
        for row in rows[:_MOST_NAMED]
    ]
    parts += [f"and {len(rows) - _MOST_NAMED} more"] * (len(rows) > _MOST_NAMED)
    return f" ({'; '.join(parts)})" if parts else ""


def _status(verdict: Verdict) -> str:
    """A site that lacks a class gives no verdict, but its other figures show that it was tried."""
    tried = any((row.also or row.per_label) and not row.synthetic for row in verdict.evidence)
    return "no_value" if verdict.status == "not_assessed" and tried else verdict.status


def next_step(report: Report) -> str | None:
    """What mends the gravest finding against the score, or else the most useful study."""
    if against := caveats(report):
        return against[0].action
    if report.closing is None:
        return None
    study = report.closing.next_study
    rerun = [gap.supply for gap in report.not_checked if gap.check == "run"]
    return " ".join([study, *rerun[:1]]) if study == _WORDING["next_study"]["rerun"] else study


def _origin(report: Report) -> str:
    status, run = report.claims.reproduction.status, report.run
    if report.score is None and report.submission.claim.score is None and not (run and run.printed):
        return "unscored"
    if status == "supported" and run and run.printed:
        return "printed_as_claimed"
    if status in ("supported", "not_supported", "withheld"):
        return status
    if run and run.printed:
        return "printed"
    if report.score is None:
        return "unscored"
    if run and run.rerun:
        return "inconclusive" if status == "inconclusive" else "measured"
    return "partial" if any(one.code == "log-mismatch" for one in report.findings) else "rescored"
