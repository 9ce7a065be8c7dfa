"""Simulates test-set reuse with known truth, and checks how often each bound holds.

python perf/coverage_reuse.py [--replicates 2000] [--only selection|metrics|...]
"""

import argparse
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score
from audit.reuse import optimism
from audit.reuse.adaptivity import assess
from audit.reuse.bounds import (
    ALPHA,
    Measurement,
    clopper_pearson,
    figure_length,
    spending,
    worst_case,
)
from audit.reuse.pool import Pool
from audit.reuse.selection import Looks, adjust, independent_looks

COVERAGE = 0.935


@dataclass(frozen=True)
class Row:
    design: str
    measure: str
    value: float
    low: float = -math.inf
    high: float = math.inf

    @property
    def met(self):
        return self.low <= self.value <= self.high


def candidates(rng, skills, n, correlation, group_size=1):
    """Right or wrong, by candidate and item, from normals that share an item's difficulty."""

    def normals(rows):
        own = rng.standard_normal((rows, n), dtype=np.float32)
        if group_size == 1:
            return own
        shared = rng.standard_normal((rows, n // group_size)).repeat(group_size, axis=1)
        return (own + shared) / math.sqrt(2)

    latent = math.sqrt(correlation) * normals(1) + math.sqrt(1 - correlation) * normals(len(skills))
    return (latent < special.ndtri(skills)[:, None]).astype(float)


def item_bound(pool, rng):
    best = int(pool.merits.argmax())
    return pool.measured(best).bound(ALPHA / independent_looks(pool, rng, draws=2000))


def selection(rng, replicates, designs=None) -> Iterator[Row]:
    """Equal candidates are the hardest case for a bound."""
    for accuracy, n, count, correlation, group_size in designs or [
        *product((0.8, 0.97), (200, 2000), (1,), (0,), (1,)),
        *product((0.8, 0.97), (200, 2000), (20, 100), (0, 0.95), (1,)),
        *product((0.8, 0.97), (200, 1000), (1, 20), (0.5,), (10,)),
    ]:
        groups = np.arange(n) // group_size if group_size > 1 else None
        held = 0
        for _ in range(replicates):
            table = candidates(rng, np.full(count, accuracy), n, correlation, group_size)
            held += item_bound(Pool.of_items(table, groups), rng) <= accuracy
        design = f"p={accuracy} n={n} M={count} r={correlation} group={group_size}"
        yield Row(design, "coverage", held / replicates, COVERAGE)


def partly_known(rng, replicates) -> Iterator[Row]:
    """The bound, when only some of the looks have per-item results and the rest are counted."""
    for accuracy, correlation, known in product((0.8, 0.97), (0, 0.95), (10, 19)):
        held = 0
        for _ in range(replicates):
            pool = Pool.of_items(candidates(rng, np.full(20, accuracy), 200, correlation))
            top, part = pool.measured(int(pool.scores.argmax())), pool.take(range(known))
            scores = np.append(part.scores, [top.value] * (int(pool.scores.argmax()) >= known))
            found = adjust(None, top, Looks.fixed(20), rng, scores=scores, pool=part)
            held += found.selection_bound <= accuracy
        design = f"p={accuracy} r={correlation}, items for {known} of 20"
        yield Row(design, "coverage", held / replicates, COVERAGE)


def estimates(rng, replicates) -> Iterator[Row]:
    n, error = 200, math.sqrt(0.8 * 0.2 / 200)
    for name, skills, limit in (
        ("equal", np.full(20, 0.8), 0.4),
        ("spread", np.linspace(0.74, 0.8, 20), 0.4),
        ("clear leader", np.append(np.full(19, 0.72), 0.8), math.inf),
    ):
        misses = []
        for _ in range(replicates):
            pool = Pool.of_items(candidates(rng, skills, n, 0))
            best = int(pool.scores.argmax())
            top = pool.measured(best)
            found = (
                top.value,
                optimism.from_scores(top, pool.scores[[best]], len(pool) - 1),
                optimism.from_scores(top, pool.scores),
                optimism.from_items(pool, rng, resamples=50),
            )
            misses.append(np.array(found) - skills[best])
        raw, from_count, from_scores, from_items = np.mean(misses, axis=0) / error
        yield Row(name, "bias in SE, unadjusted", raw)
        yield Row(name, "bias in SE, from the count", from_count)
        yield Row(name, "bias in SE, from scores", from_scores)
        yield Row(name, "bias in SE, from items", from_items, -limit, limit)


def stopping(rng, replicates) -> Iterator[Row]:
    """An analyst who stops as soon as the bound passes the truth."""
    hits = np.maximum.accumulate(rng.binomial(2000, 0.8, (replicates, 100)), axis=1)
    looks = np.arange(1, 101)
    for name, allowed_for, low, high in (
        ("α/t (the control)", looks, 0, 0.9),
        ("α/(t(t+1))", spending(looks), COVERAGE, 1),
    ):
        bounds = special.betaincinv(hits, 2000 - hits + 1, ALPHA / allowed_for)
        yield Row(name, "coverage", (bounds <= 0.8).all(axis=1).mean(), low, high)


def metric_sample(rng, metric, n, count):
    """Labels, and the answers of equal candidates with half of their noise in common."""
    noise = (rng.standard_normal(n) + rng.standard_normal((count, n))) / math.sqrt(2)
    if metric in ("rmse", "mae"):
        labels = rng.standard_normal(n)
        answers = labels + noise * rng.lognormal(0, 0.3, n)
    else:
        labels = (rng.random(n) < 0.3).astype(int)
        answers = special.expit(2 * (noise + 2 * labels - 1))
        if metric not in ("auroc", "auprc", "brier"):
            answers = (answers > 0.5).astype(int)
    texts = tuple(map(str, labels.tolist()))
    runs = (Predictions(tuple(map(str, row))) for row in answers.round(4).tolist())
    return [[score(Rule(metric), texts, run)] for run in runs]


def metrics(rng, replicates, names=None) -> Iterator[Row]:
    everything = ("auroc", "auprc", "balanced_accuracy", "macro_f1", "sensitivity", "brier")
    for metric in names or (*everything, "rmse", "mae"):
        truth = np.mean([runs[0].value for runs in metric_sample(rng, metric, 100_000, 2)])
        for count in (1, 10):
            held = 0
            for _ in range(replicates):
                pool = Pool.of_runs(metric_sample(rng, metric, 200, count))
                held += (item_bound(pool, rng) <= truth) == pool.higher_is_better
            yield Row(f"{metric} n=200 M={count}", "coverage", held / replicates, COVERAGE)


def boosted(rng, n, looks):
    """Random guesses at binary labels, then the vote of those that scored above a half."""
    probes = rng.random((looks - 1, n)) < 0.5
    luck = np.sign(probes.mean(axis=1) - 0.5)
    vote = luck @ (probes - 0.5) + rng.normal(0, 0.01, n) > 0
    return np.vstack([probes, vote]).astype(float)


def climbed(rng, n, looks):
    """Flip a few answers, and keep the change if the score rises."""
    best, table = rng.random(n) < 0.5, []
    for _ in range(looks):
        table.append(best ^ (rng.random(n) < 0.03))
        best = table[-1] if table[-1].sum() > best.sum() or len(table) == 1 else best
    return np.array(table, dtype=float)


def detected(table):
    pool = Pool.of_items(table)
    return assess(pool, len(pool) - 1, int(pool.merits.argmax())).status == "adaptive"


def attacks(rng, replicates) -> Iterator[Row]:
    n = 2000
    for attack, looks in product((boosted, climbed), (20, 100)):
        tables = (attack(rng, n, looks) for _ in range(replicates))
        scores, found = np.array([(t.mean(axis=1).max(), detected(t)) for t in tables]).T
        nats = math.log(looks) + (looks - 1) * figure_length(n + 1)
        worst = np.mean([worst_case(s, n, nats) <= 0.5 for s in scores])
        counted = np.mean([clopper_pearson(s * n, n, ALPHA / looks) <= 0.5 for s in scores])
        design, full = f"{attack.__name__}, {looks} looks", (attack, looks) == (boosted, 100)
        yield Row(design, "worst_case_bound coverage", worst, 0.99)
        yield Row(design, "selection_bound coverage", counted, high=0.05 if full else 1)
        yield Row(design, "adaptive-reuse raised", found.mean(), 0.9 if looks == 100 else 0)


def honest(rng, replicates) -> Iterator[Row]:
    """Histories that never saw a test score. Any finding is a false alarm."""
    n, count = 1000, 40

    def families():
        sides = [candidates(rng, np.full(count // 2, p), n, 0.8) for p in (0.8, 0.82)]
        return rng.permutation(np.vstack(sides))

    def lineage():
        latent, rows = rng.standard_normal(n), []
        for skill in np.linspace(0.75, 0.8, count):
            latent = 0.99 * latent + math.sqrt(1 - 0.99**2) * rng.standard_normal(n)
            rows.append(latent < special.ndtri(skill))
        return np.array(rows, dtype=float)

    def ensemble(spread):
        skills = rng.uniform(0.78 - spread, 0.78 + spread, count)
        members = candidates(rng, skills, n, 0.5)
        return np.vstack([members, members[skills > 0.78].mean(axis=0) > 0.5])

    for name, history in {
        "equal models": lambda: candidates(rng, np.full(count, 0.8), n, 0.9),
        "steady progress": lambda: candidates(rng, np.linspace(0.7, 0.85, count), n, 0.7),
        "two families": families,
        "checkpoints of one run": lineage,
        "vote of the clearly better": lambda: ensemble(0.02),
        "vote of the slightly better": lambda: ensemble(0.01),
    }.items():
        alarms = np.mean([detected(history()) for _ in range(replicates)])
        yield Row(name, "adaptive-reuse raised", alarms, high=0.02)


def widths(rng, replicates) -> Iterator[Row]:
    ratios = []
    for _ in range(max(replicates // 20, 1)):
        pool = Pool.of_items(candidates(rng, np.full(100, 0.8), 2000, 0.95))
        top = Measurement.proportion(pool.scores.max(), 2000)
        ratios.append((top.value - item_bound(pool, rng)) / (top.value - top.bound(ALPHA / 100)))
    yield Row("M=100 r=0.95", "narrower than α/M by", 1 - np.mean(ratios), 0.14)
    yield Row("M=100 r=0.95", "widest, against α/M", max(ratios), high=1)


STUDIES = {
    f.__name__: f
    for f in (selection, partly_known, widths, estimates, stopping, metrics, attacks, honest)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replicates", type=int, default=2000)
    parser.add_argument("--only", choices=STUDIES, action="append")
    options = parser.parse_args()
    missed = 0
    for name in options.only or STUDIES:
        print(name)
        for row in STUDIES[name](np.random.default_rng(0), options.replicates):
            missed += not row.met
            verdict = "" if row.met else "MISSED"
            print(f"  {row.design:<42}{row.measure:<28}{row.value:7.3f}  {verdict}", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
