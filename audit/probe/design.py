"""Which tests can be made on these items. Nothing here depends on what the model answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import TypeVar

from audit.contamination.items import Item
from audit.findings import Notes
from audit.probe import order
from audit.probe.likeness import separability
from audit.probe.names import name_trials
from audit.probe.parts import recital_trial, written
from audit.probe.result import TestName
from audit.probe.trials import CONTEXT, Design, Trial, following
from audit.probe.wording import WORDS, Setting

T = TypeVar("T")

MIN_TRIALS = 20
ALIKE, COMPARABLE = 0.65, 0.85
"""The separability up to which a control serves every test, and up to which it serves recital."""
ODDS = {"order": 1.25, "recital_names": 1.5, "recital": 2, "option_order": 2, "twin": 3}
"""The bias that each test allows for, where no random draw rules one out."""
ODDS_IF_UNLIKE = 4


@dataclass(frozen=True)
class Terms:
    """What is known of the items and the model."""

    max_items: int = 500
    random_split: bool = False
    """The control items and the test items were split at random from one pool."""
    shuffled_options: bool = False
    """The publisher put each item's options in a random order."""
    likelihoods: bool = True
    references: int = 0
    setting: Setting = "command"


class _UnfitError(Exception):
    """A key of the refusals in `wording.toml`, and what fills it."""


@dataclass(frozen=True)
class Plan:
    all_items: Sequence[Item]
    all_control: Sequence[Item]
    terms: Terms
    notes: Notes = field(default_factory=Notes)

    @cached_property
    def items(self) -> list[Item]:
        return self._sample(_distinct(self.all_items), self.terms.max_items)

    @cached_property
    def compared(self) -> list[Item]:
        """The items to set against the control. Those that both hold are often stock and easy,
        so leaving them on one side only would make that side look familiar."""
        shared = set(map(_identity, self.all_control))
        return [one for one in self.items if _identity(one) not in shared]

    @cached_property
    def control(self) -> list[Item]:
        tested = set(map(_identity, self.all_items))
        fresh = [one for one in _distinct(self.all_control) if _identity(one) not in tested]
        return self._sample(fresh, self.terms.max_items)

    @cached_property
    def separability(self) -> float:
        return separability(*([written(one) for one in s] for s in (self.compared, self.control)))

    @cached_property
    def designs(self) -> list[Design]:
        makers: dict[TestName, Callable[[], Design]] = {
            "order": self._order,
            "option_order": self._option_order,
            "recital": self._recital,
            "recital_names": self._recital_names,
            "twin": self._twin,
        }
        if not any(item.choices for item in self.items):
            del makers["option_order"]
        made = []
        for name, make in makers.items():
            try:
                self._require(self.items, "few_items")
                made.append(make())
            except _UnfitError as unfit:
                self._skip(name, unfit)
        return made

    def admits_twin_score(self) -> bool:
        try:
            self._require(self.items, "few_items")
            self._odds("twin")
        except _UnfitError as unfit:
            self._skip("twin_score", unfit)
            return False
        return True

    def _order(self) -> Design:
        self._require_likelihoods()
        items = _distinct(self.all_items)
        pairs = self._sample(order.neighbours(items), self.terms.max_items // 2)
        self._require(pairs, "few_pairs")
        if pattern := order.pattern_in_items(items):
            raise _UnfitError("ordered", pattern)
        return Design("order", list(map(order.order_trial, pairs)), ODDS["order"])

    def _option_order(self) -> Design:
        self._require_likelihoods()
        rng = Random(0)

        def trials(items: Sequence[Item]) -> list[Trial]:
            free = filter(order.has_free_options, items)
            return self._require([order.option_trial(one, rng) for one in free], "few_options")

        if self.terms.shuffled_options:
            free = list(filter(order.has_free_options, self.all_items[: order.CHECKED]))
            if pattern := order.pattern_in_options(free):
                raise _UnfitError("not_shuffled", pattern)
            return Design("option_order", trials(self.items), ODDS["order"])
        if not self.all_control:
            raise _UnfitError("authors_order")
        odds = self._odds("option_order")
        return Design("option_order", trials(self.compared), odds, trials(self.control))

    def _recital(self) -> Design:
        odds = self._odds("recital")
        items, control = (
            self._require(list(filter(None, map(recital_trial, side))), "few_parts")
            for side in (self.compared, self.control)
        )
        shared = {trial.stratum for trial in items} & {trial.stratum for trial in control}
        items, control = (
            self._require([trial for trial in side if trial.stratum in shared], "few_parts")
            for side in (items, control)
        )
        return Design("recital", items, odds, control)

    def _recital_names(self) -> Design:
        trials = name_trials(self.items, Random(0), likelihoods=self.terms.likelihoods)
        return Design("recital_names", self._require(trials, "few_names"), ODDS["recital_names"])

    def _twin(self) -> Design:
        self._require_likelihoods()
        odds = self._odds("twin")
        if not (self.terms.random_split or self.terms.references):
            raise _UnfitError("no_reference")
        items, control = (
            [Trial(((following("", written(one)[:CONTEXT]),),)) for one in side]
            for side in (self.compared, self.control)
        )
        return Design("twin", items, odds, control)

    def _odds(self, name: TestName) -> float:
        """A split that is said to be random counts as one only if the two sides look alike."""
        if not self.all_control:
            raise _UnfitError("no_control")
        self._require(self.control, "few_control")
        self._require(self.compared, "few_items")
        if self.separability <= ALIKE:
            return 1 if self.terms.random_split else ODDS[name]
        if self.separability <= COMPARABLE and name == "recital":
            return ODDS_IF_UNLIKE
        raise _UnfitError("unlike", f"{self.separability:.0%}")

    def _require(self, found: list[T], refusal: str) -> list[T]:
        if len(found) < MIN_TRIALS:
            raise _UnfitError(refusal, len(found), MIN_TRIALS)
        return found

    def _require_likelihoods(self) -> None:
        if not self.terms.likelihoods:
            raise _UnfitError("no_likelihoods")

    def _skip(self, name: TestName, unfit: _UnfitError) -> None:
        key, *facts = unfit.args
        words = WORDS["refusals"][key]
        supply = words.get(self.terms.setting) or words["supply"]
        self.notes.skip(f"probe.{name}", words["reason"].format(*facts), supply)

    @staticmethod
    def _sample(pool: list[T], size: int) -> list[T]:
        return pool if len(pool) <= size else Random(0).sample(pool, size)


def _identity(item: Item) -> str:
    return " ".join(item.text.casefold().split())


def _distinct(items: Sequence[Item]) -> list[Item]:
    """A repeated item would count one coincidence twice."""
    return [item for key, item in {_identity(one): one for one in items}.items() if key]
