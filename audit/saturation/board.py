"""Takes each measure of a board, or notes why it cannot."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.arrays import Codes
from audit.findings import Notes
from audit.saturation import resolution, wording
from audit.saturation.items import item_credit, suspect
from audit.saturation.pairs import (
    MAX_SUBMISSIONS,
    Spread,
    compare,
    list_twins,
    measure_spread,
    twin_matrix,
)
from audit.saturation.ranks import plain_ranks, rank_ranges
from audit.saturation.result import Challenge, Standing
from audit.saturation.results import Results, Standards
from audit.saturation.verdict import LEADERS, MIN_SUBMISSIONS
from audit.saturation.wording import Lack
from audit.statistics.intervals import binomial_interval, estimate
from audit.values import Interval

DEFAULT_DIFFERENCE = 0.01
_MOST_LISTED = 200

Measures = dict[str, Any]


@dataclass(frozen=True)
class Board:
    """Each group of measures comes back under its keys in `Saturation`, less the null ones."""

    results: Results
    standards: Standards
    notes: Notes
    generator: np.random.Generator

    def lacks(self, lack: Lack, *keys: str) -> Measures:
        for key in keys:
            self.notes.skip(f"saturation.{key}", *lack)
        return {}

    @property
    def sign(self) -> int:
        return 1 if self.results.higher_is_better else -1

    @cached_property
    def spread(self) -> Spread | None:
        comparable = self.results.per_item and 2 <= len(self.results.entries) <= MAX_SUBMISSIONS
        return measure_spread(self.results) if comparable else None

    @property
    def unpaired(self) -> Lack:
        """Why there is no spread, if there is none."""
        if not self.results.per_item:
            return wording.ONLY_SCORES
        if len(self.results.entries) > MAX_SUBMISSIONS:
            return wording.TOO_MANY
        return wording.ALONE if len(self.results.entries) < 2 else wording.FEW_GROUPS

    @cached_property
    def twins(self) -> NDArray[np.bool_] | None:
        return twin_matrix(self.results, self.spread) if self.spread else None

    @cached_property
    def ranges(self) -> Codes | None:
        spread = self.spread
        return rank_ranges(self.results.merits, spread, self.generator) if spread else None

    @cached_property
    def leaders(self) -> list[int]:
        """The best few. Copies of one submission count once, or they would look like a crowd."""
        chosen: list[int] = []
        for at in self.results.order.tolist():
            if len(chosen) < LEADERS and (self.twins is None or not self.twins[at, chosen].any()):
                chosen.append(at)
        return chosen

    def room(self) -> Measures:
        results, given = self.results, self.standards
        perfect = float(results.higher_is_better) if results.unit_range else None
        worst = None if perfect is None else 1 - perfect
        ceiling = perfect if given.ceiling is None else given.ceiling
        chance = next((c for c in (given.chance, results.chance, worst) if c is not None), None)
        known = {"ceiling": ceiling, "chance": chance}
        if ceiling is None or chance is None or (ceiling - chance) * self.sign <= 0:
            unknown = [key for key, value in known.items() if value is None]
            return known | self.lacks(wording.NO_CEILING, "headroom", *unknown)
        best = results.scores[self.leaders[0]]
        return known | {"headroom": resolution.headroom(best, ceiling, chance)}

    def separation(self) -> Measures:
        results, spread = self.results, self.spread
        sized = ("min_detectable_difference", "items_needed")
        wanted = self.standards.difference or (DEFAULT_DIFFERENCE if results.unit_range else None)
        found: Measures = {"wanted_difference": wanted}
        if wanted is None:
            self.lacks(wording.NO_WANTED, "wanted_difference", "items_needed")
        if spread is None or self.ranges is None or self.twins is None:
            paired = ("could_be_best", "comparisons", "near_identical", "n_groups")
            return found | self.lacks(self.unpaired, *sized, *paired)
        first, *others = results.order.tolist()
        names = results.names
        found |= {
            "n_groups": spread.groups,
            "could_be_best": [names[at] for at in results.order if self.ranges[at, 0] == 1],
            "comparisons": [compare(results, first, at) for at in others[: LEADERS - 1]],
            "near_identical": list_twins(results, self.twins, _MOST_LISTED),
        }
        rivals = self.leaders if len(self.leaders) > 1 else [first, others[0]]
        detectable = resolution.min_detectable_difference(spread.of_differences, rivals)
        if detectable is None:
            return found | self.lacks(wording.NO_DISAGREEMENT, *sized)
        needed = wanted and resolution.items_needed(results.n_items or 0, detectable, wanted)
        return found | dict(zip(sized, (detectable, needed), strict=True))

    def items(self) -> Measures:
        results, credit = self.results, item_credit(self.results)
        if credit is None:
            lack = wording.NO_CREDIT if results.per_item else wording.ONLY_SCORES
            return self.lacks(lack, "solved_by_all", "unsolved_items", "suspect_items", "fragility")
        ids = np.array(results.items, dtype=object)
        unsolved = ids[credit.max(axis=0) == 0].tolist()
        found: Measures = {
            "solved_by_all": int((credit.min(axis=0) == 1).sum()),
            "unsolved_items": len(unsolved),
            "unsolved_ids": unsolved,
        }
        if len(credit) > 1:
            rivals = credit[results.order[1:LEADERS]]
            found["fragility"] = resolution.fragility(credit[results.order[0]], rivals)
        else:
            self.lacks(wording.ALONE, "fragility")
        if results.wrong_answers is None:
            return found | self.lacks(wording.NO_ANSWERS, "suspect_items")
        if len(self.leaders) < MIN_SUBMISSIONS:
            return found | self.lacks(wording.FEW_LEADERS, "suspect_items")
        doubted = ids[suspect(results.wrong_answers, self.leaders)].tolist()
        return found | {"suspect_items": len(doubted), "suspect_ids": doubted}

    def index(self) -> Measures:
        results = self.results
        if results.n_items is None:
            return self.lacks(wording.NO_SIZE, "n_items", "saturation_index")
        if not results.unit_range or len(results.entries) < LEADERS:
            lack = wording.NO_FIFTH if results.unit_range else wording.NO_RANGE
            return self.lacks(lack, "saturation_index")
        first, fifth = results.scores[results.order[[0, LEADERS - 1]]]
        return {"saturation_index": resolution.saturation_index(first, fifth, results.n_items)}

    def challenges(self) -> tuple[Challenge, ...]:
        if not self.standards.rescorings:
            self.lacks(wording.NO_CHALLENGE, "challenges")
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
        if self.ranges is None:
            self.lacks(self.unpaired, "standings.rank_range")
        return tuple(
            Standing(
                **vars(results.entries[at]),
                position=at,
                score=results.scores[at],
                interval=self._interval(at),
                rank=int(ranks[at]),
                rank_range=None if self.ranges is None else self.ranges[at].tolist(),
            )
            for at in results.order.tolist()
        )

    def _interval(self, at: int) -> Interval | None:
        results, interval = self.results, None
        if results.per_item:
            interval, lack = estimate(results.scored(at)).interval, wording.FEW_GROUPS
        elif results.n_items and results.unit_range:
            return binomial_interval(results.scores[at], results.n_items)
        else:
            lack = wording.NO_SIZE if results.unit_range else wording.ONLY_SCORES
        if interval is None:
            self.lacks(lack, "standings.interval")
        return interval
