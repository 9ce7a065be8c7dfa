"""Works out what a team is told about one set of predictions."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from audit.metrics.scored import Scored
from audit.reuse.ladder import climbs
from audit.reuse.result import Revealed
from harness.case import Case
from harness.items.datasets import Dataset
from harness.ledger.answers import Packed, Runs, pack, reader
from harness.ledger.counts import repeats
from harness.ledger.entry import MAX_COUNT, Entry
from harness.ledger.items import Keys, Lineage
from harness.ledger.store import Ledger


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
    earlier = [e for e in same_answers(case, ledger, lineage, keys, packed) if e.feedback]
    scored = dataset.score(case.rule, runs)
    shown = fmean(run.value for run in scored) if all(run.defined for run in scored) else None
    figures = _figures(case, dataset, len(runs)) if benchmark.feedback == "full" else 1
    revealed: Revealed = "ladder" if benchmark.feedback == "ladder" else "score"
    if benchmark.feedback == "rounded":
        shown = shown and round(shown, benchmark.digits)
        look["digits"] = benchmark.digits
    elif benchmark.feedback == "ladder":
        look["detail"] = {"metric": benchmark.metric}
        steps = _Steps(case, ledger, lineage, keys)
        if standing := (earlier and steps.told(earlier[-1])) or steps.unbeaten(scored):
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


def same_answers(
    case: Case, ledger: Ledger, lineage: Lineage, keys: Keys, packed: Packed
) -> list[Entry]:
    """The team's entries for these predictions, from before items were added or dropped too."""
    found = repeats(ledger, lineage, case.team, packed.digest)
    if len(lineage.versions) == 1 or any(entry.looks for entry in found):
        return found
    older = ledger.entries(
        f"kind = 'look' AND {lineage.clause} AND items != ? AND team = ? AND source = 'audit'",
        lineage.today.name,
        case.team,
    )
    read, today = reader(ledger, lineage, keys), keys.under(lineage.today)
    follow = case.benchmark.scorer is not None
    return [
        entry
        for entry in older
        if (runs := read((entry.items, entry.key or "")))
        and pack(today, runs, scores_follow=follow).digest == packed.digest
    ] + found


@dataclass(frozen=True)
class _Steps:
    """A team's steps up the Ladder. One that a new metric or label has made untrue is void."""

    case: Case
    ledger: Ledger
    lineage: Lineage
    keys: Keys

    def told(self, look: Entry) -> Entry | None:
        """The look, if the score that it showed still stands."""
        step = self._last(until=look.number)
        return look if step is None or self._stands(step, self._holder(step)) else None

    def unbeaten(self, scored: tuple[Scored, ...]) -> Entry | None:
        """The last step, if these runs do not climb above it."""
        step = self._last(until=MAX_COUNT)
        if step is None or step.score is None:
            return None
        holder = self._holder(step)
        holds = self._stands(step, holder) and not climbs(scored, step.score, holder)
        return step if holds else None

    def _last(self, until: int) -> Entry | None:
        steps = self.ledger.entries(
            f"""kind = 'look' AND {self.lineage.clause} AND team = ? AND source = 'audit'
            AND feedback = 'ladder' AND figures > 0 AND +number <= ?""",
            self.case.team,
            until,
        )
        return steps[-1] if steps else None

    def _holder(self, step: Entry) -> tuple[Scored, ...]:
        # Once items are added or dropped, the old predictions no longer pair with the new.
        if not step.key or step.items != self.lineage.today.name:
            return ()
        held = reader(self.ledger, self.lineage, self.keys)((step.items, step.key))
        return self.keys.dataset.score(self.case.rule, held or ())

    def _stands(self, step: Entry, holder: tuple[Scored, ...]) -> bool:
        now = fmean(run.value for run in holder) if holder else step.score
        same_metric = step.detail.get("metric") == self.case.benchmark.metric
        return same_metric and math.isclose(now or 0, step.score or 0)


def _figures(case: Case, dataset: Dataset, seeds: int) -> int:
    """The scores that a full report prints for these predictions."""
    benchmark = case.benchmark
    columns = benchmark.subgroups if dataset.name == "test" else ()
    subgroups = sum(len(set(dataset.table.text(column))) for column in columns)
    return seeds + len(benchmark.also) + len(benchmark.conventions) + subgroups
