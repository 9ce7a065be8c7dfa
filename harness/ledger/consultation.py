"""Reserves a look before a run, and records it before its score is shown."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from audit.data import Answers
from audit.findings import Notes
from audit.report.run import Printed
from audit.reuse.result import ChainHead
from audit.runs.assess import note_refusal
from harness.case import Case
from harness.config.benchmark import Benchmark
from harness.config.plan import Plan
from harness.config.project import Project
from harness.hashing import digest
from harness.items.datasets import Splits
from harness.ledger import answers as stored
from harness.ledger import budget
from harness.ledger.cache import ScoreCache
from harness.ledger.counts import Tally, declared, numbered, repeats, tally
from harness.ledger.entrants import Filed, read_entrants
from harness.ledger.entry import Entry, timestamp
from harness.ledger.feedback import answer, same_answers
from harness.ledger.folds import mark
from harness.ledger.items import Keys, split_keys
from harness.ledger.lineage import Lineage, trace, trace_split, trace_splits
from harness.ledger.plans import binding
from harness.ledger.reserve import opening
from harness.ledger.store import Ledger, open_ledger

_WHOSE = "benchmark = ? AND team = ? AND candidate = ?"


@dataclass(frozen=True)
class Receipt:
    """Proof that a look is on record, with what the submitter may be told of it."""

    shown: float | None
    """The test score under the benchmark's `feedback`: exact, rounded, or the Ladder's."""
    new: bool
    """False if the team had been answered for these predictions before."""
    chain: ChainHead
    consultations: Mapping[str, int]
    """The team's looks at each data set that was answered, this one included."""
    counts: Tally
    """Everyone's looks at the test set, at the moment that this one was recorded."""
    told: tuple[Entry, ...]
    """The team's entries for these predictions."""
    answers: Answers
    test: Lineage


@dataclass(frozen=True)
class Look:
    granted: bool
    """False if nothing could be revealed, so that a run would be wasted."""
    notes: Notes
    """Why it was refused, if it was."""
    _case: Case
    _ledger: Ledger
    _keys: Mapping[str, Keys]
    _token: str

    def record(self, answers: Answers, fingerprint: str) -> Receipt | None:
        """Write the look to disk. None means that nothing may be revealed, and nothing was spent.

        That is so for a failed run, and for a refusal, which raises `budget-exceeded`.
        """
        case, ledger = self._case, self._ledger
        if not self.granted or not answers.get("test"):
            return None
        with ledger.writing():
            budget.release(ledger, self._token)
            lineages = {name: self._trace(name) for name in self._keys if answers.get(name)}
            if "reserve" in lineages and opening(ledger, lineages["reserve"]):
                del lineages["reserve"]
            packed = {
                name: stored.pack(
                    lineage.keys[lineage.today.name],
                    answers[name],
                    scores_follow=case.benchmark.scorer is not None,
                )
                for name, lineage in lineages.items()
            }
            now, drafts = timestamp(), {}
            for name, lineage in lineages.items():
                draft = answer(case, ledger, lineage, answers, packed[name])
                if draft.looks and self._refused(lineage):
                    return None
                detail = draft.detail | {"fingerprint": fingerprint}
                drafts[name] = draft.model_copy(update={"time": now, "detail": detail})
            for name, lineage in lineages.items():
                lineage.enrol(ledger)
                if _is_news(drafts[name], repeats(ledger, lineage, case.team, packed[name].digest)):
                    ledger.append([drafts[name]])
            self._declare(lineages["test"])
            addresses = {
                name: stored.store(ledger, lineages[name], packed[name]) for name in packed
            }
            addresses[_mark(case.benchmark, case.data, lineages["test"])] = ("", "")
            stored.file_entrant(ledger, case.team, case.submission, now, addresses)
            counts = {name: tally(ledger, lineage) for name, lineage in lineages.items()}
            if case.submission.rerunnable and any(draft.looks for draft in drafts.values()):
                ledger.query("INSERT INTO unreported VALUES (?, ?, ?)", *_whose(case))
            told = same_answers(case, ledger, lineages["test"], answers["test"])
            tracked = [entry.detail["tracked"] for entry in told if "tracked" in entry.detail]
            return Receipt(
                shown=drafts["test"].score,
                new=bool(drafts["test"].looks),
                chain=ledger.head(),
                consultations={name: counts[name].consultations(case.team) for name in counts},
                counts=counts["test"],
                told=(*told, *numbered(ledger, tracked).values()),
                answers=answers,
                test=lineages["test"],
            )

    def record_printed(self, printed: Printed | None, fingerprint: str) -> bool:
        """Write down a score that the code worked out itself. False if it may not be revealed."""
        case, ledger = self._case, self._ledger
        if printed is None:
            return True
        with ledger.writing():
            budget.release(ledger, self._token)
            test, key = self._trace("test"), digest([fingerprint, printed.scores, printed.repeat])
            if repeats(ledger, test, case.team, key):
                return True
            if self._refused(test):
                return False
            test.enrol(ledger)
            # It is kept out of `score`, or a figure that nobody checked could top the history.
            note = f"It printed {', '.join(printed.scores)}. benchvet did not score it."
            entry = Entry(
                kind="look",
                items=test.today.name,
                team=case.team,
                candidate=case.submission.name,
                source="printed",
                revealed="labels",
                looks=1,
                figures=len(printed.scores),
                key=key,
                detail={"note": note, "fingerprint": fingerprint},
            )
            ledger.append([entry])
            self._declare(test)
            ledger.query("INSERT INTO unreported VALUES (?, ?, ?)", *_whose(case))
            return True

    def _trace(self, split: str) -> Lineage:
        case = self._case
        return trace(
            self._ledger, case.project, case.submission.benchmark, self._keys[split], self._keys
        )

    def _refused(self, lineage: Lineage) -> bool:
        reason = _refusal(self._case, self._ledger, lineage)
        if reason:
            note_refusal(reason, self.notes)
        return reason is not None

    def _declare(self, test: Lineage) -> None:
        team, count = self._case.team, self._case.submission.consultations
        if count is not None and count > declared(self._ledger, test).get(team, -1):
            entry = Entry(
                kind="declared",
                items=test.today.name,
                team=team,
                candidate=self._case.submission.name,
                source="submission",
                looks=count,
            )
            self._ledger.append([entry])


