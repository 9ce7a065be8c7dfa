"""Which folds an entry was made with. Scores from different folds are not ranked together.

The mark stands among an entry's addresses, so the same answers can bear several.
"""

from collections.abc import Collection, Sequence

import numpy as np

from harness.config.benchmark import Benchmark
from harness.hashing import digest
from harness.items.datasets import Splits

_PREFIX = "\x1ffolds:"


def mark(benchmark: Benchmark, data: Splits, keys: Sequence[str]) -> str:
    """`keys` are those of the test items. Folds that benchvet makes outlive a corrected label."""
    if not (benchmark.folds and data.folding):
        return _PREFIX
    terms: list[object] = [benchmark.folds.model_dump(exclude={"regroup"}, exclude_defaults=True)]
    if benchmark.folds.column:
        rows = (np.flatnonzero(fold.test[data.folding.tested]) for fold in data.folding.folds)
        terms.append(sorted(sorted(keys[row] for row in fold.tolist()) for fold in rows))
    else:
        terms.append(data.folding.splits_groups)
    return _PREFIX + digest(terms)[:16]


def bears(names: Collection[str], wanted: str) -> bool:
    """An entry with no mark is from a release that had no folds."""
    return wanted in ([name for name in names if name.startswith(_PREFIX)] or [_PREFIX])
