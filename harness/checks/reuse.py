"""Adjusts a score for the looks that the ledger holds."""

import math
from collections.abc import Sequence

from audit.metrics.scored import Scored
from audit.reuse import advice
from audit.reuse.adaptivity import assess
from audit.reuse.bounds import figure_length, ladder_length, spending, worst_case
from audit.reuse.disclosure import Disclosure
from audit.reuse.result import Adaptivity, Adjustment, Reuse
from audit.reuse.selection import Looks
from audit.statistics.intervals import estimate
from harness.case import Case, Entrant
from harness.checks.score import score_runs
from harness.ledger.consultation import Receipt
from harness.ledger.counts import Tally
from harness.ledger.history import History, gather
from harness.ledger.store import open_ledger


def measure_reuse(case: Case, receipt: Receipt | None, entrants: Sequence[Entrant]) -> Reuse | None:
    runs = score_runs(case, case.data.test, receipt.answers["test"]) if receipt else ()
    if receipt is None or not all(run.defined for run in runs):
        case.notes.skip("reuse", "There is no score to adjust.", "See why `score` is null.")
        return None
    counts = receipt.counts
    looks = _allowance(case, counts)
    with open_ledger(case.project) as ledger:
        past = gather(case, ledger, receipt, runs, entrants)
        own = past.adjusted(past.current, past.team, looks).model_copy(
            update={"candidate": case.submission.name, "interval": estimate(runs).interval}
        )
        best = past.best(past.team)
        team_best = board_top = (
            own if best == past.current else past.adjusted(best, past.team, looks)
        )
        if len(counts.teams) > 1:
            # Nobody fixes in advance how many teams will come.
            top = past.best(past.everyone)
            board_top = past.adjusted(top, past.everyone, Looks.running(counts.board))
        timeline = past.timeline()
    declared = counts.declared.get(case.team)
    if declared is None:
        case.notes.skip(
            "reuse.declared",
            "Looks outside the ledger are unknown, so the adjustment may be too small.",
            "Give --consultations."
            if case.from_log
            else "Declare `consultations`, even as 0, or run `benchvet ledger import`.",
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
        worst_case_bound=_worst_case(case, runs, own, receipt),
        adaptivity=_adaptivity(case, past),
        team_best=team_best,
        board_top=board_top,
        timeline=timeline,
    )
    return advice.advised(reuse)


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
    case: Case, runs: Sequence[Scored], own: Adjustment, receipt: Receipt
) -> float | None:
    """Every figure that anyone was told counts, since a team can read a public board."""
    declared = receipt.counts.declared.get(case.team, 0)
    # A candidate cannot have learned from its own score.
    told = receipt.counts.told + [
        Disclosure(e.revealed, e.digits, e.seeds, -e.looks, -e.figures) for e in receipt.told
    ]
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
    ladder = [part for part in told if part.revealed == "ladder"]
    steps = sum(part.figures for part in ladder)
    if asked := max(sum(part.looks for part in ladder), steps):
        nats += ladder_length(asked, steps, length(max(part.seeds for part in ladder)))
    bound = worst_case(own.reported, first.n, nats, first.higher_is_better)
    return (min if first.higher_is_better else max)(bound, own.selection_bound)


def _adaptivity(case: Case, past: History) -> Adaptivity:
    rows, own = past.pooled(past.team), int(past.rows[past.current])
    theirs = past.pool.take(rows)
    found = assess(theirs, rows.index(own), int(theirs.merits.argmax()))
    if found.status != "adaptive" and len(rows) < len(past.pool):
        # Probes can be sent under many names.
        across = assess(past.pool, own)
        found = across if across.status == "adaptive" or found.status == "not_tested" else found
    advice.note_adaptivity(case.notes, found, len(past.team))
    return found
