"""Turns a model's replies into hits and misses."""

from collections.abc import Sequence

import numpy as np

from audit.arrays import Floats
from audit.probe.exact import Outcome
from audit.probe.trials import Ask, Design, Replies, Trial

Sides = tuple[list[Outcome], list[Outcome]]
"""Those of the items, and those of the control."""


def outcomes(design: Design, replies: Replies, references: Sequence[Replies] = ()) -> Sides:
    trials, n = [*design.trials, *design.control], len(design.trials)
    if design.name == "twin":
        found = lower_losses(losses(trials, replies), [losses(trials, one) for one in references])
    elif design.name == "recital":
        found = [Outcome(replies[one.versions[0][0]].recited, (), one.stratum) for one in trials]
    else:
        found = [_contest(trial, replies) for trial in trials]
    return found[:n], found[n:]


def losses(trials: Sequence[Trial], replies: Replies) -> Floats:
    """For each token."""
    given = (replies[trial.versions[0][0]] for trial in trials)
    return np.array([-(one.likelihood or 0) / max(one.tokens, 1) for one in given])


def lower_losses(own: Floats, references: Sequence[Floats]) -> list[Outcome]:
    """A hit is a loss in the lower half, net of what the references' losses predict.

    The fit does not know which side an item is on, so a permutation test stays exact.
    """
    if references:
        known = np.column_stack([np.ones(len(own)), *references])
        own = np.round(own - known @ np.linalg.lstsq(known, own)[0], 9)
    return [Outcome(bool(hit)) for hit in own < np.median(own)]


def _contest(trial: Trial, replies: Replies) -> Outcome:
    """A hit is the published version coming first."""

    def merit(ask: Ask) -> float:
        reply = replies[ask]
        return reply.recited if reply.likelihood is None else reply.likelihood

    merits = tuple(sum(map(merit, version)) for version in trial.versions)
    return Outcome(merits[0] == max(merits), merits, trial.stratum)
