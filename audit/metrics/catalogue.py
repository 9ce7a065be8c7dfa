"""The metrics, and what the statistics may assume about each."""

from dataclasses import dataclass
from typing import Literal

from audit.metrics.rule import MetricName


@dataclass(frozen=True)
class Metric:
    title: str
    reads: Literal["class", "probability", "quantity", "text", "score"]
    """What it takes an answer to be."""
    if_missing: str
    """What becomes of an item whose answer is missing, invalid or NaN."""
    higher_is_better: bool = True
    unit_range: bool = True
    """It runs from 0 to 1."""
    bounded_mean: bool = False
    """It is the mean, over all items, of a score from 0 to 1."""


_WRONG = "counts as a wrong answer"
_LAST = "is ranked on the wrong side of every other item"
_FAR = "takes the distance to the far end of the labels' range, or the largest error made if more"

METRICS: dict[MetricName, Metric] = {
    "accuracy": Metric("accuracy", "class", _WRONG, bounded_mean=True),
    "balanced_accuracy": Metric("balanced accuracy", "class", _WRONG),
    "macro_f1": Metric("macro F1", "class", _WRONG),
    "auroc": Metric("AUROC", "probability", _LAST),
    "auprc": Metric("AUPRC", "probability", _LAST),
    "sensitivity": Metric("sensitivity", "class", _WRONG),
    "specificity": Metric("specificity", "class", _WRONG),
    "brier": Metric(
        "Brier score",
        "probability",
        "takes the largest error, 1",
        higher_is_better=False,
        bounded_mean=True,
    ),
    "rmse": Metric("RMSE", "quantity", _FAR, higher_is_better=False, unit_range=False),
    "mae": Metric("MAE", "quantity", _FAR, higher_is_better=False, unit_range=False),
    "exact_match": Metric("exact match", "text", _WRONG, bounded_mean=True),
    "numeric_match": Metric("numeric match", "text", _WRONG, bounded_mean=True),
    "token_f1": Metric("token F1", "text", "scores 0", bounded_mean=True),
    "mean_score": Metric(
        "mean score", "score", "scores 0, or the lowest score given if less", unit_range=False
    ),
}
