"""The three verdicts and the evidence behind each."""

from typing import Literal

from audit.score.result import Calibration, Figure, LabelScore
from audit.values import Interval, Value

Status = Literal["supported", "not_supported", "inconclusive", "not_assessed", "withheld"]
Kind = Literal["replication", "generalization"]
Change = Literal[
    "data",
    "implementation",
    "training",
    "investigators",
    "population",
    "acquisition",
    "reference",
    "workflow",
]
Fall = Literal["clearly", "possibly"]
Repeated = Literal[
    "predictions",
    "printed",
    "same_run",
    "checkpoint",
    "training",
    "implementation",
    "new_data",
    "setting",
]


class Stated(Value):
    """What the submission claims."""

    score: float | None = None
    score_text: str | None = None
    """The score with the digits that were claimed."""
    beats: str | None = None
    at_least: float | None = None


class Test(Value):
    """One question put to one data set, answered by where an interval lies against a line."""

    question: Literal["beats", "at_least", "holds", "beats_constant"]
    """`holds` asks whether the score fell by no more than the margin."""
    estimate: float
    """The score for `at_least`. Otherwise a difference, signed so that positive is better."""
    interval: Interval | None
    line: float
    status: Status
    decides: bool = True
    """False for a question that is only shown beside the claimed finding."""
    items_needed: int | None = None
    """About how many items would settle an inconclusive answer, if the estimate is right."""


class Shift(Value):
    """A way in which further data differs from the test set: a possible reason, not a cause."""

    column: str
    kind: Literal["input", "missingness", "prevalence"]
    before: float | None
    after: float | None
    size: float
    """A standardised difference of means, or a difference of shares."""


class SiteFigure(Figure):
    """A secondary metric on further data, beside its value on the test set."""

    test_value: float | None = None
    change: float | None = None
    """This value less the test set's, whichever way the metric runs."""
    change_interval: Interval | None = None
    fell: bool = False
    """It is clearly worse, and by enough to matter."""


class Evidence(Value):
    """One thing that was repeated, and how it came out."""

    name: str
    repeated: Repeated
    status: Status
    reason: str
    shows: str
    """What agreement shows."""
    leaves_open: str
    changed: tuple[Change, ...] = ()
    origin: Literal["measured", "declared"] = "measured"
    source: str | None = None
    synthetic: bool = False
    n: int | None = None
    score: float | None = None
    interval: Interval | None = None
    spread: Interval | None = None
    """Where one more seed's score would fall, 95% of the time."""
    constant_score: float | None = None
    """What the best constant prediction scores on this data."""
    comparator_score: float | None = None
    consultations: int | None = None
    """The team's looks at this data, this one included."""
    tests: tuple[Test, ...] = ()
    shifts: tuple[Shift, ...] = ()
    test_score: float | None = None
    """The same submission's score on the test set."""
    fell: Fall | None = None
    """`possibly` where the score is worse by more than the margin, but that could be chance."""
    also: tuple[SiteFigure, ...] = ()
    per_label: tuple[LabelScore, ...] = ()
    calibration: tuple[Calibration, ...] = ()


class Verdict(Value):
    status: Status
    reason: str
    evidence: tuple[Evidence, ...] = ()


class Claims(Value):
    """Three verdicts. Evidence for one never raises another, and there is no overall grade."""

    reproduction: Verdict
    replication: Verdict
    generalization: Verdict


class Retest(Value):
    """One submission's scores on the test set and on further data."""

    submission: str
    old: float
    new: float


class Transfer(Value):
    """How all submissions so far, and the comparisons between them, fared on further data."""

    name: str
    scores: tuple[Retest, ...]
    fell: int
    """How many submissions did worse."""
    significant_pairs: int
    """Pairs that differ significantly on the test set."""
    replicated_pairs: int
    """Those of them that differ significantly, the same way, on the further data."""
    reversed_pairs: int
    """Those of them that differ significantly the other way."""
