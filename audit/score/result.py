"""The score, and how uncertain it is."""

from typing import Literal

from audit.masks.result import MaskScores
from audit.metrics.catalogue import METRICS, MetricName
from audit.metrics.rule import Sampling
from audit.values import Interval, Value


class LabelScore(Value):
    """The score for one of several labels, or for one class against the rest."""

    name: str
    n: int
    left_out: int = 0
    """Rows whose label is blank or uncertain."""
    groups: int | None = None
    value: float | None = None
    """None where the metric has no value, or a private benchmark has under 10 subjects for it."""
    interval: Interval | None = None


class Figure(Value):
    """A secondary metric."""

    metric: MetricName
    value: float | None
    interval: Interval | None = None
    missing: int = 0
    title: str | None = None
    """Where the benchmark's keys make its name more particular."""
    per_label: tuple[LabelScore, ...] = ()

    @property
    def name(self) -> str:
        return self.title or METRICS[self.metric].title


class RiskGroup(Value):
    """Items with similar predicted risks: one point of the calibration plot."""

    n: int
    predicted: float
    observed: float
    interval: Interval
    """Of the observed share, counting each subject once."""


class Calibration(Value):
    """How predicted probabilities compare with what happened."""

    name: str | None = None
    """The label or class, where there are several."""
    n: int
    predicted: float
    """The mean predicted risk."""
    observed: float
    """The share of items that are positive."""
    intercept: float | None
    """With the slope held at 1. Above 0, risks are too low."""
    intercept_interval: Interval | None = None
    slope: float | None
    """Under 1, risks are too extreme. None where they separate the classes."""
    slope_interval: Interval | None = None
    faults: tuple[Literal["too_low", "too_high", "too_extreme", "too_moderate"], ...] = ()
    bins: tuple[RiskGroup, ...] = ()


class Subgroup(Value):
    """The score on the rows that share a value of a declared column."""

    column: str
    name: str
    n: int
    """Items scored. A private benchmark withholds a subgroup of under 10."""
    groups: int | None = None
    """The subjects behind those items, where items are grouped."""
    value: float | None = None
    """None where the metric has no value, such as AUROC on one class."""
    interval: Interval | None = None


class VarianceSplit(Value):
    """The variance of the mean over seeds, by its source."""

    seeds: float
    """Falls with more seeds."""
    data: float
    """Falls only with more subjects."""
    seed_share: float
    seed_deviation: float
    """The standard deviation of the scores of single seeds."""
    more: Literal["seeds", "subjects", "both"]
    advice: str


class Comparison(Value):
    """The submission against a baseline, on the same items."""

    baseline: str
    baseline_value: float
    difference: float
    """The submission less the baseline, whichever way the metric runs."""
    interval: Interval | None
    p_value: float | None
    outcome: Literal["better", "worse", "unclear"]
    baseline_seeds: int = 1


class Sampled(Value):
    """How several answers to an item became one result."""

    by: Sampling
    k: int | None = None
    fewest: int
    """Samples of an item that has any."""
    most: int


class Score(Value):
    """Every field that depends on the labels, but `value`, has an empty default."""

    metric: MetricName
    higher_is_better: bool
    value: float
    """The mean over seeds."""
    n: int
    """The denominator, which comes from the benchmark."""
    missing: int
    """Items with no usable answer, in the run with most of them."""
    missing_rule: str = ""
    """What became of those items."""
    scored_by: Literal["row", "group"] = "row"
    samples: Sampled | None = None
    groups: int | None = None
    """The independent subjects, where items are grouped."""
    interval: Interval | None = None
    """Allows for seeds and for groups, but not for how often the test set was consulted."""
    standard_error: float | None = None
    bootstrap_interval: Interval | None = None
    """Percentiles over resampled groups. It ignores seeds, and is too narrow with few groups."""
    per_seed: tuple[float, ...] = ()
    """In the order of the submission's seeds. Empty for one run."""
    variance: VarianceSplit | None = None
    constant_score: float | None = None
    """What the best constant prediction scores."""
    also: tuple[Figure, ...] = ()
    per_label: tuple[LabelScore, ...] = ()
    """The scores that `value` is the mean of, for several labels or classes."""
    calibration: tuple[Calibration, ...] = ()
    subgroups: tuple[Subgroup, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    masks: MaskScores | None = None
    """For a segmentation: by class and by case."""


def outcome(gap: Interval | None, higher_is_better: bool) -> Literal["better", "worse", "unclear"]:
    """Of a comparison, from the interval of the score less the baseline's."""
    if gap is None or gap[0] <= 0 <= gap[1]:
        return "unclear"
    return "better" if (gap[0] > 0) == higher_is_better else "worse"