@contextmanager
def reserve_look(case: Case) -> Iterator[Look]:
    """Hold one of the team's consultations until it is recorded, or the block ends."""
    name = case.submission.benchmark
    keys = split_keys(case.benchmark, case.data)
    with open_ledger(case.project) as ledger, budget.hold_token(ledger) as token:
        granted, notes = True, Notes()
        if case.benchmark.budget:
            with ledger.writing():
                test = trace(ledger, case.project, name, keys["test"], keys)
                if (reason := _refusal(case, ledger, test)) is None:
                    budget.hold(ledger, token, name, case.team)
                # Only the run can show whether it repeats an earlier look, which is free.
                elif not tally(ledger, test).rationed[case.team]:
                    note_refusal(reason, notes)
                    granted = False
        yield Look(granted, notes, case, ledger, keys, token)


def awaits_report(case: Case) -> bool:
    """Whether a run of this submission spent a look, and the audit then failed."""
    with open_ledger(case.project) as ledger:
        return bool(ledger.query(f"SELECT 1 FROM unreported WHERE {_WHOSE}", *_whose(case)))


def mark_reported(case: Case) -> None:
    with open_ledger(case.project) as ledger:
        ledger.query(f"DELETE FROM unreported WHERE {_WHOSE}", *_whose(case))


def entrants(project: Project, name: str, splits: Splits) -> list[Filed]:
    """Every submission on record, oldest first. Reserve answers appear once it is unsealed."""
    with open_ledger(project) as ledger:
        lineages = trace_splits(ledger, project, name, splits)
        if "reserve" in lineages and not opening(ledger, lineages["reserve"]):
            del lineages["reserve"]
        folds = _mark(project.benchmark(name), splits, lineages["test"])
        return read_entrants(ledger, lineages, ScoreCache(project), folds)


def registered_plan(project: Project, name: str, splits: Splits, team: str) -> Plan | None:
    with open_ledger(project) as ledger:
        bound = binding(ledger, trace_split(ledger, project, name, splits, "test"), team)
    return bound.plan if bound else None


def _mark(benchmark: Benchmark, data: Splits, test: Lineage) -> str:
    return mark(benchmark, data, test.keys[test.today.name])


def _whose(case: Case) -> tuple[str, str, str]:
    return case.submission.benchmark, case.team, case.submission.name


def _refusal(case: Case, ledger: Ledger, lineage: Lineage) -> str | None:
    held = 0
    if lineage.today.split == "test":
        held = budget.live_holds(ledger, case.submission.benchmark, case.team)
    return budget.refusal(ledger, lineage, case.team, case.benchmark.budget, held)


def _is_news(draft: Entry, earlier: list[Entry]) -> bool:
    """A repeat is written down only if it has a new name or gave more away."""
    known = {(entry.candidate, entry.revealed) for entry in earlier}
    new = draft.figures or draft.looks or "tracked" in draft.detail
    return bool(new) or (draft.candidate, draft.revealed) not in known
