"""Takes each measure of a board, or notes why it cannot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from audit.arrays import Codes, Mask
from audit.findings import Notes
from audit.saturation import pairs, resolution, wording
from audit.saturation.headroom import best_score_bound
from audit.saturation.items import item_credit, suspect
from audit.saturation.pairs import MAX_SUBMISSIONS, Spread, compare, measure_spread
from audit.saturation.ranks import could_be_best, plain_ranks, rank_ranges, some_rank_ranges
from audit.saturation.result import Challenge, Measures, Standing
from audit.saturation.results import Results, Standards
from audit.saturation.terms import unequal_terms, varying_terms
from audit.saturation.trend import measure_trend
from audit.saturation.verdict import FRONT, LEADERS, MIN_SUBMISSIONS
from audit.saturation.wording import Reason
from audit.statistics.intervals import binomial_interval, estimate
from audit.values import Interval

DEFAULT_DIFFERENCE = 0.01
LARGE_BOARD = 100
"""Past this, an audit's report lists only the best few submissions and the audited one."""
_BEST_LISTED = 20
_MOST_LISTED = 200
_LEAST_RANGE = 1e-100
"""A share of a narrower range from chance to the ceiling would overflow."""

Fields = dict[str, Any]


@dataclass(frozen=True)
class Measurer:
    """Each group of measures comes back under its keys in `Measures`, less the null ones."""

    results: Results
    standards: Standards
    notes: Notes
    audited: Sequence[int] | None = None
    """The entries that a report is about. None for the whole board."""

    def skip(self, reason: Reason, *keys: str) -> Fields:
        for key in keys:
            self.notes.skip(f"saturation.{key}", *reason)
        return {}

    def measure(self) -> Measures:
        results = self.results
        leader, *rivals = (results.entries[at] for at in self.leaders)
        return Measures(
            **self.headroom() | self.separation() | self.items() | self.index() | self.trend(),
            metric=results.metric,
            higher_is_better=results.higher_is_better,
            unit_range=results.unit_range,
            n_submissions=len(results.entries),
            n_items=results.n_items,
            leader=leader.name,
            top_score=results.scores[self.leaders[0]],
            challenges=self.challenges(),
            unequal_terms=unequal_terms(leader, rivals),
            varying_terms=varying_terms(results.entries[at].terms for at in results.order),
            standings=self.standings(),
        )

    @cached_property
    def spread(self) -> Spread | None:
        comparable = self.results.per_item and 2 <= len(self.results.entries) <= MAX_SUBMISSIONS
        return measure_spread(self.results) if comparable else None

    @property
    def unpaired(self) -> Reason:
        """Why there is no spread, if there is none."""
        if not self.results.per_item:
            return wording.ONLY_SCORES
        if len(self.results.entries) > MAX_SUBMISSIONS:
            return wording.TOO_MANY
        return wording.ALONE if len(self.results.entries) < 2 else wording.FEW_GROUPS

    @cached_property
    def abridged(self) -> bool:
        large = self.audited is not None and len(self.results.entries) > LARGE_BOARD
        # Among copies of a few, the test over all pairs can itself decide who could be best.
        return large and len(self.front) == FRONT

    @cached_property
    def listed(self) -> Codes:
        """The entries that get a standing, best first."""
        order = self.results.order
        if not self.abridged:
            return order
        return order[np.isin(order, [*order[:_BEST_LISTED], *self.front, *(self.audited or ())])]

    @cached_property
    def ranking(self) -> tuple[Mask, Codes] | None:
        """Whether each entry could be best, and the rank ranges of the listed ones."""
        merits, spread = self.results.merits, self.spread
        if spread is None:
            return None
        if self.abridged:
            contenders = could_be_best(merits, spread)
            return contenders, some_rank_ranges(merits, spread, contenders, self.listed)
        ranges = rank_ranges(merits, spread)
        return ranges[:, 0] == 1, ranges[self.listed]

    @cached_property
    def front(self) -> list[int]:
        """The best few. Copies of one submission count once, or they would look like a crowd."""
        chosen: list[int] = []
        copied = np.zeros(len(self.results.entries), dtype=bool)
        for at in self.results.order.tolist():
            if len(chosen) < FRONT and not copied[at]:
                chosen.append(at)
                if self.spread:
                    copied |= pairs.near_identical(self.results, self.spread, np.array([at]))[0]
        return chosen

    @property
    def leaders(self) -> list[int]:
        return self.front[:LEADERS]

    def headroom(self) -> Fields:
        results, given = self.results, self.standards
        perfect = results.perfect
        worst = float(not results.higher_is_better) if results.unit_range else None
        people = given.raters.score if given.raters else None
        ceiling = next((c for c in (given.ceiling, people, perfect) if c is not None), None)
        chance = next((c for c in (given.chance, results.chance, worst) if c is not None), None)
        known: Fields = {"ceiling": ceiling, "chance": chance}
        sign = 1 if results.higher_is_better else -1
        if ceiling is None or chance is None or (ceiling - chance) * sign < _LEAST_RANGE:
            unknown = [key for key, value in known.items() if value is None]
            return known | self.skip(wording.NO_CEILING, "headroom", "headroom_bound", *unknown)
        known["headroom"] = (ceiling - results.scores[self.leaders[0]]) / (ceiling - chance)
        if (bound := best_score_bound(results, self.spread)) is None:
            reason = wording.NO_SIZE if results.unit_range else self.unpaired
            return known | self.skip(reason, "headroom_bound")
        return known | {"headroom_bound": (ceiling - bound) / (ceiling - chance)}

    def separation(self) -> Fields:
        results, spread = self.results, self.spread
        sized = ("min_detectable_difference", "items_needed")
        usual = None if results.perfect is None else DEFAULT_DIFFERENCE
        wanted = self.standards.difference or usual
        found: Fields = {"wanted_difference": wanted}
        if wanted is None:
            self.skip(wording.NO_WANTED, "wanted_difference", "items_needed")
        if spread is None or self.ranking is None:
            paired = ("could_be_best", "comparisons", "near_identical", "n_groups")
            return found | self.skip(self.unpaired, *sized, *paired)
        names, (first, *others) = results.names, results.order.tolist()
        # The audited one's copies must not be crowded out by those of the leaders.
        parts = (
            [self.listed, np.array(self.audited, dtype=np.intp)] if self.abridged else [self.listed]
        )
        found |= {
            "n_groups": spread.groups,
            "could_be_best": [names[at] for at in results.order if self.ranking[0][at]],
            "comparisons": [
                compare(results, first, at, self.ranking[0]) for at in others[: LEADERS - 1]
            ],
            "near_identical": pairs.best_placed(results, spread, parts, _MOST_LISTED),
        }
        rivals = self.leaders if len(self.leaders) > 1 else [first, others[0]]
        among = spread.among(np.array(rivals)).of_differences
        detectable = resolution.min_detectable_difference(among, range(len(rivals)))
        if detectable is None:
            return found | self.skip(wording.NO_DISAGREEMENT, *sized)
        needed = wanted and resolution.items_needed(results.n_items or 0, detectable, wanted)
        return found | dict(zip(sized, (detectable, needed), strict=True))

    def items(self) -> Fields:
        results, credit = self.results, item_credit(self.results)
        if credit is None:
            why = wording.NO_CREDIT if results.per_item else wording.ONLY_SCORES
            return self.skip(why, "solved_by_all", "unsolved_items", "suspect_items", "fragility")
        ids = np.array(results.items, dtype=object)
        unsolved = ids[credit.max(axis=0) == 0].tolist()
        found: Fields = {
            "solved_by_all": int((credit.min(axis=0) == 1).sum()),
            "unsolved_items": len(unsolved),
            "unsolved_ids": unsolved,
        }
        if len(credit) > 1:
            rivals = credit[results.order[1:LEADERS]]
            found["fragility"] = resolution.fragility(credit[results.order[0]], rivals)
        else:
            self.skip(wording.ALONE, "fragility")
        if results.wrong_answers is None:
            return found | self.skip(wording.NO_ANSWERS, "suspect_items")
        if len(self.leaders) < MIN_SUBMISSIONS:
            return found | self.skip(wording.FEW_LEADERS, "suspect_items")
        doubted = ids[suspect(results.wrong_answers, self.leaders)].tolist()
        return found | {"suspect_items": len(doubted), "suspect_ids": doubted}

    def index(self) -> Fields:
        results = self.results
        if results.n_items is None:
            return self.skip(wording.NO_SIZE, "n_items", "saturation_index")
        if not results.unit_range or len(results.entries) < LEADERS:
            reason = wording.NO_FIFTH if results.unit_range else wording.NO_RANGE
            return self.skip(reason, "saturation_index")
        first, fifth = results.scores[results.order[[0, LEADERS - 1]]]
        return {"saturation_index": resolution.saturation_index(first, fifth, results.n_items)}

    def trend(self) -> Fields:
        if (trend := measure_trend(self.results)) is None:
            self.skip(wording.NO_DATES, "trend")
        elif trend.last_gain is None:
            reason = wording.NO_SIZE if self.results.unit_range else self.unpaired
            self.skip(reason, "trend.last_gain")
        return {"trend": trend}

    def challenges(self) -> tuple[Challenge, ...]:
        if not self.standards.rescorings:
            self.skip(wording.NO_CHALLENGE, "challenges")
        found = []
        for other in self.standards.rescorings:
            ranks = plain_ranks(other.scores if other.higher_is_better else -other.scores)
            first = next(at for at in self.results.order if ranks[at] == 1)
            found.append(
                Challenge(
                    kind=other.kind,
                    name=other.name,
                    leader=self.results.entries[first].name,
                    top_score=other.scores[first],
                    survives=bool(first == self.leaders[0]),
                )
            )
        return tuple(found)

    def standings(self) -> tuple[Standing, ...]:
        results, ranks = self.results, plain_ranks(self.results.merits)
        if self.ranking is None:
            self.skip(self.unpaired, "standings.rank_range")
        if self.abridged:
            self.skip(wording.ABRIDGED, "standings")
        return tuple(
            Standing(
                **vars(results.entries[at]),
                position=at,
                score=results.scores[at],
                interval=self._interval(at),
                rank=int(ranks[at]),
                rank_range=self.ranking and self.ranking[1][row].tolist(),
            )
            for row, at in enumerate(self.listed.tolist())
        )

    def _interval(self, at: int) -> Interval | None:
        results = self.results
        if results.per_item:
            if interval := estimate(results.scored(at)).interval:
                return interval
            reason = wording.FEW_GROUPS
        elif results.n_items and results.unit_range:
            return binomial_interval(results.scores[at], results.n_items)
        else:
            reason = wording.NO_SIZE if results.unit_range else wording.ONLY_SCORES
        self.skip(reason, "standings.interval")
        return None
