"""A data set as the measures see it, with nothing of the file that it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.arrays import Floats
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored, score

Runs = Sequence[Predictions]
"""One set of predictions a seed."""
Answers = Mapping[str, tuple[Predictions, ...]]
"""The runs on each data set that was answered, by its name."""


class Cells(Protocol):
    """A table. `find` gives the header that a name means, and `column` insists on one."""

    @property
    def frame(self) -> pd.DataFrame: ...
    def __len__(self) -> int: ...
    def find(self, name: str) -> str | None: ...
    def column(self, name: str) -> str: ...
    def text(self, name: str) -> list[str]: ...
    def codes(self, name: str) -> tuple[NDArray[np.int32], list[str]]: ...
    def numbers(self, name: str, words: Mapping[str, float] = ...) -> Floats: ...
    def take(self, rows: Sequence[int]) -> Self: ...


@dataclass(frozen=True)
class Split:
    """Labelled rows."""

    name: str
    """`test`, `train`, `reserve`, or the name of further data."""
    table: Cells
    ids: tuple[str, ...]
    labels: tuple[str, ...]
    groups: tuple[str, ...] | None
    input_columns: tuple[str, ...]
    """Every header but the id, the label and the hidden columns."""
    inflation: float = field(default=1, kw_only=True)
    """The factor on the variance of a comparison, where the answers come from folds."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def inputs(self) -> pd.DataFrame:
        return self.table.frame[list(self.input_columns)]

    def score(self, rule: Rule, runs: Runs) -> tuple[Scored, ...]:
        scored = (score(rule, self.labels, run, self.groups) for run in runs)
        return tuple(replace(one, inflation=self.inflation) for one in scored)
