"""The score with folds by subject, where the benchmark's own folds split one."""

from audit.findings import Checked
from audit.folds.plan import REGROUPED
from audit.folds.regrouped import Regrouping, not_regrouped
from audit.folds.result import Regrouped
from audit.score.assess import Baseline, Scoring
from harness.checks.interface import Check, Record
from harness.items.overlap import fold_leaks


class RegroupedCheck(Check[Regrouped | None]):
    def run(self, record: Record) -> Checked[Regrouped | None]:
        case, benchmark, folding = self.case, self.case.benchmark, self.case.data.folding
        if not (folding and folding.splits_groups and benchmark.folds and benchmark.group):
            return Checked(None)
        if not (runs := record.answers.get(REGROUPED)):
            return not_regrouped(
                asked=benchmark.folds.regroup,
                possible=bool(folding.regrouped),
                rerunnable=case.submission.rerunnable,
            )
        baselines = [
            Baseline(
                name, rival.answers[REGROUPED], rival.submission.trains and not rival.deterministic
            )
            for name, rival in record.baselines.items()
            if REGROUPED in rival.answers
        ]
        scoring = Scoring(
            case.rule,
            case.data.test,
            {"test": runs},
            case.submission.trains,
            calibration=benchmark.calibration,
            deterministic=record.deterministic,
        )
        return Regrouping(
            scoring,
            record.answers["test"],
            len(folding.regrouped),
            benchmark.group,
            case.submission.claim.score,
            len(fold_leaks(benchmark, case.data, folding.regrouped, case.progress).leaked),
            benchmark.margin,
        ).assess(benchmark.also, baselines)


CHECK = RegroupedCheck
