"""Puts the answers of all the folds together."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from audit.arrays import Codes
from audit.metrics.predictions import Predictions


def pooled(parts: Sequence[Predictions], rows: Sequence[Codes]) -> Predictions:
    """In the order of the table. `rows` holds the positions in it that each part answers."""
    chances = (part.probabilities or (None,) * len(part.values) for part in parts)
    joined = Predictions(
        tuple(chain.from_iterable(part.values for part in parts)),
        tuple(chain.from_iterable(chances)) if any(p.probabilities for p in parts) else None,
        samples=tuple(chain.from_iterable(part.tries for part in parts))
        if any(part.samples for part in parts)
        else None,
    )
    return joined.take(np.argsort(np.concatenate(rows)).tolist())
