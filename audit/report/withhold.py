"""Turns the full report into the one that may be shared. A report is feedback from the test set."""

from collections.abc import Iterator
from typing import Any, TypeVar

from audit.claims.result import Claims, Verdict
from audit.claims.wording import reason
from audit.findings import CATALOGUE, Finding
from audit.folds.withhold import label_free, unscored, without_small_parts
from audit.leakage.result import Leakage
from audit.report.model import Report
from audit.reuse.result import Reuse
from audit.score.result import LabelScore, Score, Subgroup
from audit.values import ItemLevel, Value

SMALLEST_GROUP = 10

# What limited feedback leaves out. The list is the same for every audit, so it tells nothing.
_BY_FEEDBACK = (
    "score.interval",
    "score.details",
    "claims",
    "findings",
    "contamination.effect",
    "leakage.worth",
    "reuse.estimate",
    "plan.decision",
    "saturation",
    "transfers",
)
_OF_FOLDS = ("folds.score", "cross_validation.subjects", "regrouped")
_LABEL_FREE_CHECKS = (
    "contamination",
    "probe",
    "leakage",
    "run",
    "manifest",
    "field",
    "claims",
    "cross_validation.out_of_fold",
)

V = TypeVar("V", bound=Value)


def shareable(report: Report, shown: float | None) -> Report:
    """`shown` is the one figure that the benchmark's feedback policy lets the submitter see."""
    limited = report.benchmark.feedback != "full"
    if limited:
        report = _without_feedback(report, shown)
    if limited or report.benchmark.visibility == "private":
        report = _without_small_groups(without_items(report))
        report = report.model_copy(update={"withheld": ("items", *report.withheld)})
    return report.model_copy(update={"audience": "shareable"})


def without_items(value: V) -> V:
    """The value with every `ItemLevel` field, however deep, back at its default."""
    return value.model_copy(
        update={
            name: field.get_default(call_default_factory=True)
            if ItemLevel in field.metadata
            else _cleared(getattr(value, name))
            for name, field in type(value).model_fields.items()
        }
    )


def _cleared(part: Any) -> Any:
    if isinstance(part, Value):
        return without_items(part)
    if isinstance(part, dict):
        return {key: _cleared(inner) for key, inner in part.items()}
    return type(part)(map(_cleared, part)) if isinstance(part, tuple | list) else part


def _without_small_groups(report: Report) -> Report:
    """A score on a handful of items is close to their per-item results."""
    changes, withheld = without_small_parts(
        report.folds, report.cross_validation, report.regrouped, SMALLEST_GROUP
    )
    if (score := report.score) and (kept := tuple(_large(score.subgroups))) != score.subgroups:
        changes["score"] = score.model_copy(update={"subgroups": kept})
        withheld.append("score.subgroups")
    for name in ("score", "claims"):
        whole = changes.get(name, getattr(report, name))
        if (large := _without_rare_labels(whole)) != whole:
            changes[name] = large
            withheld.append("score.per_label")
    if (scan := report.contamination) and (effect := scan.effect):
        undecidable = effect.without_found.n - effect.not_found.n
        unchecked = scan.unchecked and scan.n_items - effect.found.n - effect.without_found.n
        sizes = effect.found.n, effect.not_found.n, undecidable, unchecked
        if any(0 < n < SMALLEST_GROUP for n in sizes):
            changes["contamination"] = scan.model_copy(update={"effect": None})
            withheld.append("contamination.effect")
    worth = report.leakage and report.leakage.worth
    if report.leakage and worth and min(worth.n_with, worth.n_without) < SMALLEST_GROUP:
        changes["leakage"] = report.leakage.model_copy(update={"worth": None})
        withheld.append("leakage.worth")
    if (leakage := changes.get("leakage", report.leakage)) and leakage.images:
        rest = leakage.images.without_leaked
        if rest and min(rest.n, leakage.test_rows - rest.n) < SMALLEST_GROUP:
            changes["leakage"] = _without_in_images(leakage, "without_leaked")
            withheld.append("leakage.worth")
    return report.model_copy(
        update={**changes, "withheld": tuple(dict.fromkeys((*report.withheld, *withheld)))}
    )


