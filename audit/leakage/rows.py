"""Test rows that repeat a training row, exactly or nearly.

Columns hold the training rows and then the test rows, and rows are named by that position.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.arrays import Codes, Floats
from audit.columns import Column
from audit.leakage.chance import FALSE_DISCOVERY, SIMILAR, Background, beyond_chance
from audit.leakage.neighbours import Neighbours
from audit.leakage.sketch import candidates

MIN_CELLS = 4
"""A near-duplicate agrees in at least this many cells."""
# Numbers agree within this share of their column's spread.
_TOLERANCE = 0.05
# A value this common, such as the zeros of a sparse table, says nothing when two rows share it.
_COMMON = 0.6
_FEW_LEVELS = 30
_APART = 3.0


@dataclass(frozen=True)
class Link:
    train: int
    similarity: float = 1


def row_codes(columns: Sequence[Column]) -> Codes:
    """Equal for rows that are equal in every column."""
    codes = np.zeros(len(columns[0].codes), dtype=np.intp)
    for column in columns:
        codes = pd.factorize(codes * (len(column.names) + 1) + column.codes + 1)[0]
    return codes


def exact_repeats(columns: Sequence[Column], split: int) -> tuple[dict[int, Link], set[int]]:
    """The test rows that equal a training row, and those of them that chance does not explain."""
    codes = row_codes(columns)
    _, first, copies = np.unique(codes, return_index=True, return_counts=True)
    links = {
        row: Link(int(first[codes[row]]))
        for row in range(split, len(codes))
        if first[codes[row]] < split
    }
    if not links:
        return {}, set()
    if _wholesale(codes, split):
        return links, set(links)
    background = Background(np.column_stack([column.codes * _APART for column in columns]))
    n = len(codes)
    # A row's own copies are no evidence that its values are common, except in a coarse column.
    fine = np.array([len(column.names) > min(_FEW_LEVELS, n / 4) for column in columns])
    chances = {}
    for row in {link.train for link in links.values()}:
        shares = (background.counts[row] - fine * copies[codes[row]]) / n
        for place in np.flatnonzero(shares == 0).tolist():
            shares[place] = min(0.5 / n, _guessable(columns[place], row))
        if (chance := split * shares.prod()) <= FALSE_DISCOVERY:
            chance = split * background.match_rate(row, row, shares)
        chances[row] = chance
    # One coincidence that recurs is still one piece of evidence.
    tested = len(np.unique(codes[split:]))
    # Where coincidences abound, the rarest of them would pass for a leak: ask for more.
    ordinary = len(chances) - len(beyond_chance(chances, tested))
    unlikely = beyond_chance(chances, tested * (1 + ordinary))
    return links, {row for row, link in links.items() if link.train in unlikely}


def near_repeats(columns: Sequence[Column], split: int, skipped: set[int]) -> dict[int, Link]:
    """The test rows, other than `skipped`, that are closer to a training row than chance allows."""
    background = Background(np.column_stack([_scaled(column) for column in columns]))
    cells, n = background.cells, len(background.cells)
    shares = np.maximum(background.counts - 2, 0.5) / n
    telling = shares <= _COMMON
    # Bins of four tolerances, off the round numbers, seldom part two cells that agree.
    bins = np.column_stack([pd.factorize(np.floor(part / 4 + 0.37))[0] for part in cells.T])
    tokens = (bins * len(columns) + np.arange(len(columns))) % 2**32
    possible = (np.log(shares).sum(axis=1) <= math.log(FALSE_DISCOVERY / split)) & (
        telling.sum(axis=1) >= MIN_CELLS
    )
    distinct = np.unique(row_codes(columns)[:split], return_index=True)[1].tolist()
    train, test = (
        {row: tokens[row][telling[row]] for row in rows if possible[row] and row not in skipped}
        for rows in (distinct, range(split, n))
    )
    fine = np.array([one.values is not None and len(one.names) > _FEW_LEVELS for one in columns])
    neighbours = Neighbours(cells[np.ix_(distinct, fine)]) if fine.mean() >= SIMILAR else None
    links, chances = {}, {}
    for row, similar in candidates(train, test, bands=32, height=5):
        agree = np.abs(cells[similar] - cells[row]) <= 1
        counted = telling[similar] | telling[row]
        similarity = (agree & counted).sum(axis=1) / counted.sum(axis=1)
        best = int(similarity.argmax())
        if similarity[best] >= SIMILAR and (agree[best] & counted[best]).sum() >= MIN_CELLS:
            # Any other choice of the cells that differ would have counted as well.
            ways = min(math.comb(int(counted[best].sum()), int((~agree[best]).sum())), 10**300)
            rate = background.match_rate(row, similar[best], shares[row]) * ways
            if neighbours:
                rate = max(
                    rate, neighbours.match_rate(cells[row, fine], cells[similar[best], fine])
                )
            chances[row] = rate * split
            links[row] = Link(similar[best], float(similarity[best]))
    return {row: links[row] for row in sorted(beyond_chance(chances, n - split))}


def _wholesale(codes: Codes, split: int) -> bool:
    """Whether nearly every test row is in the training set, though training rows seldom recur.

    This finds a copied test set even where no single row is unusual.
    """
    copies = np.bincount(codes[:split], minlength=len(codes))
    usual, found = (copies[codes[:split]] > 1).mean(), (copies[codes[split:]] > 0).mean()
    error = math.sqrt(usual * (1 - usual) * (2 / split + 1 / (len(codes) - split)))
    # A training set with no repeats at all may have had them removed.
    return bool(usual > 0 and found >= 0.95 and found - usual > max(5 * error, 0.25))


def _guessable(column: Column, row: int) -> float:
    """The chance of writing down a value by accident, from its digits or its length."""
    if column.codes[row] < 0:
        return 1
    text = column.names[column.codes[row]]
    digits = len(text) / 2 if column.values is None else len(text.replace(".", "").strip("-0"))
    return float(10 ** -min(digits, 30))


def _scaled(column: Column) -> Floats:
    """In tolerances. Different texts, and absent numbers, lie too far apart to agree."""
    if column.values is None or len(column.names) < 2:
        return column.codes * _APART * 2
    values = column.values
    low, high = np.nanquantile(values, [0.25, 0.75])
    spread = min(np.nanstd(values), (high - low) / 1.349 or np.inf) or 1
    scaled = (values - np.nanmin(values)) / (_TOLERANCE * spread)
    return np.where(np.isnan(scaled), -_APART * 2, scaled)
