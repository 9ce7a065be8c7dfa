"""How the folds were made, and each subject's score."""

from audit.findings import Checked, Notes
from audit.folds.result import CrossValidation
from harness.checks.folds import folded
from harness.checks.interface import Check, Record
from harness.config.folds import same_column


class CrossValidationCheck(Check[CrossValidation | None]):
    def run(self, record: Record) -> Checked[CrossValidation | None]:
        benchmark, found, notes = self.case.benchmark, folded(self.case, record), Notes()
        if found is None or (keys := benchmark.folds) is None:
            return Checked(None)
        column = keys.by or keys.column or keys.forward or benchmark.group
        if same_column(column, benchmark.site) and not same_column(column, benchmark.group):
            notes.skip(
                "cross_validation.new_site",
                "The interval is for more cases from these sites. A new site may differ by more.",
                "Compare the folds' scores, or name the site under `group` to resample sites.",
            )
        result = found.assess(
            "forward" if keys.forward else "column" if keys.column else "by",
            column,
            rerun=self.case.submission.rerunnable,
            trains=self.case.submission.trains,
        )
        return notes.checked(notes.take(result))


CHECK = CrossValidationCheck
