"""A suite wraps the single audit: one for each task, and one report of them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from audit.claims.result import Stated
from audit.metrics.predictions import Predictions
from audit.metrics.scored import Scored, constant_score
from audit.report.model import Report
from audit.report.run import RunnerName
from audit.suite.assess import Suite, suite_report
from audit.suite.average import Stratum
from harness.case import Case
from harness.config.benchmark import Benchmark
from harness.config.project import Project
from harness.corpora.named import named_corpora
from harness.items.datasets import Splits, benchmark_rule
from harness.pipeline import Audit
from harness.publish.assembly import Audited


@dataclass(frozen=True)
class SuiteCase:
    suite: Suite
    claim: Stated
    cases: Sequence[Case]
    """One for each task that the submission answers."""


def audit_suite(
    given: SuiteCase, runner: RunnerName, auditor: str | None
) -> tuple[Audited, dict[str, Audited]]:
    """The suite's report, and each task's."""
    together = None
    if any(case.benchmark.text and named_corpora(case) for case in given.cases):
        from harness.corpora.together import ScannedTogether  # It loads the compiler.

        together = ScannedTogether(given.cases)
    # Every task is validated before any is run, so that bad input costs no look.
    audits = [Audit(replace(case, together=together)) for case in given.cases]
    tasks = {one.case.submission.benchmark: one.run(runner, auditor) for one in audits}

    def combined(reports: Mapping[str, Report]) -> Report:
        return suite_report(given.suite, given.claim, reports)

    shareable = combined({name: task.shareable for name, task in tasks.items()})
    return Audited(shareable, combined({name: task.full for name, task in tasks.items()})), tasks


def unanswered(benchmark: Benchmark, data: Splits) -> Scored:
    blank = (None,) * len(data.test)
    nothing = Predictions(blank)
    if benchmark.scorer and benchmark.rule().samples:
        nothing = Predictions(blank, sample_scores=((),) * len(blank))
    elif benchmark.scorer:
        nothing = Predictions(blank, item_scores=blank)
    return data.test.score(benchmark_rule(benchmark, data), [nothing])[0]


def configured_suite(project: Project, name: str, data: Mapping[str, Splits]) -> Suite:
    keys, strata = project.config.suites[name], []
    for task, splits in data.items():
        benchmark, test = project.benchmark(task), splits.test
        rule, worst = benchmark_rule(benchmark, splits), unanswered(benchmark, splits)
        guess = constant_score(replace(rule, metric=worst.metric), test.labels, test.groups)
        stratum = Stratum.of(task, worst, guess, keys.weights.get(task, 1))
        if benchmark.feedback == "rounded":
            # The worst error is worked out from the labels, and is shown without a look.
            stratum = replace(stratum, unanswered=round(stratum.unanswered, benchmark.digits))
        strata.append(stratum)
    tasks = list(map(project.benchmark, data))
    severity = {
        code: s
        for code, s in tasks[0].severity.items()
        if all(t.severity.get(code) == s for t in tasks)
    }
    waive = {
        code: why for code, why in tasks[0].waive.items() if all(code in t.waive for t in tasks)
    }
    tolerance = max(task.tolerance for task in tasks)
    return Suite(name, keys.average, strata, tolerance, severity=severity, waive=waive)
