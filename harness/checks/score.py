"""The score, with its uncertainty."""

from dataclasses import replace

from audit.findings import Checked, unscored
from audit.metrics.catalogue import METRICS
from audit.metrics.labels import NO_CLASS, read_labels
from audit.metrics.predictions import Predictions
from audit.metrics.rule import convention_rule
from audit.score.assess import Baseline, Scoring
from audit.score.result import Score
from harness.checks.interface import Check, Record
from harness.errors import InputError


class ScoreCheck(Check[Score | None]):
    def validate(self) -> None:
        """Refuse labels that the metrics cannot score."""
        case, rule, test = self.case, self.case.rule, self.case.data.test
        # A benchmark's own scorer stands in for the primary metric only.
        primary = [] if case.benchmark.scorer else [rule.metric]
        for convention in case.benchmark.conventions.values():
            other = convention_rule(rule, case.benchmark.rule(convention))
            test.score(other, [Predictions((None,) * len(test))])
        for dataset in case.data.held_out.values():
            unanswered = [Predictions((None,) * len(dataset))]
            for metric in (*primary, *case.benchmark.also):
                [scored] = dataset.score(replace(rule, metric=metric), unanswered)
                if dataset is test and metric in primary and not scored.defined:
                    raise InputError(
                        test.table.path,
                        f"label: {metric} has no value, because the test set lacks positive or "
                        "negative cases. Check `label`, `positive` and `where`.",
                    )
        if primary and METRICS[rule.metric].reads in ("class", "probability"):
            plain = replace(rule, positive=None)
            known = read_labels(plain, () if rule.labels else test.labels)
            for name, code in zip(rule.positives, known.encode(rule.positives), strict=True):
                if code == NO_CLASS:
                    problem = f"positive: no label is {name!r}. Name one of the labels."
                    raise InputError(test.table.path, problem)

    def run(self, record: Record) -> Checked[Score | None]:
        case, benchmark = self.case, self.case.benchmark
        if record.receipt is None:
            return unscored("score")
        baselines = [
            Baseline(name, rival.answers.get("test", ()), rival.submission.trains)
            for name, rival in record.baselines.items()
        ]
        scoring = Scoring(case.rule, case.data.test, record.answers, case.submission.trains)
        further = list(case.data.further.values())
        return scoring.assess(further, benchmark.also, benchmark.subgroups, baselines)


CHECK = ScoreCheck
