"""Candidates for near-duplicates, by MinHash. Every one is verified afterwards."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from datasketch import MinHash
from numpy.typing import NDArray

_MIX = np.uint64(0x9E3779B97F4A7C15)


def candidates(
    train: Mapping[int, Iterable[int]], test: Mapping[int, Iterable[int]], bands: int, height: int
) -> Iterator[tuple[int, list[int]]]:
    """Each test row, with the training rows whose sets of 32-bit tokens resemble its own.

    A pair with Jaccard similarity J is listed with probability 1 − (1 − J^height)^bands.
    """
    if not train or not test:
        return
    known, sought = _band_keys(train, bands, height), _band_keys(test, bands, height)
    # Each band's rows in the order of their keys, and the stretch that each test row shares.
    rows = np.fromiter(train, np.uint32, len(train))
    ordered = np.empty(known.shape, np.uint32)
    starts, ends = np.empty((2, *sought.shape), np.uint32)
    for band, keys in enumerate(known):
        order = keys.argsort()
        ordered[band] = rows[order]
        starts[band] = keys.searchsorted(sought[band], "left", order)
        ends[band] = keys.searchsorted(sought[band], "right", order)
    del known, sought, keys
    for row, first, last in zip(test, starts.T, ends.T, strict=True):
        if shared := [ordered[b, first[b] : last[b]] for b in np.flatnonzero(first < last)]:
            yield row, np.unique(np.concatenate(shared)).tolist()


def _band_keys(sets: Mapping[int, Iterable[int]], bands: int, height: int) -> NDArray[np.uint64]:
    """One number for each band of each set's sketch, a band to a row."""
    keys = np.empty((bands, len(sets)), np.uint64)
    weights = np.cumprod(np.full(height, _MIX))
    # The sketch mixes its input, so the tokens need no hashing of their own.
    sketches = MinHash.generator(sets.values(), num_perm=bands * height, hashfunc=int)
    for column, sketch in enumerate(sketches):
        keys[:, column] = sketch.hashvalues.reshape(bands, height) @ weights
    return keys
