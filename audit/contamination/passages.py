"""The token sequences that stand for the items: each item whole, and each of its fields.

A question that says too little by itself stands together with one of its choices.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from audit.contamination.batch import Batch
from audit.contamination.compiled import Bytes, Flags, Hashes, Positions, Weights, compiled
from audit.contamination.discount import Templates, Text, weights
from audit.contamination.items import Item, ItemSet
from audit.contamination.kernel.tokeniser import tokenise
from audit.contamination.operators import operators_before
from audit.contamination.quotations import quoted
from audit.contamination.splits import compounds
from audit.contamination.windows import covered, gathered

GENERIC, TERSE, TEMPLATED, DISTINCT = range(4)
"""Matched only verbatim, and only with more evidence; only verbatim; told from its siblings by a
few slots; matched freely."""

SHORTEST = 8
LONG = 13
RICH = 7.0
"""Content words that make a passage distinct at any length."""
ENOUGH = 5.5
"""Content words that make a `LONG` passage distinct, or a verbatim match of a short one telling."""
LEAST, LEAST_OWN = 1.25, 0.5
"""Content words, in all and of its own, without which a question is not looked for by itself."""
WORD = 20
AT_ONCE = 1 << 18
"""The tokens that are indexed in one step."""


class Passages(NamedTuple):
    tokens: Hashes
    own: Flags
    weight: Bytes
    """In parts of a content word, which has `WORD`."""
    seam: Flags
    """The token opens a field or a choice, so a label such as `B.` may come before it."""
    quoted: Flags
    operators: NDArray[np.int32]
    compounds: Hashes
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

    def part(self, start: int, end: int) -> "Passages":
        """Those passages, as views."""
        at, bounds = self._fields.index("bounds"), self.bounds[start : end + 1]
        by_token = [array[bounds[0] : bounds[-1]] for array in self[:at]]
        by_passage = [array[start:end] for array in self[at + 1 :]]
        arrays: list[Any] = [*by_token, bounds - bounds[0], *by_passage]
        return Passages(*arrays)


@compiled
def evidence(own: float, shared: float) -> float:
    """The weight of some tokens. Shared phrases add a little, and never enough by themselves."""
    return own + min(shared / 2, 1.25)


def lay_out(benchmarks: Sequence[ItemSet]) -> Passages:
    """Items are taken a few thousand at a time, so that the result is most of the memory used."""
    stores = [bytearray() for _ in Passages._fields]
    arrays: list[Any] = []
    tokens = items = 0
    for number, benchmark in enumerate(benchmarks):
        sizes = np.cumsum([0, *(len(item.text) for item in benchmark.items)])
        groups = [benchmark.items[start:end] for start, end in pairwise(cuts(sizes, 3 * AT_ONCE))]
        templates = Templates([_text(group) for group in groups])
        for group in groups:
            part = _lay_out(group, templates, number)
            bounds = part.bounds[bool(arrays) :] + tokens
            arrays = list(part._replace(bounds=bounds, item=part.item + items))
            for store, array in zip(stores, arrays, strict=True):
                store += array.tobytes()
            tokens, items = tokens + len(part.tokens), items + len(group)
    return Passages(*(np.frombuffer(s, a.dtype) for s, a in zip(stores, arrays, strict=True)))


def cuts(bounds: Positions, size: int) -> list[int]:
    """Where to part the stretches between `bounds` into groups of about that size."""
    inner = np.searchsorted(bounds, np.arange(bounds[0] + size, bounds[-1], size))
    return sorted({0, *inner.tolist(), len(bounds) - 1})


def _pieces(items: Sequence[Item]) -> tuple[Batch, Positions]:
    """Every field and choice, and the number of each item's first."""
    batch = Batch.of_text([piece for item in items for piece in (*item.fields, *item.choices)])
    return batch, np.cumsum([0, *(len(item.fields) + len(item.choices) for item in items)])


def _text(items: Sequence[Item]) -> Text:
    batch, first = _pieces(items)
    tokens, pieces = tokenise(batch)
    return tokens.values.copy(), pieces[first]


