"""What a model is asked. Every test is made of independent trials, so its p-value is exact."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from audit.probe.result import TestName

CONTEXT = 1500
"""The most characters of one item that the model reads."""
RIVALS = 3
"""How many altered versions the published one is set against."""


class Ask(NamedTuple):
    """The model reads `text`, and is scored on these stretches of it."""

    text: str
    spans: tuple[tuple[int, int], ...]


class Reply(NamedTuple):
    recited: bool
    """Whether greedy decoding gives every span."""
    likelihood: float | None = None
    """The spans' log-likelihood. An endpoint gives none."""
    tokens: int = 1


Replies = Mapping[Ask, Reply]


@dataclass(frozen=True)
class Trial:
    versions: tuple[tuple[Ask, ...], ...]
    """The published one comes first. A version's likelihood is the sum over its asks."""
    stratum: str = ""
    """An item is compared only with the control items that share this."""


@dataclass(frozen=True)
class Design:
    """A test, fixed before the model is asked anything."""

    name: TestName
    trials: Sequence[Trial]
    odds_allowed: float
    control: Sequence[Trial] = ()
    """Without these, the trials are compared with chance."""

    @property
    def asks(self) -> set[Ask]:
        trials = (*self.trials, *self.control)
        return {ask for trial in trials for version in trial.versions for ask in version}


def following(before: str, hidden: str) -> Ask:
    before = before[-CONTEXT:]
    return Ask(before + hidden, ((len(before), len(before) + len(hidden)),))
