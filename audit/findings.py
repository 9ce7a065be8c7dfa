"""Findings, and the notes in which an audit collects them."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Annotated, Generic, Literal, TypeVar

from audit.values import ItemLevel, NotChecked, Value

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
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
    order: int = 100
    """Among findings of one severity, the lower comes first."""
    variants: dict[str, dict[str, str]] = {}
    """Another `title`, `why` or `action`, for a case that the usual ones would misdescribe."""
    section: str
    """The part of a report that holds its evidence. Its package's, unless it names one."""


def _catalogue() -> dict[str, Meaning]:
    """Each package words the findings that it raises, in its `findings.toml`."""
    meanings = {
        code: Meaning(**{"section": folder.name, **entry})
        for folder in files("audit").iterdir()
        if (path := folder / "findings.toml").is_file()
        for code, entry in tomllib.loads(path.read_text("utf-8")).items()
    }
    return dict(sorted(meanings.items(), key=lambda item: (item[1].order, item[0])))


CATALOGUE = _catalogue()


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


@dataclass(frozen=True)
class Checked(Generic[T_co]):
    """A result, with its findings and what could not be checked."""

    result: T_co
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()


def unscored(
    check: str, reason: str = "Nothing was scored.", supply: str = "See the findings."
) -> Checked[None]:
    return Checked(None, not_checked=(NotChecked(check=check, reason=reason, supply=supply),))


@dataclass
class Notes:
    """What one piece of work has found so far. No two checks share one."""

    findings: list[Finding] = field(default_factory=list)
    not_checked: list[NotChecked] = field(default_factory=list)

    def flag(
        self,
        code: str,
        seen: str,
        *,
        detail: str | None = None,
        severity: Severity | None = None,
        variant: str | None = None,
    ) -> None:
        meaning = CATALOGUE[code]
        if variant:
            meaning = meaning.model_copy(update=meaning.variants[variant])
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

    def take(self, checked: Checked[T]) -> T:
        """The result of another piece of work, whose notes join these."""
        self.findings += [found for found in checked.findings if found not in self.findings]
        self.not_checked += [gap for gap in checked.not_checked if gap not in self.not_checked]
        return checked.result

    def checked(self, result: T) -> Checked[T]:
        return Checked(result, tuple(self.findings), tuple(self.not_checked))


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
    return worst_first(judged)


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=_gravity))


def _gravity(finding: Finding) -> tuple[bool, int, int]:
    order = CATALOGUE[finding.code].order
    return finding.waived is not None, SEVERITIES.index(finding.severity), order