def _lay_out(items: Sequence[Item], templates: Templates, number: int) -> Passages:
    batch, first = _pieces(items)
    tokens, pieces = tokenise(batch)
    first_choice = first[:-1] + np.array([len(item.fields) for item in items], np.int64)
    own, weight = templates.own(tokens.values, pieces[first]), weights(tokens.values, pieces[first])
    seam, is_quoted = np.zeros(len(own) + 1, bool), np.zeros(len(own), bool)
    seam[pieces] = True
    spans = [
        batch.bounds[first[i] + field] + span
        for i, item in enumerate(items)
        for field, *span in quoted(item)
    ]
    edges = np.searchsorted(tokens.starts, np.array(spans, np.int64).reshape(-1, 2))
    is_quoted[covered(edges[:, 0], edges[:, 1], len(own))] = True

    # A passage is one run of pieces, and then another that is empty unless it is a lone choice.
    rows = [(i, first[i], first[i + 1], 0, 0) for i in range(len(items))]
    for i, item in enumerate(items):
        if first[i + 1] - first[i] > 1:
            rows += [(i, field, field + 1, 0, 0) for field in range(first[i], first_choice[i])]
        places = range(len(item.choices)) if (right := item.right_choice) is None else [right]
        if item.fields and len(item.choices) > 1:
            choices = (first_choice[i] + place for place in places)
            rows += [(i, first[i], first_choice[i], choice, choice + 1) for choice in choices]
    table = np.array(rows, np.int64)
    of, starts, ends = table[:, 0], pieces[table[:, 1::2]], pieces[table[:, 2::2]]

    def total(values: Flags | Weights) -> Weights:
        running = np.append(0.0, np.cumsum(values))
        totals: Weights = np.round((running[ends] - running[starts]).sum(axis=1), 6)
        return totals

    length, own_length, own_weight = (ends - starts).sum(axis=1), total(own), total(weight * own)
    telling = np.array(list(map(evidence, own_weight, total(weight * ~own))))
    grade = np.select(
        [
            (telling >= RICH) | ((length >= LONG) & (telling >= ENOUGH)),
            (length >= LONG) & (total(weight) >= RICH),
            (length >= SHORTEST) & (telling >= ENOUGH - 1),
        ],
        [DISTINCT, TEMPLATED, TERSE],
        GENERIC,
    )
    whole, answered = np.arange(len(of)) < len(items), table[:, 4] > 0
    share = np.where(whole, 1, np.minimum(own_length / np.maximum(own_length[of], 1), 0.99))
    grade[~whole & ((grade != DISTINCT) | answered)] = GENERIC
    sought = (length >= 3) & (total(weight) >= LEAST) & (own_weight >= LEAST_OWN)
    # Of several fields, the question is the last, ends in a question mark, or goes with a passage.
    last_bytes, quoting = batch.text[batch.bounds[table[:, 2]] - 1], total(is_quoted) > 0
    asks = (table[:, 2] == first_choice[of]) | (last_bytes == ord("?")) | quoting[of]
    asks &= total(is_quoted) < length
    field = ~whole & ~answered & ((grade == DISTINCT) | (sought & asks))
    kept = np.select(
        [whole, answered],
        [(grade != GENERIC) | sought, sought & ~np.isin(of, of[field])],
        field & ((grade == GENERIC) | (share < 0.9)),
    )
    source, bounds = gathered(starts[kept].ravel(), ends[kept].ravel())
    return Passages(
        tokens.values[source],
        own[source],
        np.rint(WORD * weight).astype(np.uint8)[source],
        seam[source],
        is_quoted[source],
        np.where(seam[:-1], 0, operators_before(batch, tokens)).astype(np.int32)[source],
        compounds(batch, tokens)[source],
        bounds[::2],
        own_length[kept].astype(np.int64),
        (np.minimum(ends[:, 0], pieces[first_choice[of]]) - starts[:, 0])[kept],
        grade[kept],
        of[kept],
        np.full(kept.sum(), number),
        share[kept],
    )
