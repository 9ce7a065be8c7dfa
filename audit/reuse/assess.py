"""Adjusts an audited score for every look that is known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from audit.findings import Checked, Notes
from audit.metrics.scored import Scored
from audit.reuse import advice
from audit.reuse.adaptivity import assess
from audit.reuse.bounds import figure_length, ladder_length, spending, worst_case
from audit.reuse.disclosure import Disclosure
from audit.reuse.history import History
from audit.reuse.result import Adaptivity, Adjustment, Reuse
from audit.reuse.selection import Looks
from audit.statistics.intervals import estimate


@dataclass(frozen=True, kw_only=True)
class Counts:
    """A team's looks at a test set, beside everyone's."""

    recorded: int
    rationed: int
    """Those of them that spent its budget."""
    declared: int | None
    lossy: bool
    """Its history is known to drop looks."""
    board: int
    teams: int
    budget: int | None
    told: Sequence[Disclosure]
    """Every figure that anyone was told counts, since a team can read a public board."""
    public: bool
    from_log: bool


def assess_reuse(
    name: str, runs: Sequence[Scored], rows: int, counts: Counts, past: History
) -> Checked[Reuse]:
    notes, looks = Notes(), _allowance(counts)
    own = past.adjusted(past.current, past.team, looks).model_copy(
        update={"candidate": name, "interval": estimate(runs).interval}
    )
    best = past.best(past.team)
    team_best = board_top = own if best == past.current else past.adjusted(best, past.team, looks)
    if counts.teams > 1:
        # Nobody fixes in advance how many teams will come, but finished results are all there is.
        everyone = (Looks.fixed if counts.from_log else Looks.running)(counts.board)
        board_top = past.adjusted(past.best(past.everyone), past.everyone, everyone)
    if counts.declared is None:
        notes.skip(
            "reuse.declared",
            "Nobody said how often the test set was used to choose this model, so the score may "
            "be the luckiest of many.",
            "Declare `consultations`, even as 0, or run `benchvet ledger import`.",
        )
    reuse = Reuse(
        **dict(own),
        board_consultations=counts.board,
        recorded=counts.recorded,
        declared=counts.declared,
        teams=counts.teams,
        budget=counts.budget,
        is_floor=counts.public or counts.declared is None or counts.lossy,
        higher_is_better=past.pool.higher_is_better,
        n=runs[0].n,
        worst_case_bound=_worst_case(runs, rows, own, counts, notes),
        adaptivity=_adaptivity(past, notes),
        team_best=team_best,
        board_top=board_top,
        timeline=past.timeline(),
    )
    advice.note_selection(notes, reuse)
    return notes.checked(advice.advised(reuse))


def _allowance(counts: Counts) -> Looks:
    taken = counts.recorded + (counts.declared or 0)
    if counts.budget:
        return Looks(taken, taken + max(counts.budget - counts.rationed, 0), "budget")
    # A declared history is closed, so its length is fixed. Once the looking goes on, it is not.
    if counts.recorded == 1 and (counts.declared or (counts.from_log and counts.declared == 0)):
        return Looks.fixed(taken)
    return Looks.running(taken)


def _worst_case(
    runs: Sequence[Scored], rows: int, own: Adjustment, counts: Counts, notes: Notes
) -> float | None:
    first, cause, declared, told = runs[0], None, counts.declared or 0, counts.told
    if counts.public or any(part.revealed in ("errors", "labels") for part in told):
        cause = "labels"
    elif first.n_groups < rows:
        cause = "grouped"
    elif not all(run.item_scores is not None and run.unit_range for run in runs):
        cause = "metric"
    if cause or own.reported is None or own.selection_bound is None:
        notes.not_checked.append(advice.no_worst_case(cause or "metric"))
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


def _adaptivity(past: History, notes: Notes) -> Adaptivity:
    rows, own = past.pooled(past.team), int(past.rows[past.current])
    theirs = past.pool.take(rows)
    found = assess(theirs, rows.index(own), int(theirs.merits.argmax()))
    if found.status != "adaptive" and len(rows) < len(past.pool):
        # Probes can be sent under many names.
        across = assess(past.pool, own)
        found = across if across.status == "adaptive" or found.status == "not_tested" else found
    advice.note_adaptivity(notes, found, len(past.team))
    return found
