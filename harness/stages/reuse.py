"""Adjusts a score for the looks that the ledger holds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.reuse import advice
from audit.reuse.adaptivity import assess
from audit.reuse.bounds import Measured, figure_length, ladder_length, spending, worst_case
from audit.reuse.pool import Pool
from audit.reuse.result import Adaptivity, Adjustment, Moment, Reuse
from audit.reuse.selection import Looks, adjust
from audit.reuse.timeline import thinned
from audit.scoring.answers import Floats
from audit.scoring.intervals import estimate
from audit.scoring.scored import Scored
from harness.case import Case, Entrant
from harness.ledger.counts import Disclosure, Taken, Tally, disclosures, history, tally
from harness.ledger.store import open_ledger
from harness.stages.consultation import Receipt
from harness.stages.scoring import score_runs


@dataclass(frozen=True)
class _History:
    """Every look, with as much as is known of each."""

    looks: list[Taken]
    scores: Floats
    """NaN where unknown."""
    pool: Pool
    pooled: dict[int, int]
    """For a look whose predictions are on record, their row in the pool."""
    own: int

    def adjusted(self, look: int, among: list[int], looks: Looks) -> Adjustment:
        rows = [self.pooled[index] for index in among if index in self.pooled]
        scores = self.scores[among]
        return adjust(
            self.looks[look].candidate,
            self.measured(look, rows),
            looks,
            np.random.default_rng(0),
            scores=scores[~np.isnan(scores)],
            pool=self.pool.take(rows),
        )

    def measured(self, look: int, rows: list[int]) -> Measured:
        row = self.pooled.get(look, self.pooled[self.own])
        found = self.pool.take(rows).measured(rows.index(row))
        return found if look in self.pooled else found.at(float(self.scores[look]))

    def best(self, among: list[int]) -> int:
        sign = 1 if self.pool.higher_is_better else -1
        return among[int(np.nanargmax(sign * self.scores[among]))]


def measure_reuse(case: Case, receipt: Receipt | None, entrants: Sequence[Entrant]) -> Reuse | None:
    runs = score_runs(case, case.data.test, receipt.answers["test"]) if receipt else ()
    if receipt is None or not all(run.defined for run in runs):
        case.notes.skip("reuse", "There is no score to adjust.", "See why `score` is null.")
        return None
    with open_ledger(case.project) as ledger:
        # One snapshot, so that the counts agree with each other while other audits write.
        ledger.query("BEGIN")
        counts, taken = tally(ledger, receipt.test), history(ledger, receipt.test)
        told = disclosures(ledger, receipt.test, case.team, receipt.digest)
    past = _gather(case, receipt, runs, taken, entrants)
    everyone = list(range(len(taken)))
    team = [index for index in everyone if taken[index].team == case.team]
    looks = _allowance(case, counts)
    own = past.adjusted(past.own, team, looks)
    own = own.model_copy(update={"interval": estimate(runs).interval})
    best = past.best(team)
    team_best = own if best == past.own else past.adjusted(best, team, looks)
    board_top = team_best
    if len(counts.teams) > 1:
        # Nobody fixes in advance how many teams will come.
        board_top = past.adjusted(past.best(everyone), everyone, Looks.running(counts.board))
    declared = counts.declared.get(case.team)
    if declared is None:
        case.notes.skip(
            "reuse.declared",
            "Looks outside the ledger are unknown, so the adjustment may be too small.",
            "Declare `consultations`, even as 0, or run `benchvet ledger import`.",
        )
    public = case.benchmark.visibility == "public"
    reuse = Reuse(
        **dict(own),
        board_consultations=counts.board,
        recorded=counts.recorded[case.team],
        declared=declared,
        teams=len(counts.teams),
        budget=case.benchmark.budget.total if case.benchmark.budget else None,
        is_floor=public or declared is None or case.team in counts.lossy,
        higher_is_better=past.pool.higher_is_better,
        n=runs[0].n,
        worst_case_bound=_worst_case(case, runs, own, told, declared or 0),
        adaptivity=_adaptivity(case, past, team),
        team_best=team_best,
        board_top=board_top,
        timeline=_timeline(case.team, past),
    )
    return advice.advised(reuse)


def _gather(
    case: Case,
    receipt: Receipt,
    runs: Sequence[Scored],
    taken: list[Taken],
    entrants: Sequence[Entrant],
) -> _History:
    on_record = {(entrant.team, entrant.name, entrant.time): entrant for entrant in entrants}
    scores = np.array([None if t.feedback == "ladder" else t.shown for t in taken], dtype=float)
    scored, own = {}, 0
    for index, look in enumerate(taken):
        if look.source != "audit":
            continue
        entrant = on_record.get((look.team, look.candidate, look.time))
        if (look.team, look.key) == (case.team, receipt.digest):
            scored[index], own = runs, index
        # Items added since would count against it, and hide how it fared when it was chosen.
        elif entrant and receipt.test.versions[look.items].n >= receipt.test.today.n:
            theirs = score_runs(case, case.data.test, entrant.answers.get("test", ()))
            if theirs and all(run.defined and run.metric == runs[0].metric for run in theirs):
                scored[index] = theirs
    pool = Pool.of_runs(list(scored.values()))
    scores[list(scored)] = pool.scores
    return _History(taken, scores, pool, {index: row for row, index in enumerate(scored)}, own)


def _allowance(case: Case, counts: Tally) -> Looks:
    taken, budget = counts.consultations(case.team), case.benchmark.budget
    if budget and budget.total:
        return Looks(taken, taken + max(budget.total - counts.rationed[case.team], 0), "budget")
    # A declared history is closed, so its length is fixed. Once the looking goes on, it is not.
    declared = counts.declared.get(case.team)
    if counts.recorded[case.team] == 1 and (declared or (case.from_log and declared == 0)):
        return Looks.fixed(taken)
    return Looks.running(taken)


def _worst_case(
    case: Case, runs: Sequence[Scored], own: Adjustment, told: list[Disclosure], declared: int
) -> float | None:
    first, cause = runs[0], None
    if case.benchmark.visibility == "public" or any(
        part.revealed in ("errors", "labels") for part in told
    ):
        cause = "labels"
    elif first.n_groups < len(case.data.test):
        cause = "grouped"
    elif not all(run.item_scores is not None and run.unit_range for run in runs):
        cause = "metric"
    if cause or own.reported is None or own.selection_bound is None:
        case.notes.not_checked.append(advice.no_worst_case(cause or "metric"))
        return None
    binary = all(run.successes is not None for run in runs)

    def length(seeds: int = 1, digits: int | None = None) -> float:
        return figure_length(first.n * seeds + 1 if binary else None, digits)

    answers = declared + sum(part.looks for part in told)
    nats = math.log(spending(answers + 1) if own.allowance == "running" else own.allowed_for)
    nats += declared * length()
    nats += sum(p.figures * length(p.seeds, p.digits) for p in told if p.revealed == "score")
    if ladder := [part for part in told if part.revealed == "ladder"]:
        steps = sum(part.figures for part in ladder)
        asked = max(sum(part.looks for part in ladder), steps)
        nats += ladder_length(asked, steps, length(max(part.seeds for part in ladder)))
    bound = worst_case(own.reported, first.n, nats, first.higher_is_better)
    return (min if first.higher_is_better else max)(bound, own.selection_bound)


def _adaptivity(case: Case, past: _History, team: list[int]) -> Adaptivity:
    rows = [past.pooled[index] for index in team if index in past.pooled]
    own, theirs = past.pooled[past.own], past.pool.take(rows)
    found = assess(theirs, rows.index(own), int(theirs.merits.argmax()))
    if found.status != "adaptive" and len(rows) < len(past.pool):
        # Probes can be sent under many names.
        across = assess(past.pool, own)
        found = across if across.status == "adaptive" or found.status == "not_tested" else found
    advice.note_adaptivity(case.notes, found, len(team))
    return found


def _timeline(team: str, past: _History) -> tuple[Moment, ...]:
    numbers = np.cumsum([look.looks for look in past.looks])
    merits = past.scores if past.pool.higher_is_better else -past.scores
    return tuple(
        Moment(
            number=numbers[index],
            time=look.time,
            team=look.team,
            candidate=look.candidate,
            source=look.source,
            own=look.team == team,
            score=None if np.isnan(past.scores[index]) else past.scores[index],
            shown=look.shown,
        )
        for index in thinned(merits, past.own)
        for look in [past.looks[index]]
    )