def _without_in_images(leakage: Leakage, *names: str) -> Leakage:
    images = leakage.images and leakage.images.model_copy(update=dict.fromkeys(names))
    return leakage.model_copy(update={"images": images})


def _without_rare_labels(part: Any) -> Any:
    if isinstance(part, LabelScore) and (part.groups or part.n) < SMALLEST_GROUP:
        return part.model_copy(update={"value": None, "interval": None})
    if isinstance(part, Value):
        return part.model_copy(update={name: _without_rare_labels(one) for name, one in part})
    return tuple(map(_without_rare_labels, part)) if isinstance(part, tuple) else part


def _large(subgroups: tuple[Subgroup, ...]) -> Iterator[Subgroup]:
    def size(subgroup: Subgroup) -> int:
        return subgroup.groups or subgroup.n

    for column in dict.fromkeys(subgroup.column for subgroup in subgroups):
        parts = [subgroup for subgroup in subgroups if subgroup.column == column]
        # The withheld rows' score follows from the rest by subtraction, so they must be many too.
        hidden: list[Subgroup] = []
        for part in sorted(parts, key=size):
            if size(part) < SMALLEST_GROUP or 0 < sum(map(size, hidden)) < SMALLEST_GROUP:
                hidden.append(part)
        yield from (part for part in parts if part not in hidden)


def _without_feedback(report: Report, shown: float | None) -> Report:
    """Rebuilt from what is known to be free of labels, so a new field starts out withheld."""
    scan, leakage, plan = report.contamination, report.leakage, report.plan
    return Report(
        **{name: getattr(report, name) for name in _LABEL_FREE_PARTS},
        score=_bare_score(report.score, shown),
        claims=_bare_claims(report),
        findings=tuple(_label_free(report.findings)),
        not_checked=tuple(
            skipped
            for skipped in report.not_checked
            if report.score is None
            or (
                skipped.check.startswith(_LABEL_FREE_CHECKS)
                and not skipped.check.startswith(_BY_FEEDBACK)
            )
        ),
        withheld=_BY_FEEDBACK + _OF_FOLDS * bool(report.folds),
        folds=unscored(report.folds),
        cross_validation=label_free(report.cross_validation),
        contamination=scan and scan.model_copy(update={"effect": None}),
        leakage=leakage
        and _without_in_images(leakage, "without_leaked", "label_conflicts").model_copy(
            update={"worth": None}
        ),
        reuse=report.reuse and _counts(report.reuse),
        plan=plan and plan.model_copy(update={"decision": None, "conditions": ()}),
    )


_LABEL_FREE_PARTS = (
    "benchvet_version",
    "created",
    "first_audited",
    "audience",
    "auditor",
    "submission",
    "benchmark",
    "fingerprint",
    "run",
    "manifest",
    "inputs",
    "ledger",
    "probe",
    "field",
)


def _bare_score(score: Score | None, shown: float | None) -> Score | None:
    if score is None or shown is None:
        return None
    kept = {"metric", "higher_is_better", "n", "missing", "missing_rule", "scored_by", "groups"}
    kept.add("samples")
    return Score(**score.model_dump(include=kept), value=shown)


def _bare_claims(report: Report) -> Claims:
    """A verdict stays where no label went into it: nothing was scored, or nothing was supplied."""
    hidden = Verdict(status="withheld", reason=reason("withheld"))
    return Claims(
        **{
            name: hidden if report.score and verdict.evidence else verdict
            for name, verdict in report.claims
        }
    )


def _label_free(findings: tuple[Finding, ...]) -> Iterator[Finding]:
    for finding in findings:
        # Contamination turns into an error through its effect on the score.
        if not (meaning := CATALOGUE[finding.code]).uses_labels:
            raised = finding.severity == "error"
            yield finding.model_copy(update={"severity": meaning.severity}) if raised else finding


def _counts(reuse: Reuse) -> Reuse:
    kept = {"consultations", "allowance", "board_consultations", "recorded", "declared", "teams"}
    kept |= {"budget", "is_floor", "higher_is_better", "n"}
    return Reuse(**reuse.model_dump(include=kept))
