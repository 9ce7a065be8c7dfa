"""How a benchmark turns answers into a score."""

from dataclasses import dataclass, replace
from typing import Literal

from audit.masks.rule import MaskRule
from audit.metrics.timing import Timing

Sampling = Literal["mean", "majority", "pass_at_k"]
MAX_SAMPLES = 1000
SPECIFICITY = 0.9


@dataclass(frozen=True)
class Rule:
    """A metric with the conventions that apply to it."""

    metric: str
    positive: str | tuple[str, ...] | None = None
    """A list makes two classes of all the others: those in it, and the rest."""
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
    labels: tuple[str, ...] = ()
    """The label columns, where there are several. Labels and answers then have a part for each."""
    uncertain: tuple[str, ...] = ()
    """Values, in lower case, that leave an item out for one of those labels."""
    per_class: tuple[str, ...] = ()
    """The test set's classes, where probabilities have a part for each."""
    specificity: float = SPECIFICITY
    timing: Timing | None = None
    """How alarms are matched to events in time."""
    masks: MaskRule | None = None

    @property
    def positives(self) -> tuple[str, ...]:
        return (self.positive,) if isinstance(self.positive, str) else self.positive or ()

    @property
    def one_answer(self) -> "Rule":
        """For a model of benchvet's own, which answers each item once."""
        return replace(self, samples=None, k=1)


def any_text(max_samples: int) -> Rule:
    """For reading samples that something else will judge."""
    return Rule("exact_match", samples="mean", max_samples=max_samples)


def convention_rule(own: Rule, other: Rule) -> Rule:
    """Another way to score, with the classes that are known if it reads the labels alike."""
    if other.label_pattern != own.label_pattern:
        return other
    return replace(other, classes=own.classes, uncertain=own.uncertain, per_class=own.per_class)


class LabelError(ValueError):
    """The labels cannot be scored under the rule. The message gives the cause and the fix."""
