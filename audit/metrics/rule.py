"""How a benchmark turns answers into a score."""

from dataclasses import dataclass, replace
from typing import Literal

Sampling = Literal["mean", "majority", "pass_at_k"]
MAX_SAMPLES = 1000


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
    samples: Sampling | None = None
    """How several answers to an item become one result. Without it, an item has one answer."""
    k: int = 1
    max_samples: int = MAX_SAMPLES

    @property
    def one_answer(self) -> "Rule":
        """For a model of benchvet's own, which answers each item once."""
        return replace(self, samples=None, k=1)


def any_text(max_samples: int) -> Rule:
    """For reading samples that something else will judge."""
    return Rule("exact_match", samples="mean", max_samples=max_samples)


def convention_rule(own: Rule, other: Rule) -> Rule:
    """Another way to score, with the classes that are known if it reads the labels alike."""
    return (
        replace(other, classes=own.classes) if other.label_pattern == own.label_pattern else other
    )


class LabelError(ValueError):
    """The labels cannot be scored under the rule. The message gives the cause and the fix."""
