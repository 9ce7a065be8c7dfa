"""How a benchmark turns answers into a score."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Rule:
    """A metric with the conventions that apply to it."""

    metric: str
    positive: str | None = None
    threshold: float | None = None
    label_pattern: str | None = None
    prediction_pattern: str | None = None
    by_group: bool = False
    """Pool each group's rows into one answer, so that every patient counts once."""
    classes: tuple[str, ...] = ()
    """Every class that exists, where that is known. Any other answer is then invalid."""


def convention_rule(own: Rule, other: Rule) -> Rule:
    """Another way to score, with the classes that are known if it reads the labels alike."""
    return (
        replace(other, classes=own.classes) if other.label_pattern == own.label_pattern else other
    )


class LabelError(ValueError):
    """The labels cannot be scored under the rule. The message gives the cause and the fix."""
