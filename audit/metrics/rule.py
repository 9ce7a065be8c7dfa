"""How a benchmark turns answers into a score."""

from dataclasses import dataclass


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


class LabelError(ValueError):
    """The labels cannot be scored under the rule. The message gives the cause and the fix."""
