"""What the training and test data share."""

from functools import cached_property

from audit.findings import Checked
from audit.folds.leakage import FoldLeaks
from audit.folds.plan import REGROUPED
from audit.leakage.assess import assess_splits
from audit.leakage.overlap import Overlap
from audit.leakage.result import Leakage
from harness.checks.interface import Check, Record
from harness.items.overlap import benchmark_overlap, fold_leaks


class LeakageCheck(Check[Leakage | None]):
    def validate(self) -> None:
        """Read every subject, time and file that is compared."""
        self._folds or self._overlap  # noqa: B018

    def run(self, record: Record) -> Checked[Leakage | None]:
        case, test = self.case, self.case.data.test
        named = case.benchmark.unavailable
        given = [name for name in named if test.table.find(name) in test.input_columns]
        labels = set(map(test.table.find, case.benchmark.label_columns))
        unlabelled = [name for name in test.table.frame if name not in labels]
        ungrouped = unlabelled if case.benchmark.unsaid("group") else []
        runs = record.answers.get("test", ())
        case.progress.step("Comparing the splits")
        if self._folds:
            again = REGROUPED in record.answers
            return self._folds.assess(case.rule, test, runs, given, ungrouped, regrouped=again)
        return assess_splits(
            self._overlap, case.rule, case.data.train, test, runs, given, ungrouped
        )

    @cached_property
    def _folds(self) -> FoldLeaks | None:
        case, folding = self.case, self.case.data.folding
        if folding is None:
            return None
        return fold_leaks(case.benchmark, case.data, folding.folds, case.progress)

    @cached_property
    def _overlap(self) -> Overlap | None:
        case, data = self.case, self.case.data
        if data.train is None:
            return None
        return benchmark_overlap(case.benchmark, data.train, data.test, case.progress)


CHECK = LeakageCheck
