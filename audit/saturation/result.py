"""Whether a leaderboard can still tell its leaders apart."""

from typing import Annotated, Literal

from audit.values import Interval, ItemLevel, Value

Status = Literal["near_ceiling", "too_small", "plateau", "not_saturated", "inconclusive", "too_few"]
Remedy = Literal["enlarge", "relabel", "harden", "retire"]
VERDICT_CODES = ("saturated", "leaders-not-separated")
"""The findings that repeat the verdict, and concern the benchmark and no one submission."""


class Standing(Value):
    """One submission's place on the board."""

    name: str
    team: str | None = None
    date: str | None = None
    position: int
    """Its place in the input, from 0, which tells apart entries of one name."""
    score: float
    interval: Interval | None = None
    rank: int
    """1 more than the number of better scores."""
    rank_range: tuple[int, int] | None = None
    """Its best and worst possible true rank. All ranges hold together with 95% confidence."""
    terms: dict[str, str] = {}
    """Its settings that bear on the score, such as extra data, tools, tries and shots."""
    coverage: tuple[int, int] | None = None
    """The items that it has a result for, and the task's items. Null if it has them all."""


class Comparison(Value):
    """Two submissions on the same items."""

    a: str
    b: str
    score_a: float
    score_b: float
    difference: float
    """A less B."""
    interval: Interval | None = None
    p_value: float | None = None
    """Two-sided, and not adjusted for other comparisons."""
    method: Literal["sign_test", "jackknife"] | None = None
    a_better: int | None = None
    """Items on which A does better than B."""
    b_better: int | None = None
    loser_could_be_best: bool = False
    """The gap is significant, and yet the worse of the two could be the best, once the board's
    many comparisons are allowed for."""

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value < 0.05


class Record(Value):
    """A score that was the best so far."""

    name: str
    date: str
    score: float
    beyond_noise: bool | None = None
    """Whether it beat the last such record by more than noise. The first record counts."""


class Trend(Value):
    """The record over time, up to the latest submission."""

    records: tuple[Record, ...]
    first_date: str
    last_date: str
    last_gain: str | None = None
    """The date of the last record that was beyond noise."""
    days_since_gain: int | None = None
    submissions_since_gain: int | None = None
    recent_share: float
    """The share of the record's whole rise that came in the last third of the board's life."""
    plateau: bool
    """The record has all but stopped rising. That can also mean lost interest."""


class Challenge(Value):
    """First place, scored another defensible way."""

    kind: Literal["disputed", "convention"]
    """Without the disputed items, or under another convention."""
    name: str
    leader: str
    top_score: float
    survives: bool
    """Whether the board's leader is still first, alone or tied."""


class Twins(Value):
    """Two submissions whose per-item results are nearly the same."""

    a: str
    b: str
    differing_items: int | None
    """None where the metric gives items no scores of their own."""


class UnequalTerm(Value):
    """A term on which a submission differs from the leader."""

    term: str
    rival: str
    leader_value: str
    rival_value: str


class Verdict(Value):
    """The board's health in plain words."""

    status: Status
    saturated: bool | None
    """Whether the headroom is used up. None where the evidence cannot say."""
    separates_leaders: bool | None = None
    """Whether the test set can order its leaders. A small set fails this with headroom to spare."""
    title: str
    summary: str
    remedies: tuple[Remedy, ...] = ()
    advice: tuple[str, ...] = ()
    """What to do: a sentence for each remedy."""


class Rater(Value):
    name: str
    n: int
    """The test items that they labelled."""
    score: float
    interval: Interval | None = None


class Raters(Value):
    """Further raters, scored against the labels as a submission would be."""

    score: float
    """Their mean, weighted by items. It is the ceiling, unless the benchmark states one."""
    each: tuple[Rater, ...]


class Measures(Value):
    """All that is measured of a leaderboard, from which its verdict follows."""

    metric: str
    higher_is_better: bool
    unit_range: bool
    """Whether scores run from 0 to 1, and so can be shown as percentages."""
    n_submissions: int
    n_items: int | None = None
    n_groups: int | None = None
    """The independent units: the items, unless they are grouped."""
    leader: str
    top_score: float

    ceiling: float | None = None
    """The best attainable score."""
    raters: Raters | None = None
    chance: float | None = None
    headroom: float | None = None
    """The share of the way from chance to the ceiling that is still to go."""
    headroom_bound: float | None = None
    """The most that the headroom may be, at 95%, when the top score is the luckiest of many."""

    min_detectable_difference: float | None = None
    """The true gap between two leaders that a 5% test finds 80% of the time."""
    wanted_difference: float | None = None
    items_needed: int | None = None
    """The size of a test set that would detect the wanted difference."""
    could_be_best: tuple[str, ...] | None = None
    """Best first. The true best is among them with at least 95% confidence."""
    fragility: int | None = None
    """The fewest item results that must flip before the leader is no longer first alone."""
    saturation_index: float | None = None
    """The published heuristic, for comparability. The verdict does not rest on it."""

    solved_by_all: int | None = None
    unsolved_items: int | None = None
    suspect_items: int | None = None
    """Items on which the leaders give one and the same answer, against the label."""
    unsolved_ids: Annotated[tuple[str, ...], ItemLevel] = ()
    suspect_ids: Annotated[tuple[str, ...], ItemLevel] = ()

    trend: Trend | None = None
    comparisons: tuple[Comparison, ...] = ()
    """The leader against each of the next few."""
    challenges: tuple[Challenge, ...] = ()
    near_identical: tuple[Twins, ...] = ()
    unequal_terms: tuple[UnequalTerm, ...] = ()
    varying_terms: dict[str, tuple[str, ...]] = {}
    """Each setting on which any two submissions differ, with its values from the top down."""
    standings: tuple[Standing, ...]
    """Best first. In an audit of a large board, only the leaders and the audited submission."""

    @property
    def ceiling_is_raters(self) -> bool:
        return self.raters is not None and self.raters.score == self.ceiling

    @property
    def to_ceiling(self) -> float | None:
        """The top score's distance from the ceiling. Negative past it."""
        sign = 1 if self.higher_is_better else -1
        return None if self.ceiling is None else (self.ceiling - self.top_score) * sign


class Saturation(Measures):
    """A leaderboard's standings and health. Each null has its reason in `not_checked`."""

    verdict: Verdict
