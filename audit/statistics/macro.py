"""The mean of one statistic a label or class, each over the groups that have that label."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from audit.arrays import Codes, Floats

if TYPE_CHECKING:
    from audit.metrics.definition import Statistic


@dataclass(frozen=True, eq=False)
class Macro:
    """It has no value where a part has none: a mean over fewer labels would be another score."""

    groups: Codes
    parts: tuple["Statistic | None", ...]
    """None where no item has the label."""
    members: tuple[Codes, ...]
    """For each part, which of all the groups its own are."""

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def value(self) -> float:
        return fmean(part.value if part else np.nan for part in self.parts)

    @property
    def support(self) -> float:
        return min(part.support if part else 0 for part in self.parts)

    def weighted(self, weights: Floats) -> Floats:
        total = np.full(len(weights), 0.0 if all(self.parts) else np.nan)
        for part, members in self._present():
            total += part.weighted(weights[:, members])
        return np.asarray(total / len(self.parts), dtype=float)

    def jackknife(self) -> Floats:
        values = np.full(self.n_groups, self.value)
        for part, members in self._present():
            values[members] += (part.jackknife() - part.value) / len(self.parts)
        return values

    def _present(self) -> Iterator[tuple["Statistic", Codes]]:
        pairs = zip(self.parts, self.members, strict=True)
        return ((part, members) for part, members in pairs if part)
