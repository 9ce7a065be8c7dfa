"""The score of each fold."""

from audit.findings import Checked
from audit.folds.assess import Folded
from audit.folds.result import FoldScore
from harness.case import Case
from harness.checks.interface import Check, Record


class FoldsCheck(Check[tuple[FoldScore, ...]]):
    def run(self, record: Record) -> Checked[tuple[FoldScore, ...]]:
        found = folded(self.case, record)
        return Checked(found.scores if found else ())


def folded(case: Case, record: Record) -> Folded | None:
    if (folding := case.data.folding) is None:
        return None
    runs = record.answers.get("test", ())
    return Folded(case.rule, folding.whole, case.data.test, folding.folds, runs)


CHECK = FoldsCheck
