"""The token sequences that stand for the items: each item whole, and each of its fields."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from audit.contamination.batch import Batch
from audit.contamination.compiled import Flags, Hashes, Positions, Weights, compiled
from audit.contamination.discount import discount
from audit.contamination.items import ItemSet
from audit.contamination.kernel.tokeniser import tokenise
from audit.contamination.windows import gathered

GENERIC, TERSE, TEMPLATED, DISTINCT = range(4)
"""Never matched; matched only verbatim; told from its siblings by a few slots; matched freely."""

SHORTEST = 8
LONG = 13
RICH = 7.0
"""Content words that make a passage distinct at any length."""
ENOUGH = 5.5
"""Content words that make a `LONG` passage distinct, or a verbatim match of a short one telling."""


class Passages(NamedTuple):
    tokens: Hashes
    own: Flags
    weight: Weights
    seam: Flags
    """The token opens a field or a choice, so a label such as `B.` may come before it."""
    bounds: Positions
    """Passage `i` is `tokens[bounds[i]:bounds[i + 1]]`. The rest are by passage."""
    own_length: Positions
    asked_length: Positions
    """The tokens before its choices."""
    grade: Positions
    item: Positions
    """Numbered through all the benchmarks."""
    benchmark: Positions
    share: Weights
    """How much of its item it is: under 1 for a field."""


@compiled
def evidence(own: float, shared: float) -> float:
    """The weight of some tokens. Shared phrases add a little, and never enough by themselves."""
    return own + min(shared / 2, 1.25)


def lay_out(benchmarks: Sequence[ItemSet]) -> Passages:
    parts = []
    tokens = items = 0
    for number, benchmark in enumerate(benchmarks):
        part = _lay_out(benchmark, number)
        parts.append(part._replace(bounds=part.bounds[1:] + tokens, item=part.item + items))
        tokens += len(part.tokens)
        items += len(benchmark.items)
    joined = Passages(*map(np.concatenate, zip(*parts, strict=True)))
    return joined._replace(bounds=np.append(0, joined.bounds))


def _lay_out(benchmark: ItemSet, number: int) -> Passages:
    items = benchmark.items
    pieces = [piece for item in items for piece in (*item.fields, *item.choices)]
    tokens, piece_bounds = tokenise(Batch.of_text(pieces))
    first_piece = np.cumsum([0, *(len(item.fields) + len(item.choices) for item in items)])
    item_bounds = piece_bounds[first_piece]
    own, weight = discount(tokens.values, item_bounds)
    seam = np.zeros(len(own) + 1, bool)
    seam[piece_bounds] = True

    fields = [first_piece[i] + k for i, item in enumerate(items) for k in range(len(item.fields))]
    field = np.array(fields, np.int64)
    item = np.append(np.arange(len(items)), np.searchsorted(first_piece, field, "right") - 1)
    starts = np.append(item_bounds[:-1], piece_bounds[field])
    ends = np.append(item_bounds[1:], piece_bounds[field + 1])
    first_choice = piece_bounds[first_piece[:-1] + [len(item.fields) for item in items]]

    def total(values: Flags | Weights) -> Weights:
        running = np.append(0.0, np.cumsum(values))
        totals: Weights = np.round(running[ends] - running[starts], 6)
        return totals

    length, own_length = ends - starts, total(own)
    own_weight = np.array(list(map(evidence, total(weight * own), total(weight * ~own))))
    grade = np.select(
        [
            (own_weight >= RICH) | ((length >= LONG) & (own_weight >= ENOUGH)),
            (length >= LONG) & (total(weight) >= RICH),
            (length >= SHORTEST) & (own_weight >= ENOUGH - 1),
        ],
        [DISTINCT, TEMPLATED, TERSE],
        GENERIC,
    )
    share = own_length / np.maximum(own_length[item], 1)
    whole = np.arange(len(item)) < len(items)
    share[whole] = 1
    kept = np.where(whole, grade != GENERIC, (grade == DISTINCT) & (share < 0.9))
    source, bounds = gathered(starts[kept], ends[kept])
    return Passages(
        tokens.values[source],
        own[source],
        weight[source],
        seam[source],
        bounds,
        own_length[kept].astype(np.int64),
        (np.minimum(ends, first_choice[item]) - starts)[kept],
        grade[kept],
        item[kept],
        np.full(kept.sum(), number),
        share[kept],
    )
