"""The score of a suite, from those of its tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from audit.findings import Notes
from audit.score.result import Comparison, Score, outcome
from audit.suite.average import Stratum, Weighting
from audit.suite.result import Task


def suite_score(
    metric: str,
    weighting: Weighting,
    strata: Sequence[Stratum],
    tasks: Sequence[Task],
    notes: Notes,
) -> Score:
    """A task with no score is certain of its worst one, and adds no variance."""
    scores, values = [task.score for task in tasks], [task.counted for task in tasks]
    seeds = max((len(score.per_seed) for score in scores if score), default=0)
    # Logs may differ in their number of epochs.
    per_seed = np.array(
        [
            s.per_seed if s and len(s.per_seed) == seeds else [v] * seeds
            for s, v in zip(scores, values, strict=True)
        ]
    ).T
    intervals = [s.interval if s else (v, v) for s, v in zip(scores, values, strict=True)]
    interval = error = None
    if all(intervals):
        shared = weighting.shared_by_seeds(per_seed)
        interval = weighting.interval(values, list(filter(None, intervals)), shared)
        errors = np.array([(s.standard_error or 0) if s else 0 for s in scores])
        error = float(np.sqrt(weighting.slopes**2 @ errors**2 + shared))
    else:
        notes.skip("score.interval", "A task's own score has no interval.", "See its report.")
    value = float(weighting.total(np.array(values)))
    return Score(
        metric=metric,
        higher_is_better=weighting.higher_is_better,
        value=value,
        n=sum(one.n for one in strata),
        missing=sum(s.missing if s else one.n for s, one in zip(scores, strata, strict=True)),
        missing_rule="A task with no score counts as if every item were unanswered.",
        interval=interval,
        standard_error=error,
        per_seed=tuple(weighting.total(per_seed).tolist()) if seeds else (),
        comparisons=tuple(_comparisons(value, replace(weighting, offset=0), scores)),
    )


def _comparisons(
    value: float, gaps: Weighting, scores: Sequence[Score | None]
) -> Iterator[Comparison]:
    """With each baseline that every task has."""
    by_name = [{one.baseline: one for one in s.comparisons} if s else {} for s in scores]
    for name in (name for name in by_name[0] if all(name in task for task in by_name)):
        parts = [task[name] for task in by_name]
        differences, intervals = [p.difference for p in parts], [p.interval for p in parts]
        known = list(filter(None, intervals))
        interval = gaps.interval(differences, known) if all(intervals) else None
        gap = float(gaps.total(np.array(differences)))
        yield Comparison(
            baseline=name,
            baseline_value=value - gap,
            difference=gap,
            interval=interval,
            p_value=None,
            outcome=outcome(interval, gaps.higher_is_better),
        )
