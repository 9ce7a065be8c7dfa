"""Findings, and the notes in which an audit collects them."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Annotated, Literal

from audit.values import ItemLevel, NotChecked, Value

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


class Meaning(Value):
    """What the catalogue says of one code."""

    severity: Severity
    title: str
    why: str
    action: str
    uses_labels: bool = False
    """Whether its presence tells the submitter something about the test labels."""


CATALOGUE = {
    code: Meaning(**entry)
    for code, entry in tomllib.loads(
        files("audit").joinpath("findings.toml").read_text("utf-8")
    ).items()
}


class Finding(Value):
    """Something that limits what the number establishes."""

    code: str
    severity: Severity
    title: str
    seen: str
    """What was observed. It holds no label, item text or run output, so it can be shared."""
    why: str
    action: str
    detail: Annotated[str | None, ItemLevel] = None
    """Evidence that may quote items, ids or a run's output. Private benchmarks withhold it."""
    changed_from: Severity | None = None
    """The severity it would have had, where the maintainer chose another."""
    waived: str | None = None
    """The maintainer's reason. A waived finding leaves the exit status alone."""

    @property
    def fails(self) -> bool:
        return self.severity == "error" and self.waived is None


@dataclass
class Notes:
    """What a piece of work found, and what it could not check."""

    findings: list[Finding] = field(default_factory=list)
    not_checked: list[NotChecked] = field(default_factory=list)

    def flag(
        self, code: str, seen: str, *, detail: str | None = None, severity: Severity | None = None
    ) -> None:
        meaning = CATALOGUE[code]
        found = Finding(
            code=code,
            severity=severity or meaning.severity,
            title=meaning.title,
            seen=seen,
            why=meaning.why,
            action=meaning.action,
            detail=detail,
        )
        if found not in self.findings:
            self.findings.append(found)

    def skip(self, check: str, reason: str, supply: str) -> None:
        skipped = NotChecked(check=check, reason=reason, supply=supply)
        if skipped not in self.not_checked:
            self.not_checked.append(skipped)


def under_policy(
    findings: Iterable[Finding], severity: Mapping[str, Severity], waive: Mapping[str, str]
) -> tuple[Finding, ...]:
    """The findings with a maintainer's severities and waivers in plain view, worst first."""
    judged = []
    for finding in findings:
        chosen = severity.get(finding.code, finding.severity)
        changed_from = finding.severity if chosen != finding.severity else None
        ruling = {
            "severity": chosen,
            "changed_from": changed_from,
            "waived": waive.get(finding.code),
        }
        judged.append(finding.model_copy(update=ruling))
    return tuple(sorted(judged, key=_gravity))


def _gravity(finding: Finding) -> tuple[bool, int, int]:
    place = list(CATALOGUE).index(finding.code)
    return finding.waived is not None, SEVERITIES.index(finding.severity), place
