"""A submission on the test set: what each of the three claims is judged against."""

from dataclasses import dataclass
from functools import cached_property

from audit.claims.reproduction import Standard
from audit.claims.result import Stated
from audit.data import Answers, Runs, Split
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored
from audit.report.run import RunRecord


@dataclass(frozen=True, kw_only=True)
class Tested:
    stated: Stated
    standard: Standard
    rule: Rule
    test: Split
    label: str
    """The name of the label's column."""
    answers: Answers
    comparator: Answers
    """Those of the baseline that it claims to beat."""
    record: RunRecord
    submitted: Runs
    """The authors' own predictions, beside a rerun."""
    trains: bool
    from_log: bool
    aggregation: str | None = None
    """What a log's headline is, where it is another statistic than the one audited."""
    sealed: int
    """Test items that are kept in a reserve."""
    also: tuple[str, ...] = ()
    calibration: bool = True

    @cached_property
    def runs(self) -> tuple[Scored, ...]:
        return self.scored(self.test, self.answers)

    def scored(self, data: Split, answers: Answers) -> tuple[Scored, ...]:
        return data.score(self.rule, answers.get(data.name, ()))
