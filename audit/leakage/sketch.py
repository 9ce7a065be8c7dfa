"""Candidates for near-duplicates, by MinHash. Every one is verified afterwards."""

from collections.abc import Iterable, Iterator, Mapping

from datasketch import MinHash, MinHashLSH


def candidates(
    train: Mapping[int, Iterable[int]], test: Mapping[int, Iterable[int]], bands: int, height: int
) -> Iterator[tuple[int, list[int]]]:
    """Each test row, with the training rows whose sets of 32-bit tokens resemble its own.

    A pair with Jaccard similarity J is listed with probability 1 − (1 − J^height)^bands.
    """
    if not train or not test:
        return
    # The sketch mixes its input, so the tokens need no hashing of their own.
    options = {"num_perm": bands * height, "hashfunc": int}
    index = MinHashLSH(num_perm=bands * height, params=(bands, height))
    for row, sketch in zip(train, MinHash.generator(train.values(), **options), strict=True):
        index.insert(row, sketch, check_duplication=False)
    for row, sketch in zip(test, MinHash.generator(test.values(), **options), strict=True):
        if similar := index.query(sketch):
            yield row, sorted(similar)
