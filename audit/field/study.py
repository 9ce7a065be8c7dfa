"""How a deployment was designed. `docs/field.md` explains each key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from audit.field.result import Stage


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    stage: Stage
    inputs: Sequence[str]
    deadline: float | None
    tolerable_error: float | None
    control: str
    randomised: bool
    better: Literal["higher", "lower"] | None
    clinical: bool


@dataclass(frozen=True)
class StoppingRules:
    stages: Sequence[tuple[str, int]]
    """Each stage's name, and the fewest cases on which the rollout may widen."""
    at_most: Mapping[str, float]
    alpha: float
