"""Names what differs between two audits."""

from collections.abc import Iterator, Mapping
from typing import Literal

from audit.report.model import Report
from audit.report.run import Manifest
from audit.values import NotChecked, Value

Aspect = Literal[
    "data",
    "code",
    "packages",
    "config",
    "seed",
    "image",
    "hardware",
    "assets",
    "scorer",
    "predictions",
]
Reading = Literal["repeated", "nondeterministic", "same_score_only", "different", "unscored"]


class Change(Value):
    """One named thing. Null on a side that lacks it."""

    name: str
    a: str | None
    b: str | None


class Difference(Value):
    aspect: Aspect
    changes: tuple[Change, ...]


class AuditDiff(Value):
    same_fingerprint: bool
    differs: tuple[Aspect, ...]
    differences: tuple[Difference, ...]
    scores: tuple[float | None, float | None]
    reading: Reading
    """`same_score_only` is one score from two fingerprints: no evidence of reproduction."""
    not_checked: tuple[NotChecked, ...] = ()


def diff_audits(a: Report, b: Report) -> AuditDiff:
    """Both reports must have a manifest."""
    assert a.manifest and b.manifest
    ours, theirs = _aspects(a.manifest), _aspects(b.manifest)
    found = []
    for aspect, (parts, details) in ours.items():
        other_parts, other_details = theirs[aspect]
        if parts != other_parts:
            changes = tuple(_changes(details, other_details)) or tuple(_changes(parts, other_parts))
            found.append(Difference(aspect=aspect, changes=changes))
    same = a.fingerprint == b.fingerprint
    # The Ladder shows a team's standing, which may be another submission's score.
    first, second = (
        report.score.value if report.score and report.benchmark.feedback != "ladder" else None
        for report in (a, b)
    )
    reading: Reading
    unscored: tuple[NotChecked, ...] = ()
    if first is None or second is None:
        reading = "unscored"
        reason, supply = "A report shows no score of its own.", "Compare reports that show one."
        unscored = (NotChecked(check="scores", reason=reason, supply=supply),)
    elif first == second:
        reading = "repeated" if same else "same_score_only"
    else:
        reading = "nondeterministic" if same else "different"
    return AuditDiff(
        same_fingerprint=same,
        differs=tuple(difference.aspect for difference in found),
        differences=tuple(found),
        scores=(first, second),
        reading=reading,
        not_checked=unscored,
    )


def _aspects(manifest: Manifest) -> dict[Aspect, tuple[Mapping[str, object], Mapping[str, object]]]:
    """For each aspect, what decides whether it differs, and the details that say how."""

    def parts(*names: str) -> dict[str, str]:
        return {name: manifest.parts[name] for name in names if name in manifest.parts}

    hardware = manifest.hardware.model_dump(exclude_defaults=True) if manifest.hardware else {}
    images = {image.reference: image.digest for image in manifest.base_images}
    packages = {package.name: package.version for package in manifest.packages}
    return {
        "data": (parts("inputs", "labels"), {}),
        "code": (parts("code"), manifest.files),
        "packages": (parts("packages"), packages),
        "config": (parts("config"), {**manifest.config, **manifest.declared}),
        "seed": (parts("seeds"), {"seeds": list(manifest.seeds)}),
        "image": (parts("base"), {**images, "python": manifest.python}),
        "hardware": (hardware, hardware),
        "assets": (parts("assets"), {asset.name: asset.sha256 for asset in manifest.assets}),
        "scorer": (parts("scorer"), {}),
        "predictions": (parts("predictions"), {}),
    }


def _changes(a: Mapping[str, object], b: Mapping[str, object]) -> Iterator[Change]:
    for name in sorted({*a, *b}):
        if a.get(name) != b.get(name):
            first, second = (None if (v := side.get(name)) is None else str(v) for side in (a, b))
            yield Change(name=name, a=first, b=second)
