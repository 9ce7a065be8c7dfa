"""A leaderboard as it is published. Its page is a pure function of it."""

import hashlib
import json
from collections import Counter, defaultdict
from typing import Literal

from pydantic import Field

from audit.claims.result import Status
from audit.findings import Finding
from audit.report.model import Feedback, Report
from audit.reuse.result import Adjustment
from audit.saturation.head_to_head import HeadToHead
from audit.saturation.result import VERDICT_CODES, Saturation, Standing, Trend
from audit.saturation.terms import varying_terms
from audit.suite.result import SuiteStandings
from audit.values import Interval, NotChecked, Value


class Flag(Value):
    """A finding against one entry. Its report has the rest."""

    code: str
    title: str
    severity: Literal["error", "warning"]


class Entry(Value):
    """One row. A null was not measured, or is withheld."""

    name: str
    team: str | None = None
    date: str | None = None
    rank: int | None = None
    """Null for a submission that got no score."""
    rank_range: tuple[int, int] | None = None
    score: float | None = None
    interval: Interval | None = None
    adjusted: float | None = None
    consultations: int | None = None
    """The team's looks that `adjusted` allows for."""
    terms: dict[str, str] = {}
    """Its settings that bear on the score."""
    coverage: tuple[int, int] | None = None
    """The items that it has a result for, and the task's items. Null if it has them all."""
    task_scores: tuple[float | None, ...] = ()
    """In the order of the board's `tasks`."""
    verdicts: dict[str, Status] = {}
    """Empty for an entry that was not audited."""
    flags: tuple[Flag, ...] = ()
    report: str | None = None
    """The address of its report, relative to the board."""

    @classmethod
    def standing(cls, standing: Standing) -> "Entry":
        return cls(**standing.model_dump(include=set(cls.model_fields)))


class Board(Value):
    schema_version: int = 1
    title: str
    note: str | None = None
    """The maintainer's own words, such as a credit for the data."""
    metric: str
    metric_name: str | None = None
    """Its name where items have samples, such as `pass@10`."""
    right_or_wrong: bool = False
    """The score is the share of items that are right, whatever the results call it."""
    higher_is_better: bool
    percent: bool
    """Whether the page writes scores as percentages. Here they run from 0 to 1 regardless."""
    n_items: int | None = None
    feedback: Feedback = "full"
    digits: int | None = None
    """Decimal places, under `feedback: rounded`."""
    entries: tuple[Entry, ...]
    """Best first."""
    top: Adjustment | None = None
    """The best score, adjusted for everyone's looks."""
    trend: Trend | None = None
    saturation: Saturation | None = None
    tasks: tuple[str, ...] = ()
    """Those of a suite, whose scores are averages."""
    suite: SuiteStandings | None = None
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    head_to_head: HeadToHead | None = Field(default=None, exclude=True)
    """Only for the page. `benchvet compare` gives any pair to a program."""

    @property
    def names(self) -> list[str]:
        """The entries' names, with namesakes told apart by their team and their order in time."""
        teams, namesakes = defaultdict(set), Counter((e.team, e.name) for e in self.entries)
        for entry in self.entries:
            teams[entry.name].add(entry.team)
        names, seen = {}, Counter[tuple[str | None, str]]()
        for at, entry in sorted(enumerate(self.entries), key=lambda pair: pair[1].date or ""):
            seen[who := (entry.team, entry.name)] += 1
            parts = [entry.team or "no team"] * (len(teams[entry.name]) > 1)
            parts += [f"version {seen[who]} of {namesakes[who]}"] * (namesakes[who] > 1)
            names[at] = f"{entry.name} ({', '.join(parts)})" if parts else entry.name
        return [names[at] for at in range(len(names))]

    @property
    def varying_terms(self) -> dict[str, tuple[str, ...]]:
        return varying_terms(entry.terms for entry in self.entries if entry.rank)

    @property
    def further_findings(self) -> list[Finding]:
        """Those that say more than the verdict does."""
        return [
            found
            for found in self.findings
            if found.code not in VERDICT_CODES or found.waived or found.changed_from
        ]


def page_address(report: Report) -> str:
    """It outlasts a rebuild of the board, and holds nothing that a submitter spelt."""
    return f"reports/{identity(report)[:16]}.html"


def identity(report: Report) -> str:
    """The same for a repeated audit, unless its run gave other predictions."""
    names = [report.submission.team, report.submission.name, report.fingerprint]
    if report.run and report.run.matches_earlier is False:
        names.append(report.created)
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()
