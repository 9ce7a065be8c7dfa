"""Works out what a team is told about one set of predictions."""

from statistics import fmean
from typing import Any

from audit.reuse.ladder import climbs
from audit.reuse.result import Revealed
from audit.scoring.scored import Scored
from harness.case import Case
from harness.datasets import Dataset
from harness.ledger.answers import Packed, Runs, reader
from harness.ledger.counts import repeats
from harness.ledger.entry import Entry
from harness.ledger.items import Keys, Lineage
from harness.ledger.store import Ledger
from harness.stages.scoring import score_runs


def answer(
    case: Case, ledger: Ledger, lineage: Lineage, keys: Keys, runs: Runs, packed: Packed
) -> Entry:
    """The entry for this look, not yet written. Its `score` is all that it shows."""
    benchmark, dataset = case.benchmark, keys.dataset
    look: dict[str, Any] = {
        "kind": "look",
        "items": lineage.today.name,
        "team": case.team,
        "candidate": case.submission.name,
        "source": "audit",
        "key": packed.digest,
    }
    if dataset.name == "reserve" or (dataset.name != "test" and benchmark.feedback != "full"):
        return Entry(**look)
    earlier = [e for e in repeats(ledger, lineage, case.team, packed.digest) if e.feedback]
    scored = score_runs(case, dataset, runs)
    shown = fmean(run.value for run in scored) if all(run.defined for run in scored) else None
    figures = _figures(case, dataset, len(runs)) if benchmark.feedback == "full" else 1
    revealed: Revealed = "ladder" if benchmark.feedback == "ladder" else "score"
    if benchmark.feedback == "rounded":
        shown = shown and round(shown, benchmark.digits)
        look["digits"] = benchmark.digits
    elif benchmark.feedback == "ladder" and earlier:
        shown, figures = earlier[-1].score, 0
    elif benchmark.feedback == "ladder":
        standing = _unbeaten(case, ledger, lineage, keys, scored)
        if standing:
            shown, figures = standing.score, 0
    if any((entry.feedback, entry.score) == (benchmark.feedback, shown) for entry in earlier):
        figures = 0
    return Entry(
        **look,
        revealed="labels" if benchmark.visibility == "public" else revealed,
        feedback=benchmark.feedback,
        looks=0 if earlier else 1,
        figures=figures,
        seeds=len(set(runs)),
        score=shown,
    )


def _unbeaten(
    case: Case, ledger: Ledger, lineage: Lineage, keys: Keys, scored: tuple[Scored, ...]
) -> Entry | None:
    """The team's last step up the Ladder, if these runs do not climb above it."""
    steps = ledger.entries(
        f"""kind = 'look' AND {lineage.clause} AND team = ? AND source = 'audit'
        AND feedback = 'ladder' AND figures > 0""",
        case.team,
    )
    step = steps[-1] if steps else None
    if step is None or step.score is None:
        return None
    holder = None
    # Once items are added or dropped, the old predictions no longer pair with the new.
    if step.key and step.items == lineage.today.name:
        held = reader(ledger, lineage, keys)((step.items, step.key))
        holder = score_runs(case, keys.dataset, held or ())
    return None if climbs(scored, step.score, holder) else step


def _figures(case: Case, dataset: Dataset, seeds: int) -> int:
    """The scores that a full report prints for these predictions."""
    benchmark = case.benchmark
    columns = benchmark.subgroups if dataset.name == "test" else ()
    subgroups = sum(len(set(dataset.table.text(column))) for column in columns)
    return seeds + len(benchmark.also) + len(benchmark.conventions) + subgroups
