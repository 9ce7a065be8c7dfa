"""What a metric says of itself. No other file tests a metric's name."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from audit.arrays import Codes, Floats
from audit.cells import Texts, canonical, each_distinct, is_blank
from audit.metrics.grading import Graded
from audit.metrics.labels import Labels
from audit.metrics.rule import Rule, Sampling

UNIT = (0.0, 1.0)
NOT_NEGATIVE = (0.0, math.inf)
ANY = (-math.inf, math.inf)


class Statistic(Protocol):
    """A value that can be computed again under any weighting of groups. NaN where it has none."""

    @property
    def groups(self) -> Codes: ...
    @property
    def n_groups(self) -> int: ...
    @property
    def value(self) -> float: ...
    @property
    def support(self) -> float:
        """The independent groups behind the rarest class, discounted for unequal sizes."""

    def weighted(self, weights: Floats) -> Floats: ...
    def jackknife(self) -> Floats: ...


Measure = Callable[[Floats, Floats, Codes], Statistic]


def _as_written(_: Labels, answers: Texts) -> Sequence[Hashable | None]:
    return each_distinct(lambda text: None if is_blank(text) else canonical(text), answers, None)


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    title: str
    higher_is_better: bool
    range: tuple[float, float]
    reads: Literal["class", "probability", "quantity", "text", "score", "risk", "events", "mask"]
    """What it takes an answer to be."""
    if_missing: str
    """What becomes of an item whose answer is missing, invalid or NaN."""
    grade: Callable[[Labels, Texts, Texts | None], Graded]
    """Given the labels, the answers and any probabilities."""
    statistic: Measure
    """Given the graded truths and answers, and each item's group."""
    constants: Callable[[Labels, Codes | None], list[str]]
    """Answers among which the best constant one is, given any groups whose rows are pooled."""

    item_mean: bool = False
    """It is the mean of one score an item."""
    by_class: bool = False
    """It is a mean over classes, and so no plain proportion."""
    one_sided: bool = False
    """It counts one class only, so that a constant answer is perfect."""
    known_chance: bool = False
    """A constant answer's score is the same on every data set, and so is no estimate."""
    interval_scale: Literal["linear", "logit", "log", "fisher"] = "linear"
    heavy_tailed: bool = False
    """Its variance is less certain than its degrees of freedom say, as for squared errors."""
    ballots: Callable[[Labels, Texts], Sequence[Hashable | None]] = _as_written
    """Equal for samples that give one answer, whichever is right. None where one gives none."""
    samples: Sampling | None = None
    """It is itself a way to score samples, which a benchmark's `program` may judge."""
    multiclass: Literal["macro", "joint"] | None = None
    """How it reads a probability for each class: each against the rest, or all together."""
    tuned: Callable[[Rule], tuple[str, Measure]] | None = None
    """Its title and statistic, where they depend on a setting of the benchmark."""
    needs: tuple[str, str] | None = None
    """A module that is not always installed, and the extra that has it."""

    def under(self, rule: Rule) -> tuple[str, Measure]:
        return self.tuned(rule) if self.tuned else (self.title, self.statistic)

    @property
    def unit_range(self) -> bool:
        return self.range == UNIT

    @property
    def bounded(self) -> bool:
        return all(map(math.isfinite, self.range))
