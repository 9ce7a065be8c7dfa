import base64
import zlib
from itertools import combinations

import numpy as np
import pytest

from audit.saturation.head_to_head import among_results
from audit.saturation.pairs import compare
from audit.saturation.results import Entry, Results


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("kind", ["right_or_wrong", "partial_credit", "error"])
def test_every_pair_is_tested_as_compare_tests_it(kind, grouped):
    rng = np.random.default_rng(0)
    cells = rng.random((12, 120)) * np.linspace(0.6, 1, 12)[:, None]
    cells = {"right_or_wrong": cells.round(), "partial_credit": cells, "error": 40 * cells}[kind]
    results = Results(
        entries=tuple(Entry(f"m{at}") for at in range(12)),
        scores=cells.mean(axis=1),
        n_items=120,
        items=tuple(map(str, range(120))),
        item_scores=cells,
        groups=tuple(str(at // 3) for at in range(120)) if grouped else None,
        higher_is_better=kind != "error",
        unit_range=kind != "error",
    )
    pairs = among_results(results)
    table = np.frombuffer(zlib.decompress(base64.b64decode(pairs.packed)), "<i4").reshape(3, -1)
    expected = [compare(results, *pair) for pair in combinations(results.order, 2)]
    assert table[2].tolist() == [one.significant for one in expected]
    assert 0 < table[2].mean() < 1
    limits = np.array([one.interval for one in expected])
    assert table[:2].T / 10**pairs.places == pytest.approx(limits, abs=6e-4)
