"""The keys under `masks`, and what else a benchmark of masks must say."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from audit.masks.rule import TOLERANCE, IfAbsent, IfMissing, MaskClass, MaskRule, Surface
from audit.metrics.masks import MEASURES
from harness.config.fields import Many, Name, Section

_ABSENT = {
    "best": "a class in neither mask is perfect",
    "worst": "a class in neither mask is a failure",
    "skip": "a class in neither mask is left out",
}
_MISSING = {"worst": "a missing mask is a failure", "empty": "a missing mask is an empty one"}


class Masks(Section):
    """How masks are scored."""

    classes: dict[Name, Annotated[Many[PositiveInt], Field(min_length=1)]] = {}
    """Each class's value, or the values that make it up. The default is every value but 0."""
    spacing: Annotated[tuple[PositiveFloat, ...], Field(max_length=3)] = ()
    """Millimetres along each axis, for reference masks whose files give none."""
    tolerance: NonNegativeFloat | dict[Name, NonNegativeFloat] = TOLERANCE
    """For surface Dice, in millimetres: one for all classes, or one for each."""
    surface: Surface = "voxels"
    """The definition of surface distances: MONAI's, MedPy's, or that of `surface-distance`."""
    if_absent: IfAbsent = "best"
    """The score of a class that neither mask has."""
    if_missing: IfMissing = "worst"
    """What a missing or unusable mask counts as."""
    max_distance: PositiveFloat | None = None
    """The HD95 of a class that only one mask has. The default is the image's diagonal."""

    def changed(self, other: Self | None) -> Self:
        given = other.model_fields_set if other else ()
        return self.model_copy(update={key: getattr(other, key) for key in given})

    def rule(self) -> MaskRule:
        each = self.tolerance
        if not isinstance(each, dict):
            each = dict.fromkeys(self.classes, each)
        elif not each or each.keys() != self.classes.keys():
            raise ValueError("masks.tolerance: give one number, or one for each of `classes`.")
        return MaskRule(
            tuple(MaskClass(name, values, each[name]) for name, values in self.classes.items()),
            TOLERANCE if isinstance(self.tolerance, dict) else self.tolerance,
            self.spacing,
            self.surface,
            self.if_absent,
            self.if_missing,
            self.max_distance,
        )

    @model_validator(mode="after")
    def _values_once(self) -> Self:
        if any(len(set(values)) < len(values) for values in self.classes.values()):
            raise ValueError("classes: a class lists a value twice. List each once.")
        return self


def with_usual_conventions(given: Any) -> Any:
    """A benchmark's keys, with the other ways to score empty and missing masks as conventions."""
    if not isinstance(given, dict) or not given.get("label_files"):
        return given
    own, theirs = given.get("masks") or {}, given.get("conventions") or {}
    if not (isinstance(own, dict) and isinstance(theirs, dict)):
        return given
    usual = {
        name: {"masks": {key: choice}}
        for key, choices in (("if_absent", _ABSENT), ("if_missing", _MISSING))
        for choice, name in choices.items()
        if choice != own.get(key, Masks.model_fields[key].default)
    }
    return {**given, "conventions": usual | theirs}


def check_masks(metrics: Sequence[str], given: set[str]) -> None:
    """`given` are the keys of the benchmark and its conventions that have a value."""
    if "label_files" not in given:
        if asked := [name for name in (*metrics, *given) if name in (*MEASURES, "masks")]:
            raise ValueError(f"`{asked[0]}` needs `label_files`, the folder of reference masks.")
        return
    if other := [name for name in metrics if name not in MEASURES]:
        raise ValueError(f"`{other[0]}` cannot score masks. Choose from {', '.join(MEASURES)}.")
    if keys := given & {"scorer", "samples", "prompt", "extract", "threshold", "positive"}:
        raise ValueError(f"`{min(keys)}` cannot go with `label_files`. Remove it.")
