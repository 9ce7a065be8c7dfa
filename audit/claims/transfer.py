"""How a whole board fares on further data: numbers can all fall while comparisons hold."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from audit.claims.result import Retest, Transfer
from audit.data import Answers, Split
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored
from audit.statistics.intervals import difference

# Pairs grow with the square of the board, so only its leaders are compared.
MAX_COMPARED = 60
ALPHA = 0.05

Runs = Sequence[Scored]


def transfers(
    rule: Rule, test: Split, further: Iterable[Split], latest: Mapping[tuple[str, str], Answers]
) -> Iterator[Transfer]:
    """One for each data set that two or more answered. `latest` is by team and name."""
    names = [name for _, name in latest]
    for data in further:
        board = {
            name if names.count(name) == 1 else f"{name} ({team})": (
                test.score(rule, answers["test"]),
                data.score(rule, answers[data.name]),
            )
            for (team, name), answers in latest.items()
            if answers.get("test") and answers.get(data.name)
        }
        if len(board) > 1 and all(new[0].defined for _, new in board.values()):
            yield transfer(data.name, board)


def transfer(name: str, board: Mapping[str, tuple[Runs, Runs]]) -> Transfer:
    """`board` holds each submission's runs on the test set, then on the further data."""
    sign = 1 if next(iter(board.values()))[0][0].higher_is_better else -1
    scores = sorted(
        (
            Retest(submission=who, old=_mean(old), new=_mean(new))
            for who, (old, new) in board.items()
        ),
        key=lambda retest: -sign * retest.old,
    )
    leaders = [board[retest.submission] for retest in scores[:MAX_COMPARED]]
    outcomes = [
        before * _direction(a_new, b_new)
        for (a_old, a_new), (b_old, b_new) in combinations(leaders, 2)
        if (before := _direction(a_old, b_old))
    ]
    return Transfer(
        name=name,
        scores=tuple(scores),
        fell=sum(sign * retest.new < sign * retest.old for retest in scores),
        significant_pairs=len(outcomes),
        replicated_pairs=outcomes.count(1),
        reversed_pairs=outcomes.count(-1),
    )


def _mean(runs: Runs) -> float:
    return fmean(run.value for run in runs)


def _direction(a: Runs, b: Runs) -> int:
    """The sign of a significant difference, and 0 for any other."""
    gap = difference(a, b)
    if gap.p_value is None or gap.p_value >= ALPHA or not gap.difference:
        return 0
    return int(math.copysign(1, gap.difference))
