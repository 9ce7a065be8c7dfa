"""How often a test set was consulted, and the score that survives it.

Every field that depends on the labels has an empty default, which is what a submitter receives
under limited feedback. Where lower is better, a bound is an upper limit.
"""

from typing import Literal

from audit.values import Interval, Value

Revealed = Literal["nothing", "ladder", "score", "errors", "labels"]
"""What a look gave away, from least to most."""
Basis = Literal["count", "scores", "items"]
"""The most that is known of over half the looks: that they were taken, scores or item results."""
Allowance = Literal["budget", "fixed", "running"]
"""Where the number of candidates that a bound allows for came from."""
Quote = Literal["reported", "estimate", "selection_bound", "worst_case_bound", "none"]
Clause = Literal["at_least", "beats_by", "subgroups_at_least"]

_BASES = {
    "count": "the number of evaluations alone",
    "scores": "every evaluation's score",
    "items": "every evaluation's result on each item",
}


class ChainHead(Value):
    """The ledger as a report saw it. A ledger that lacks this entry was cut or rewritten."""

    entries: int
    head: str
    """The SHA-256 of the last entry, which covers all before it."""


class Adjustment(Value):
    """One score, corrected for having been chosen among several."""

    consultations: int
    """The looks among which it was chosen, this one included."""
    allowance: Allowance = "fixed"
    """`budget` and `fixed` were set in advance. `running` holds whenever the looking stops."""
    allowed_for: int = 1
    """The M that the bound divides its 5% by, before any credit for correlated candidates."""
    basis: Basis | None = None
    looks_with_scores: int | None = None
    """The looks whose scores are known, and were used. The rest were only counted."""
    looks_with_items: int | None = None
    """Those of them whose per-item results are known, and were used."""
    candidate: str | None = None
    reported: float | None = None
    interval: Interval | None = None
    """The plain interval, which ignores selection."""
    estimate: float | None = None
    """The score to expect on new items from the same source."""
    estimate_range: Interval | None = None
    """Where `basis` is `count`: between equal, independent candidates and one clear leader."""
    selection_bound: float | None = None
    """One-sided 95%, valid if no candidate learned from an earlier result."""

    @property
    def is_adjusted(self) -> bool:
        """Whether the estimate differs from the reported score in the digits that are shown."""
        if self.estimate is None or self.reported is None:
            return False
        return self.consultations > 1 and f"{self.estimate:.3f}" != f"{self.reported:.3f}"

    @property
    def evidence(self) -> str:
        """What the estimate rests on, in words."""
        items, scores = self.looks_with_items, self.looks_with_scores
        if items is None or scores is None or scores == 1 or items == self.consultations:
            return _BASES[self.basis or "count"]
        # One look's items show nothing of how the candidates differ.
        items = items if items > 1 else 0
        parts = {
            "per-item results": items,
            "the score" + "s" * (scores - items > 1): scores - items,
            "the count": self.consultations - scores,
        }
        known = [f"{what} of {n:,} evaluation{'s' * (n > 1)}" for what, n in parts.items() if n > 0]
        return _BASES["scores"] if len(known) == 1 else " and ".join(known)


class Moment(Value):
    """One look on the timeline."""

    number: int
    """How many looks had been taken, by anyone, once this one was."""
    time: str | None = None
    team: str | None = None
    candidate: str
    source: str | None = None
    own: bool = True
    """Whether the audited team took it."""
    score: float | None = None
    shown: float | None = None
    """What the team was told, which under rounding or the Ladder is not the score."""


class Adaptivity(Value):
    """Whether candidates were steered by earlier scores."""

    status: Literal["adaptive", "no_evidence", "not_tested"]
    """`no_evidence` does not clear a history: mild adaptation leaves no trace."""
    pattern: Literal["boosting", "hill_climbing"] | None = None
    p_value: float | None = None
    looks_tested: int = 0
    climb: float | None = None
    """How far the steered candidate rose above the looks that it learned from."""


class Reuse(Adjustment):
    """The audited score after its team's looks, and the best scores after everyone's."""

    board_consultations: int | None = None
    """Everyone's recorded and declared looks."""
    recorded: int | None = None
    """The team's looks in the ledger."""
    declared: int | None = None
    """The team's looks outside the ledger. Null means unknown."""
    teams: int | None = None
    budget: int | None = None
    is_floor: bool = False
    """More looks may have been taken: labels are public, a source was lossy, or none declared."""
    higher_is_better: bool = True
    n: int | None = None
    worst_case_bound: float | None = None
    """One-sided 95%, valid however candidates used the earlier figures."""
    adaptivity: Adaptivity | None = None
    quote: Quote | None = None
    """The figure to quote. `none` when the history is adaptive and no bound holds."""
    advice: str | None = None
    """In plain words: whether the history was adaptive, and which figure to quote."""
    team_best: Adjustment | None = None
    board_top: Adjustment | None = None
    timeline: tuple[Moment, ...] = ()
    """Oldest first. A long history is thinned, and keeps its records."""

    @property
    def applicable(self) -> Adjustment:
        """A board's leader was picked from everyone's looks. Any other, from its team's."""
        top = self.board_top
        same = top and (top.candidate, top.reported) == (self.candidate, self.reported)
        return top if top and same and top.consultations > self.consultations else self


class Condition(Value):
    """One clause of a plan's rule."""

    clause: Clause
    subject: str
    """The data set, comparator or subgroup."""
    line: float
    estimate: float | None = None
    """A score, or for `beats_by` a difference signed so that positive is better."""
    bound: float | None = None
    """The worse end of its interval, widened for the number of planned candidates."""
    met: bool | None = None
    """Null when it could not be measured."""


class PlanOutcome(Value):
    """A registered plan, applied."""

    digest: str
    registered: str
    """ISO 8601, in UTC."""
    after_look: bool
    """It was registered once the data had been consulted, so it is not a prediction."""
    split: str
    metric: str
    comparator: str | None = None
    candidates: tuple[str, ...] = ()
    subgroups: tuple[str, ...] = ()
    deviations: tuple[str, ...] = ()
    decision: Literal["ship", "do_not_ship", "undecided"] | None = None
    """`undecided` when no clause failed but one could not be measured."""
    conditions: tuple[Condition, ...] = ()


class Opened(Value):
    """One submission's visible score against its sealed one."""

    submission: str
    team: str
    visible: float
    sealed: float
    sealed_interval: Interval | None
    drop: float
    """Signed so that positive means that the sealed score is worse."""
    drop_interval: Interval | None
    overfit: bool
    """The drop is beyond chance, allowing for the number of submissions."""


class Unsealing(Value):
    """What the reserve showed when it was opened."""

    benchmark: str
    time: str
    metric: str
    n_visible: int
    n_sealed: int
    earlier_looks: int
    """Looks that took in the sealed items before today. Any at all weaken the comparison."""
    submissions: tuple[Opened, ...]
    """The best visible score first."""
