"""The findings that bear on the number itself, for every part of a report that speaks of it."""

from collections.abc import Sequence

from audit.findings import Finding
from audit.report.board import Flag
from audit.report.model import Report

FLATTER_THE_SCORE = (
    "label-leak",
    "contaminated",
    "model-saw-items",
    "split-leakage",
    "other-folds",
    "adaptive-reuse",
    "few-shot-leak",
    "incomplete-run",
)
OF_THE_CLAIM = (
    "score-mismatch",
    "claim-unmet",
    "log-mismatch",
    "selective-tasks",
    "uses-test-labels",
)
"""These fault what was claimed, and not the score that benchvet obtained."""


def standing(findings: Sequence[Finding]) -> list[Finding]:
    """Errors and warnings that are not waived. A note has nothing at stake."""
    return [one for one in findings if one.waived is None and one.severity != "info"]


def caveats(report: Report) -> list[Finding]:
    """Any error, and the warnings on the score or the claim, gravest first."""
    codes = FLATTER_THE_SCORE + OF_THE_CLAIM
    return [one for one in standing(report.findings) if one.fails or one.code in codes]


def as_clauses(findings: Sequence[Finding | Flag], most: int = 2) -> str:
    titles = list(dict.fromkeys(one.title for one in findings))[:most]
    return ", and ".join(title[0].lower() + title[1:] for title in titles)
