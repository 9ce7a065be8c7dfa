"""The score, with its uncertainty."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from audit.cells import listed
from audit.findings import Checked, unscored
from audit.metrics.catalogue import METRICS
from audit.metrics.labels import NO_CLASS, read_labels
from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError, Rule, convention_rule
from audit.score.assess import Baseline, Scoring
from audit.score.result import Score
from audit.score.secondary import per_label
from audit.score.subgroups import rows_by_band
from harness.checks.interface import Check, Record
from harness.errors import InputError
from harness.formats.table import Table
from harness.items.datasets import Dataset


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
                        f"label: {metric} has no value, because the test set lacks "
                        f"{_lacking(rule, test)}. Check `label`, `positive` and `where`.",
                    )
        for dataset in case.data.held_out.values():
            _check_bands(case.benchmark.bands, dataset.table)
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
            Baseline(
                name,
                rival.answers.get("test", ()),
                rival.submission.trains and not rival.deterministic,
            )
            for name, rival in record.baselines.items()
        ]
        scoring = Scoring(
            case.rule,
            case.data.test,
            record.answers,
            case.submission.trains,
            bands=benchmark.bands,
            calibration=benchmark.calibration,
            deterministic=record.deterministic,
        )
        further = list(case.data.further.values())
        return scoring.assess(further, benchmark.also, benchmark.subgroups, baselines)


def _check_bands(bands: Mapping[str, Sequence[float]], table: Table) -> None:
    for column in filter(table.find, bands):
        try:
            rows_by_band(table.text(column), bands[column])
        except LabelError as error:
            raise InputError(table.path, f"bands.{column}: {error}") from None


def _lacking(rule: Rule, test: Dataset) -> str:
    if METRICS[rule.metric].reads == "risk":
        return "an event that another case outlives"
    parts = per_label(rule, test, [Predictions((None,) * len(test))])
    names = [part.name for part in parts if part.value is None]
    return "positive or negative cases" + (f" of {listed(names)}" if names else "")


CHECK = ScoreCheck
