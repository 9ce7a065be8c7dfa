"""The adjustment with no ledger: from one score and a count, or from a table of results."""

import math

import numpy as np

from audit.findings import Finding, Notes
from audit.reuse import advice
from audit.reuse.adaptivity import assess
from audit.reuse.bounds import Measurement, figure_length, worst_case
from audit.reuse.pool import Pool
from audit.reuse.result import Adaptivity, Moment, Reuse
from audit.reuse.selection import Looks, adjust
from audit.reuse.timeline import thinned
from audit.saturation.results import Results
from audit.values import NotChecked


class ReuseAnswer(Reuse):
    """What `benchvet reuse` prints."""

    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()


def from_count(
    chosen: Measurement, n: int | None, consultations: int, *, public: bool
) -> ReuseAnswer:
    adjusted = adjust(None, chosen, Looks.fixed(consultations), np.random.default_rng(0))
    cause = "labels" if public else None if chosen.size else "metric"
    reuse = Reuse(**dict(adjusted), n=n, higher_is_better=chosen.higher_is_better, is_floor=public)
    return _answer(reuse, Notes(), cause, binary=True)


def from_results(
    results: Results, consultations: int | None, notes: Notes, *, public: bool
) -> ReuseAnswer:
    """Adjust the best score. Without per-item results, the scores must be shares of `n_items`."""
    order = np.argsort([entry.date or "~" for entry in results.entries], kind="stable")
    scores, merits = results.scores[order], results.merits[order]
    best, pool = int(merits.argmax()), None
    if results.item_scores is not None:
        groups = results.group_codes if results.groups else None
        pool = Pool.of_items(results.item_scores[order], groups, results.higher_is_better)
    elif results.runs is not None:
        pool = Pool.of_runs([results.runs[row] for row in order])
    if pool:
        chosen = pool.measured(best)
    else:
        n = results.n_items or 1
        chosen = Measurement.proportion(scores[best], n, results.higher_is_better)
    looks = Looks.fixed(max(consultations or 0, len(scores)))
    entries = [results.entries[row] for row in order]
    rng = np.random.default_rng(0)
    adjusted = adjust(entries[best].name, chosen, looks, rng, scores=scores, pool=pool)
    reuse = Reuse(
        **dict(adjusted),
        n=pool.n if pool else results.n_items,
        higher_is_better=results.higher_is_better,
        is_floor=public or consultations is None,
        adaptivity=assess(pool, best, len(pool) - 1) if pool else None,
        timeline=tuple(
            Moment(number=row + 1, time=e.date, team=e.team, candidate=e.name, score=scores[row])
            for row in thinned(merits, best)
            for e in [entries[row]]
        ),
    )
    is_mean = results.item_scores is not None or pool is None
    cause = None if chosen.size and is_mean else "metric"
    cause = "labels" if public else "grouped" if pool and pool.n_groups < pool.n else cause
    return _answer(reuse, notes, cause, binary=pool is None or pool.binary)


def _answer(reuse: Reuse, notes: Notes, cause: str | None, *, binary: bool) -> ReuseAnswer:
    bound = None
    if cause or reuse.n is None or reuse.reported is None or reuse.selection_bound is None:
        notes.not_checked.append(advice.no_worst_case(cause or "metric"))
    else:
        looks = reuse.consultations
        nats = math.log(looks) + (looks - 1) * figure_length(reuse.n + 1 if binary else None)
        bound = worst_case(reuse.reported, reuse.n, nats, reuse.higher_is_better)
        bound = (min if reuse.higher_is_better else max)(bound, reuse.selection_bound)
    adaptivity = reuse.adaptivity or Adaptivity(status="not_tested")
    advice.note_adaptivity(notes, adaptivity, reuse.consultations)
    reuse = reuse.model_copy(update={"worst_case_bound": bound, "adaptivity": adaptivity})
    return ReuseAnswer(
        **dict(advice.advised(reuse)),
        findings=tuple(notes.findings),
        not_checked=tuple(notes.not_checked),
    )
