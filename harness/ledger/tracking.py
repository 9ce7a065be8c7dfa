"""Counts looks from inside an author's own code."""

import json
import math
from collections.abc import Callable, Mapping
from functools import partial, wraps
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeVar

import numpy as np

from audit.metrics.catalogue import METRICS
from harness.config.project import Project
from harness.ledger.budget import live_holds, refusal
from harness.ledger.counts import repeats, tally
from harness.ledger.entry import Entry
from harness.ledger.items import short_hash
from harness.ledger.outputs import audit_of, output_digests
from harness.ledger.outside import in_range, recording
from harness.ledger.store import open_ledger

P = ParamSpec("P")
R = TypeVar("R")
Seen = Literal["score", "errors", "labels"]


class BudgetExceededError(RuntimeError):
    """The team has no consultations left, so the result was not returned."""


class Tracker:
    """Records one team's looks at one data set. It can be sent to other processes.

    `config` is the benchmarks file, by default the one in the working folder, and `split` is
    `test` or the name of further data.
    """

    def __init__(
        self,
        benchmark: str,
        *,
        team: str,
        split: str = "test",
        config: str | PathLike[str] | None = None,
    ) -> None:
        self.benchmark, self.team = benchmark, team
        self._project = Project.open(Path(config) if config else None)
        with recording(self._project, benchmark, split) as (_, lineage):
            self._lineage = lineage

    @property
    def consultations(self) -> int:
        """The team's looks so far, from every source."""
        with open_ledger(self._project) as ledger:
            return tally(ledger, self._lineage).consultations(self.team)

    def record(
        self,
        result: R,
        *,
        candidate: str = "unnamed",
        predictions: object = None,
        revealed: Seen = "score",
    ) -> R:
        """Record a look, and only then return its result: a score, or a mapping of scores.

        Given the `predictions`, in the order of the file's rows or by id, an identical look or
        audit is counted once. Raises BudgetExceededError.
        """
        benchmark = self._project.benchmark(self.benchmark)
        key = None
        if predictions is not None:
            key = short_hash([_as_text(predictions), _as_text(result), revealed])
        outputs = output_digests(self._lineage, predictions)
        entry = Entry(
            kind="look",
            items=self._lineage.today.name,
            team=self.team,
            candidate=candidate,
            source="python",
            revealed=revealed,
            looks=1,
            figures=len(result) if isinstance(result, Mapping | tuple | list) else 1,
            score=self._score(
                result.get(benchmark.metric) if isinstance(result, Mapping) else result
            ),
            key=key,
            detail={"outputs": outputs} if outputs else {},
        )
        with open_ledger(self._project) as ledger, ledger.writing():
            if key and repeats(ledger, self._lineage, self.team, key):
                return result
            if audit_of(ledger, self._lineage, self.team, outputs):
                entry = entry.model_copy(update={"looks": 0})
            else:
                held = live_holds(ledger, self.benchmark, self.team)
                if reason := refusal(ledger, self._lineage, self.team, benchmark.budget, held):
                    raise BudgetExceededError(reason)
            ledger.append([entry])
        return result

    def track(self, evaluate: Callable[P, R]) -> Callable[P, R]:
        """Wrap an evaluation function, so that every call that returns is a look."""

        @wraps(evaluate)
        def tracked(*args: P.args, **kwargs: P.kwargs) -> R:
            name = getattr(evaluate, "__name__", "unnamed")
            return self.record(evaluate(*args, **kwargs), candidate=name)

        return tracked

    def scorer(self, scoring: str | Callable[..., float] | None = None) -> Callable[..., float]:
        """Wrap a scikit-learn scorer or its name. The default is the estimator's own `score`."""
        return partial(self._score_estimator, scoring)

    def _score_estimator(
        self, scoring: Any, estimator: Any, inputs: Any, labels: Any = None, **options: Any
    ) -> float:
        from sklearn.metrics import check_scoring

        score: float = check_scoring(estimator, scoring)(estimator, inputs, labels, **options)
        outputs = [
            getattr(estimator, method)(inputs)
            for method in ("predict", "predict_proba", "decision_function")
            if hasattr(estimator, method)
        ]
        name = " ".join(repr(estimator).split())[:200]
        return self.record(score, candidate=name, predictions=outputs or None)

    def _score(self, result: object) -> float | None:
        if not isinstance(result, Real) or not math.isfinite(result):
            return None
        score = float(result)
        # scikit-learn negates errors, so that more is always better.
        if not METRICS[self._project.benchmark(self.benchmark).metric].higher_is_better:
            score = abs(score)
        return score if in_range(self._project, self.benchmark, score) else None


def _as_text(values: object) -> str:
    """Every element as text, whether it comes in lists, arrays or tables. 1 is spelt as 1.0."""

    def plain(part: object) -> object:
        array = np.asarray(part)
        return repr(part) if array.dtype == object and not array.ndim else array.tolist()

    return json.dumps(json.loads(json.dumps(values, default=plain), parse_int=float))
