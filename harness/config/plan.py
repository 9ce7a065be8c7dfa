"""The keys of an evaluation plan, which `benchvet register` seals."""

from typing import Self

from pydantic import model_validator

from audit.metrics.catalogue import MetricName
from harness.config.field import Rollout
from harness.config.fields import Name, Names, Number, Section


class ShipRule(Section):
    """Ship if every clause holds at the worse end of its interval."""

    at_least: Number | None = None
    """A score to meet. Where lower is better, it is an upper limit."""
    beats_by: Number | None = None
    """The lead over the comparator. 0 asks for superiority, and less for non-inferiority."""
    subgroups_at_least: Number | None = None
    """A score to meet in every planned subgroup."""


class Plan(Section):
    """What will be measured, and what will be done about it, written down before looking."""

    benchmark: Name
    team: Name | None = None
    """Whom it binds. The default is every team that has no plan of its own."""
    split: Name = "test"
    """`test`, or the name of further data."""
    metric: MetricName
    subgroups: Names = ()
    comparator: Name | None = None
    """One of the benchmark's baselines."""
    candidates: Names = ()
    """The names of the submissions that will be tried. Left out, it is one, of any name."""
    ship_if: ShipRule = ShipRule()
    rollout: Rollout | None = None

    @model_validator(mode="after")
    def _decidable(self) -> Self:
        if self.ship_if == ShipRule() and self.rollout is None:
            raise ValueError(
                "ship_if: give the rule that decides: at_least, beats_by or subgroups_at_least."
            )
        if self.ship_if.beats_by is not None and self.comparator is None:
            raise ValueError("ship_if.beats_by needs `comparator`, one of the baselines.")
        if self.ship_if.subgroups_at_least is not None and not self.subgroups:
            raise ValueError("ship_if.subgroups_at_least needs `subgroups`, the columns to use.")
        return self
