"""Does the finding hold on data that the test set had no part in?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from audit.claims.falls import fall, moved
from audit.claims.result import Evidence, Kind, Repeated, Stated, Status, Test
from audit.claims.summary import weakest
from audit.claims.wording import evidence, figure, reason
from audit.metrics.scored import Scored
from audit.statistics.intervals import Difference, difference, estimate
from audit.values import Interval

REPEATS: dict[Kind, Repeated] = {"replication": "new_data", "generalization": "setting"}
# A stray duplicate or two does not make a new collection an old one.
OVERLAP_ALLOWED = 0.01
# (z.975 + z.8) / z.975: from an interval's arm to the gap that is found 80% of the time.
_POWERED = 1.4294
_MAX_GROWTH = 1000


@dataclass(frozen=True)
class Trial:
    """A submission's runs on further data, with all that they are judged against."""

    name: str
    kind: Kind
    runs: Sequence[Scored]
    on_test: Sequence[Scored]
    comparator: Sequence[Scored] = ()
    constant: Scored | None = None
    shared_rows: int = 0
    rows: int = 0
    synthetic: bool = False
    leaked: bool = False
    """The model could reach held-out answers."""


def judge_further(trial: Trial, stated: Stated, margin: float | None) -> Evidence:
    repeated, scored = REPEATS[trial.kind], estimate(trial.runs)
    if scored.value is None:
        return evidence(trial.name, repeated, "not_assessed", reason("undefined"))
    tests = _tests(trial, stated, margin)
    deciding = [test for test in tests if test.decides]
    status = weakest(test.status for test in deciding)
    sentences = [line for test in deciding for line in _explain(test, stated, margin)]

    if stated.beats and not trial.comparator:
        status = "inconclusive" if status == "supported" else status
        sentences.append(reason("no_comparator", score=scored.value, comparator=stated.beats))
    elif not deciding:
        status = "inconclusive"
        sentences.append(reason("no_question", score=scored.value))
    before, fell = estimate(trial.on_test).value if trial.on_test else None, None
    if before is not None:
        gap = difference(trial.runs, trial.on_test, paired=False)
        fell = fall(*gain(gap, higher_is_better=trial.runs[0].higher_is_better), margin)
        if fell and all(test.question != "holds" for test in deciding):
            sentences.append(reason(f"fell_{fell}", moved=moved("the score", before, scored.value)))

    caveats = _caveats(trial, tests)
    if caveats and (status == "supported" or trial.synthetic):
        status = "inconclusive"
    return evidence(
        trial.name,
        repeated,
        status,
        " ".join(sentences + caveats),
        synthetic=trial.synthetic,
        n=trial.runs[0].n,
        score=scored.value,
        interval=scored.interval,
        constant_score=trial.constant and trial.constant.value,
        comparator_score=estimate(trial.comparator).value if trial.comparator else None,
        tests=tests,
        test_score=before,
        fell=fell,
    )


def against_line(interval: Interval | None, line: float, *, higher_is_better: bool) -> Status:
    """`supported` when the whole interval is on the good side of the line or touches it."""
    if interval is None:
        return "inconclusive"
    low, high = interval
    if low >= line if higher_is_better else high <= line:
        return "supported"
    return "not_supported" if (high < line if higher_is_better else low > line) else "inconclusive"


def gain(gap: Difference, *, higher_is_better: bool) -> tuple[float, Interval | None]:
    """A difference and its interval, signed so that positive is better."""
    value, interval = gap.difference or 0.0, gap.interval
    if higher_is_better:
        return value, interval
    return -value, interval and (-interval[1], -interval[0])


def _tests(trial: Trial, stated: Stated, margin: float | None) -> tuple[Test, ...]:
    runs, n, higher = trial.runs, trial.runs[0].n, trial.runs[0].higher_is_better
    tests = []
    if stated.beats and trial.comparator:
        lead = gain(difference(runs, trial.comparator), higher_is_better=higher)
        tests.append(_test("beats", *lead, line=0, n=n))
    if stated.at_least is not None:
        scored = estimate(runs)
        level = scored.value or 0.0, scored.interval
        tests.append(_test("at_least", *level, line=stated.at_least, n=n, higher=higher))
    if margin is not None:
        change = gain(difference(runs, trial.on_test, paired=False), higher_is_better=higher)
        holds = _test("holds", *change, line=-margin, n=n)
        by_default = stated.beats is None and stated.at_least is None
        tests.append(holds.model_copy(update={"decides": by_default}))
    if trial.constant:
        lead = gain(difference(runs, [trial.constant]), higher_is_better=higher)
        tests.append(_test("beats_constant", *lead, line=0, n=n))
    return tuple(tests)


def _test(
    question: Literal["beats", "at_least", "holds", "beats_constant"],
    value: float,
    interval: Interval | None,
    *,
    line: float,
    n: int,
    higher: bool = True,
) -> Test:
    status = against_line(interval, line, higher_is_better=higher)
    if status == "supported" and question.startswith("beats") and interval and interval[0] == line:
        status = "inconclusive"  # A tie is not a win.
    needed = None
    if status == "inconclusive" and interval and value != line:
        arm = value - interval[0] if value > line else interval[1] - value
        growth = (_POWERED * arm / (value - line)) ** 2
        needed = math.ceil(n * growth) if growth < _MAX_GROWTH else None
    return Test(
        question=question,
        estimate=value,
        interval=interval,
        line=line,
        status=status,
        decides=question != "beats_constant",
        items_needed=needed and int(float(f"{needed:.2g}")),
    )


def _explain(test: Test, stated: Stated, margin: float | None) -> list[str]:
    if test.interval is None:
        return [reason("no_interval")]
    low, high = test.interval
    outcome = reason(
        f"{test.question}_{test.status}",
        estimate=test.estimate,
        low=low,
        high=high,
        line=float(test.line),
        comparator=stated.beats,
        change=_change(test.estimate),
        margin=float(margin or 0),
    )
    if test.items_needed is None:
        return [outcome]
    settle = "items_needed_both" if test.question == "holds" else "items_needed"
    return [outcome, reason(settle, items=test.items_needed)]


def _caveats(trial: Trial, tests: Sequence[Test]) -> list[str]:
    """Each of these rules out `supported`, whatever the interval says."""
    caveats = [
        reason("constant", constant=trial.constant.value)
        for test in tests
        if trial.constant and test.question == "beats_constant" and test.estimate <= 1e-12
    ]
    if trial.shared_rows and trial.shared_rows >= OVERLAP_ALLOWED * trial.rows:
        caveats.append(reason("overlap", shared=trial.shared_rows, n=trial.rows))
    if trial.leaked:
        caveats.append(reason("leaked"))
    if trial.synthetic:
        caveats.append(reason("synthetic"))
    return caveats


def _change(gained: float) -> str:
    return reason("better" if gained >= 0 else "worse", by=figure(abs(gained)))
