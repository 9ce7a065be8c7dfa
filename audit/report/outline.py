"""The sections of a report, and what is missing from each."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from audit.findings import CATALOGUE, Finding
from audit.report.model import CHECK_NAMES, Report

WORDS = tomllib.loads(files("audit.report").joinpath("wording.toml").read_text("utf-8"))

_SHOWN = [name for name in CHECK_NAMES if files("audit").joinpath(name, "section.html").is_file()]
SECTIONS = tuple(
    dict.fromkeys(("findings", "score", "folds", "reproduction", "evidence", *_SHOWN, "manifest"))
)
_ONLY_WITH_A_RESULT = ("folds", "probe")
"""Checks that apply to one kind of submission, and are no gap in the report of another."""
_MOOT = "Nothing is needed."
"""The advice on a figure that there was no occasion for, such as the worth of no leak."""
_MAJOR = (
    "claims.replication",
    "claims.generalization",
    "contamination.found",
    "contamination.public_index",
    "cross_validation.out_of_fold",
    "leakage.shared_groups",
    "reuse.declared",
    "score.interval",
    "score.reserve",
)


@dataclass(frozen=True)
class Gap:
    """Something that this report does not show: it was not checked, or it is withheld."""

    key: str
    reason: str
    supply: str = ""
    withheld: bool = False

    @property
    def section(self) -> str:
        part = self.key.partition(".")[0]
        own = part if part in SECTIONS else "manifest"
        return str(WORDS["sections"].get(self.key) or WORDS["sections"].get(part, own))

    @property
    def major(self) -> bool:
        """Whether it belongs on the first screen, as every whole check does."""
        return "." not in self.key or self.key in _MAJOR

    @property
    def title(self) -> str:
        return str(WORDS["checks"].get(self.key, self.key.rpartition(".")[2].replace("_", " ")))


def sections(report: Report) -> tuple[str, ...]:
    if report.tasks:
        return "tasks", "findings", "unchecked"
    return tuple(one for one in SECTIONS if one not in _ONLY_WITH_A_RESULT or getattr(report, one))


def topic(section: str) -> str:
    return str(WORDS["topics"].get(section, section.replace("_", " ").capitalize()))


def evidence_for(report: Report, finding: Finding) -> str | None:
    """The section of this report that shows what a finding rests on."""
    if report.tasks:
        return "tasks"
    part = CATALOGUE[finding.code].section if finding.code in CATALOGUE else ""
    section = str(WORDS["sections"].get(part, part))
    return section if section in SECTIONS else None


def gaps(report: Report) -> list[Gap]:
    policy = WORDS["feedback"].get(report.benchmark.feedback, WORDS["policies"]["private"])
    found = [
        Gap(skipped.check, skipped.reason, skipped.supply)
        for skipped in report.not_checked
        if skipped.supply != _MOOT
    ]
    found += [Gap(key, policy, withheld=True) for key in report.withheld if key != "items"]
    explained = {gap.key for gap in found}
    # A check that is simply absent must not pass for one that found nothing.
    return found + [
        Gap(key, "This audit did not get as far as this check.")
        for key in (("score",) if report.tasks else _SHOWN)
        if getattr(report, key) is None and key not in (*explained, *_ONLY_WITH_A_RESULT)
    ]
