"""The score, adjusted for the looks that the ledger holds."""

from audit.findings import Checked, unscored
from audit.reuse.assess import Counts, assess_reuse
from audit.reuse.disclosure import Disclosure
from audit.reuse.result import Reuse
from harness.checks.interface import Check, Record
from harness.ledger.history import gather
from harness.ledger.store import open_ledger


class ReuseCheck(Check[Reuse | None]):
    def run(self, record: Record) -> Checked[Reuse | None]:
        case, receipt, team = self.case, record.receipt, self.case.team
        if receipt is None:
            return unscored("reuse")
        runs = case.data.test.score(case.rule, receipt.answers["test"])
        if not all(run.defined for run in runs):
            return unscored("reuse", "There is no score to adjust.", "See why `score` is null.")
        tally, budget = receipt.counts, case.benchmark.budget
        counts = Counts(
            recorded=tally.recorded[team],
            rationed=tally.rationed[team],
            declared=tally.declared.get(team),
            lossy=team in tally.lossy,
            board=tally.board,
            teams=len(tally.teams),
            budget=budget.total if budget else None,
            # A candidate cannot have learned from its own score.
            told=tally.told
            + [
                Disclosure(e.revealed, e.digits, e.seeds, -e.looks, -e.figures)
                for e in receipt.told
            ],
            public=case.benchmark.visibility == "public",
            from_log=case.from_log,
        )
        with open_ledger(case.project) as ledger:
            past = gather(case, ledger, receipt, runs, record.board)
            return assess_reuse(case.submission.name, runs, len(case.data.test), counts, past)


CHECK = ReuseCheck
