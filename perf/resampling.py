"""Resampling AUROC by group weights, against scipy.stats.bootstrap with scikit-learn.

Run it as `python perf/resampling.py`. Times are CPU seconds, and include scoring the predictions.
"""

import time

import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score

from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score
from audit.statistics.bootstrap import RESAMPLES, bootstrap_interval

ROWS = 10_000


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def main():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=ROWS)
    risks = rng.normal(size=ROWS) + truth
    labels, predictions = tuple(map(str, truth)), Predictions(tuple(map(str, risks)))
    usual, result = timed(
        lambda: stats.bootstrap(
            (truth, risks),
            roc_auc_score,
            paired=True,
            vectorized=False,
            n_resamples=RESAMPLES,
            method="percentile",
            batch=50,
        )
    )
    print(f"{ROWS:,} rows, {RESAMPLES:,} resamples")
    print("SciPy over rows: {:.2f} s, {:.4f} to {:.4f}".format(usual, *result.confidence_interval))
    for name, groups, target in (
        ("100 groups", [str(row % 100) for row in range(ROWS)], 100),
        ("no groups", None, 5),
    ):
        ours, (low, high) = timed(
            lambda groups=groups: bootstrap_interval(
                [score(Rule("auroc"), labels, predictions, groups)], rng
            )
        )
        ratio = f"{usual / ours:.0f} times faster (target {target})"
        print(f"benchvet, {name}: {ours:.3f} s, {low:.4f} to {high:.4f}, {ratio}")


if __name__ == "__main__":
    main()
