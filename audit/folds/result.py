"""What a cross-validation adds to a report."""

from typing import Annotated, Literal

from audit.metrics.catalogue import MetricName
from audit.score.result import Score
from audit.values import Interval, ItemLevel, Value


class FoldScore(Value):
    """One fold of the benchmark's."""

    name: str
    """Its value in the column that makes the folds, or else its number."""
    n: int
    """The rows that it answers."""
    train_rows: int
    groups: int | None = None
    """The subjects behind the rows that it answers."""
    shared_groups: int | None = None
    """Those of them that it is also trained on."""
    score: float | None = None
    """The mean over seeds. Null where the metric has no value, such as AUROC on one class."""


class SubjectScore(Value):
    name: Annotated[str | None, ItemLevel] = None
    n: int
    score: float


class Subjects(Value):
    """The out-of-fold score of each subject."""

    metric: MetricName
    """The benchmark's, unless that needs both classes in every subject."""
    worst: SubjectScore | None = None
    scores: Annotated[tuple[SubjectScore, ...], ItemLevel] = ()
    """Worst first."""


class CrossValidation(Value):
    """How the folds were made, and what the pooled `score` does not show."""

    kind: Literal["by", "column", "forward"]
    column: str | None
    """Null where folds are by row."""
    untested_rows: int = 0
    """Rows that are only trained on, such as the first block of forward folds."""
    variance_inflation: float
    """The factor on the variance of a comparison, because folds share training rows. That of one
    score is raised by its square root."""
    mean_of_folds: float | None = None
    """Null unless every fold has a score."""
    subjects: Subjects | None = None


class Regrouped(Value):
    """The same code, run again with folds that keep each subject whole."""

    score: Score
    """The figure to quote."""
    folds: int
    leaked_rows: int = 0
    """Rows that repeat one of another subject, and so still leak with these folds."""
    difference: float
    """The score with the benchmark's folds, less this one."""
    interval: Interval | None
    headline: str
    """Such as "0.940 as claimed, 0.760 on new people"."""
    on: str
    """Whom the score is for: "new people" or "new subjects"."""
    subjects: Subjects | None = None
