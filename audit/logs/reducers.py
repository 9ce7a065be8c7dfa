"""Makes one score of an item's epochs, as Inspect's reducers do, but with none left out."""

import math
import re
import statistics
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence

from audit.logs.log import same_figure

Epochs = Mapping[str, Sequence[float | None]]
"""Each item's score in each epoch."""
Reduced = Mapping[str, float | None]


def _pass_at(k: int, passes: int, epochs: int) -> float:
    k = min(k, epochs)
    return 1 - math.comb(epochs - passes, k) / math.comb(epochs, k)


def _majority(scores: Sequence[float]) -> float | None:
    commonest = statistics.mode(scores)
    return commonest if 2 * scores.count(commonest) > len(scores) else None


_OF_SCORES: dict[str, Callable[[Sequence[float]], float | None]] = {
    "mean": statistics.fmean,
    "median": statistics.median,
    "mode": statistics.mode,
    "majority": _majority,
    "max": max,
    "min": min,
}
_OF_PASSES: dict[str, Callable[[int, int, int], float]] = {
    "at_least": lambda k, passes, _: float(passes >= k),
    "pass_at": _pass_at,
    "pass_k": lambda k, passes, epochs: math.comb(passes, k) / max(math.comb(epochs, k), 1),
}
_COUNTING = re.compile(rf"({'|'.join(_OF_PASSES)})_(\d{{1,6}})")


def is_known(reducer: str) -> bool:
    return reducer in _OF_SCORES or bool(_COUNTING.fullmatch(reducer))


def reduce_epochs(reducer: str, epochs: Epochs, logged: Reduced, higher_is_better: bool) -> Reduced:
    """An epoch with no score is a failure. `logged` holds the log's own reductions, if any."""
    known = {key: [s for s in scores if s is not None] for key, scores in epochs.items()}
    every = [score for scores in known.values() for score in scores]
    worst = min([0.0, *every]) if higher_is_better else max([1.0, *every])
    counting = _COUNTING.fullmatch(reducer)
    count = counting and _counter(_OF_PASSES[counting[1]], int(counting[2]), known, logged)

    def reduce(key: str) -> float | None:
        whole = len(known[key]) == len(epochs[key])
        scores = [worst if score is None else score for score in epochs[key]]
        if count:
            return count(scores)
        if reducer not in _OF_SCORES:
            return logged.get(key, scores[0]) if whole else None
        # Votes are cast on grades, where I and N differ, and a tie goes to the first to finish.
        voted = reducer in ("mode", "majority") and whole and key in logged
        return (
            logged[key] if voted and logged[key] in (None, *scores) else _OF_SCORES[reducer](scores)
        )

    return {key: reduce(key) if known[key] else None for key in epochs}


def _counter(
    rule: Callable[[int, int, int], float],
    k: int,
    known: Mapping[str, list[float]],
    logged: Reduced,
) -> Callable[[Sequence[float]], float]:
    """A log omits the `value` at which an epoch passes: 1, unless its reductions show another."""
    pairs = [(known[key], own) for key, own in logged.items() if own is not None and known.get(key)]

    def at(mark: float, scores: Sequence[float]) -> float:
        return rule(k, sum(score >= mark for score in scores), len(scores))

    def fits(mark: float) -> bool:
        return all(same_figure(at(mark, scores), own) for scores, own in pairs)

    def too_few_or_right(mark: float) -> bool:
        return all(at(mark, scores) <= own + 1e-6 for scores, own in pairs)

    marks = [*sorted({s for scores in known.values() for s in scores if s > 0}), math.inf]
    found = marks[min(bisect_left(marks, True, key=too_few_or_right), len(marks) - 1)]
    chosen = found if fits(found) and not fits(1) else 1
    return lambda scores: at(chosen, scores)
