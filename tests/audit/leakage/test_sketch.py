import numpy as np
from datasketch import MinHash, MinHashLSH

from audit.leakage.sketch import candidates


def test_the_candidates_are_those_of_datasketchs_own_index():
    rng = np.random.default_rng(0)
    sets = {row: rng.choice(60, 12, replace=False).tolist() for row in range(5, 305)}
    train, test = dict(list(sets.items())[:200]), dict(list(sets.items())[200:])
    sketches = dict(zip(sets, MinHash.bulk(sets.values(), num_perm=40, hashfunc=int), strict=True))
    index = MinHashLSH(num_perm=40, params=(10, 4))
    for row in train:
        index.insert(row, sketches[row])
    expected = {row: sorted(rows) for row in test if (rows := index.query(sketches[row]))}
    assert 10 < len(expected) < len(test)
    assert dict(candidates(train, test, bands=10, height=4)) == expected
