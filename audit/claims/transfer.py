"""How a whole board fares on further data: numbers can all fall while comparisons hold."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from audit.claims.result import Retest, Transfer
from audit.data import Split
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored
from audit.statistics.intervals import difference
from audit.stored import Cache, Scoresheet, Stored

# Pairs grow with the square of the board, so only its leaders are compared.
MAX_COMPARED = 60
ALPHA = 0.05

Runs = Sequence[Scored]


def transfers(
    rule: Rule,
    test: Split,
    further: Iterable[Split],
    latest: Mapping[tuple[str, str], Mapping[str, Stored]],
    cache: Cache,
) -> Iterator[Transfer]:
    """One for each data set that two or more answered. `latest` is by team and name."""
    uses = Counter(name for _, name in latest)
    for data in further:
        board = {
            name if uses[name] == 1 else f"{name} ({team})": answers
            for (team, name), answers in latest.items()
            if data.name in answers
        }
        old, new = (
            Scoresheet(rule, each, [answers[each.name] for answers in board.values()], cache)
            for each in (test, data)
        )
        if len(board) > 1 and not any(math.isnan(one.value) for one in new.summaries):
            yield transfer(list(board), old, new)


def transfer(names: Sequence[str], old: Scoresheet, new: Scoresheet) -> Transfer:
    """From the same submissions on the test set, and on the further data."""
    sign = 1 if old.scored(0)[0].higher_is_better else -1
    order = sorted(range(len(names)), key=lambda at: -sign * old.summaries[at].value)
    scores = [
        Retest(submission=names[at], old=old.summaries[at].value, new=new.summaries[at].value)
        for at in order
    ]
    leaders = [(old.scored(at), new.scored(at)) for at in order[:MAX_COMPARED]]
    outcomes = [
        before * _direction(a_new, b_new)
        for (a_old, a_new), (b_old, b_new) in combinations(leaders, 2)
        if (before := _direction(a_old, b_old))
    ]
    return Transfer(
        name=new.data.name,
        scores=tuple(scores),
        fell=sum(sign * retest.new < sign * retest.old for retest in scores),
        significant_pairs=len(outcomes),
        replicated_pairs=outcomes.count(1),
        reversed_pairs=outcomes.count(-1),
    )


def _direction(a: Runs, b: Runs) -> int:
    """The sign of a significant difference, and 0 for any other."""
    gap = difference(a, b)
    if gap.p_value is None or gap.p_value >= ALPHA or not gap.difference:
        return 0
    return int(math.copysign(1, gap.difference))
