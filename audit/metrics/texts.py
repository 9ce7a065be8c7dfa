"""Metrics that match a written answer against the right one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial

import numpy as np

from audit.cells import UNSPACED, Texts, canonical, decimal, each_distinct, is_blank
from audit.metrics.definition import UNIT, Metric
from audit.metrics.grading import Graded
from audit.metrics.labels import Labels
from audit.metrics.mathematics import grade_mathematics, mathematical_values
from audit.statistics.ratios import mean_of

_TOKEN = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def token_f1(answer: str, label: str) -> float:
    """The F1 of two bags of words, as SQuAD defines it: no case, punctuation or articles."""
    given, wanted = _tokens(answer), _tokens(label)
    if not given or not wanted:
        return float(given == wanted)
    return 2 * (given & wanted).total() / (given.total() + wanted.total())


@lru_cache(maxsize=2**15)
def _tokens(text: str) -> Counter[str]:
    kept = "".join(c for c in canonical(text).lower() if unicodedata.category(c)[0] not in "PS")
    return Counter(token for token in _TOKEN.findall(kept) if token not in ("a", "an", "the"))


def _grade(
    match: Callable[[str, str], float], labels: Labels, answers: Texts, _: Texts | None
) -> Graded:
    pairs = zip(each_distinct(canonical, answers, ""), labels.accepted, strict=True)
    scores = np.array(
        [text != "" and max(match(text, label) for label in right) for text, right in pairs], float
    )
    failed = np.array(each_distinct(is_blank, answers, True)) & (scores == 0)
    return Graded(np.zeros(len(scores)), scores, failed)


def _grade_numbers(labels: Labels, answers: Texts, _: Texts | None) -> Graded:
    values = each_distinct(decimal, answers, None)
    scores = np.array(list(map(_same_number, values, labels.decimals)), dtype=float)
    return Graded(np.zeros(len(scores)), scores, np.array([value is None for value in values]))


def _bag(text: str) -> frozenset[tuple[str, int]] | None:
    return None if is_blank(text) else frozenset(_tokens(text).items())


def _same_number(answer: Decimal | None, label: Decimal) -> bool:
    """Equal but for the rounding of binary floating point."""
    return answer is not None and abs(answer - label) * 10**9 <= min(abs(label), Decimal(1))


_metric = partial(
    Metric,
    higher_is_better=True,
    range=UNIT,
    reads="text",
    if_missing="counts as a wrong answer",
    statistic=lambda _, scores, groups: mean_of(scores, groups),
    constants=lambda labels, _: labels.commonest,
    item_mean=True,
)

METRICS = (
    _metric(name="exact_match", title="exact match", grade=partial(_grade, str.__eq__)),
    _metric(
        name="numeric_match",
        title="numeric match",
        grade=_grade_numbers,
        ballots=lambda _, answers: each_distinct(decimal, answers, None),
    ),
    _metric(
        name="token_f1",
        title="token F1",
        grade=partial(_grade, token_f1),
        ballots=lambda _, answers: each_distinct(_bag, answers, None),
        if_missing="scores 0",
    ),
    _metric(
        name="math_match",
        title="mathematical match",
        grade=grade_mathematics,
        ballots=mathematical_values,
        needs=("math_verify", "math"),
    ),
    _metric(
        name="pass_at_k",
        title="pass@k",
        # Where no program or scorer judges the samples.
        grade=partial(_grade, str.__eq__),
        constants=lambda *_: [],
        samples="pass_at_k",
        if_missing="scores 0",
    ),
)
