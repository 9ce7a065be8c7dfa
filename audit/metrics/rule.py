"""How a benchmark turns answers into a score."""

from dataclasses import dataclass
from typing import Literal

MetricName = Literal[
    "accuracy",
    "balanced_accuracy",
    "macro_f1",
    "auroc",
    "auprc",
    "sensitivity",
    "specificity",
    "brier",
    "rmse",
    "mae",
    "exact_match",
    "numeric_match",
    "token_f1",
    "mean_score",
]


@dataclass(frozen=True)
class Rule:
    """A metric with the conventions that apply to it."""

    metric: MetricName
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
