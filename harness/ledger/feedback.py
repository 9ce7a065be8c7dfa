"""Works out what a team is told about one set of predictions."""

import math
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import Any

from audit.data import Answers
from audit.findings import Notes
from audit.folds.plan import REGROUPED
from audit.masks.cases import classes_of
from audit.metrics.scored import Scored
from audit.reuse.declared import MAX_COUNT
from audit.reuse.ladder import climbs
from audit.reuse.result import Revealed
from audit.score.calibration import calibrations
from audit.score.subgroups import rows_by_band
from harness.case import Case
from harness.items.datasets import Dataset
from harness.ledger.answers import Packed, Runs, pack, reader
from harness.ledger.counts import repeats
from harness.ledger.entry import Entry
from harness.ledger.lineage import Lineage
from harness.ledger.outputs import output_digests, tracked_look
from harness.ledger.store import Ledger


def answer(case: Case, ledger: Ledger, lineage: Lineage, answers: Answers, packed: Packed) -> Entry:
    """The entry for this look, not yet written. Its `score` is all that it shows."""
    benchmark, dataset = case.benchmark, case.data.held_out[lineage.today.split]
    runs = answers[dataset.name]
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
    earlier = [e for e in same_answers(case, ledger, lineage, runs) if e.feedback]
    scored = dataset.score(case.rule, runs)
    shown = fmean(run.value for run in scored) if all(run.defined for run in scored) else None
    figures = _figures(case, dataset, runs) if benchmark.feedback == "full" else 1
    outputs = [output_digests(lineage, run) for run in runs]
    detail: dict[str, Any] = {"outputs": outputs[0]} if len(set(runs)) == 1 else {}
    if dataset.name == "test" and benchmark.feedback == "full" and REGROUPED in answers:
        # Their score is shown too, so code that changes only these has looked again.
        keys, follow = lineage.keys[lineage.today.name], benchmark.scorer is not None
        detail[REGROUPED] = pack(keys, answers[REGROUPED], scores_follow=follow).digest
        earlier = [entry for entry in earlier if entry.detail.get(REGROUPED) == detail[REGROUPED]]
        outputs = []  # Nor does a look that was tracked elsewhere cover them.
    tracked = (tracked_look(ledger, lineage, case.team, digests, shown) for digests in outputs)
    if not earlier and (first := next(filter(None, tracked), None)):
        detail["tracked"] = first.number
    revealed: Revealed = "ladder" if benchmark.feedback == "ladder" else "score"
    if benchmark.feedback == "rounded":
        shown = shown and round(shown, benchmark.digits)
        look["digits"] = benchmark.digits
    elif benchmark.feedback == "ladder":
        detail["metric"] = benchmark.metric
        steps = _Steps(case, ledger, lineage, dataset)
        if standing := (earlier and steps.told(earlier[-1])) or steps.unbeaten(scored):
            shown, figures = standing.score, 0
    if any((entry.feedback, entry.score) == (benchmark.feedback, shown) for entry in earlier):
        figures = 0
    return Entry(
        **look,
        revealed="labels" if benchmark.visibility == "public" else revealed,
        feedback=benchmark.feedback,
        looks=0 if earlier or "tracked" in detail else 1,
        figures=figures,
        seeds=len(set(runs)),
        score=shown,
        detail=detail,
    )


def same_answers(case: Case, ledger: Ledger, lineage: Lineage, runs: Runs) -> list[Entry]:
    """The team's entries for these predictions, from before items were added or dropped too."""

    def digest(given: Runs, version: str = lineage.today.name) -> str:
        follow = case.benchmark.scorer is not None
        return pack(lineage.keys[version], given, scores_follow=follow).digest

    digests = {version: digest(runs, version) for version in lineage.unchanged}
    same = (repeats(ledger, lineage, case.team, key) for key in set(digests.values()))
    found = sorted(chain.from_iterable(same), key=lambda entry: entry.number)
    if len(lineage.versions) == len(digests) or any(entry.looks for entry in found):
        return found
    older = ledger.entries(
        f"kind = 'look' AND {lineage.clause} AND team = ? AND source = 'audit'",
        case.team,
    )
    read = reader(ledger, lineage)
    return [
        entry
        for entry in older
        if entry.items not in digests
        and (stored := read((entry.items, entry.key or "")))
        and digest(stored) == digests[lineage.today.name]
    ] + found


@dataclass(frozen=True)
class _Steps:
    """A team's steps up the Ladder. One that a new metric or label has made untrue is void."""

    case: Case
    ledger: Ledger
    lineage: Lineage
    dataset: Dataset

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
        if not step.key or step.items not in self.lineage.unchanged:
            return ()
        held = reader(self.ledger, self.lineage)((step.items, step.key))
        return self.dataset.score(self.case.rule, held or ())

    def _stands(self, step: Entry, holder: tuple[Scored, ...]) -> bool:
        now = fmean(run.value for run in holder) if holder else step.score
        same_metric = step.detail.get("metric") == self.case.benchmark.metric
        return same_metric and math.isclose(now or 0, step.score or 0)


def _figures(case: Case, dataset: Dataset, runs: Runs) -> int:
    """The scores that a full report prints for these predictions."""
    benchmark = case.benchmark
    columns = benchmark.subgroups if dataset.name == "test" else ()
    subgroups = sum(
        len(rows_by_band(dataset.table.text(column), benchmark.bands.get(column, ())))
        for column in columns
    )
    classes = classes_of(case.rule, dataset.labels) if case.rule.masks else case.rule.per_class
    parts = len(case.rule.labels or classes) * (1 + len(benchmark.also))
    curves = calibrations(case.rule, dataset, runs, Notes()) if benchmark.calibration else ()
    points = sum(2 + len(curve.bins) for curve in curves)
    figures = len(runs) + len(benchmark.also) + len(benchmark.conventions)
    figures += subgroups + parts + points
    if dataset.name == "test" and (folding := case.data.folding):
        figures += len(set(dataset.groups or ()))
        return figures * (2 if folding.regrouped else 1) + len(folding.folds)
    return figures
