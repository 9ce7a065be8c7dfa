"""How often intervals cover a known truth, and how often the field rules decide wrongly.

Run it as `python perf/coverage_intervals.py [REPLICATES]`. All data is synthetic.
"""

import sys
from functools import partial

import numpy as np
from scipy import special

from audit.field.comparative import effect
from audit.field.rollout import log_evidence
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score
from audit.statistics.agreement import LIMIT, agreement
from audit.statistics.bootstrap import bootstrap_interval
from audit.statistics.intervals import difference, estimate

METRICS = ("accuracy", "sensitivity", "balanced_accuracy", "macro_f1", "auroc", "auprc", "brier")
# Subjects, mean rows of each, seeds, and how far apart the classes lie.
DESIGNS = (
    (10, 8, 1, 1.5),
    (10, 8, 3, 1.5),
    (30, 8, 1, 1.5),
    (30, 8, 3, 1.5),
    (30, 8, 1, 3.7),
    (30, 8, 3, 3.7),
    (50, 1, 1, 1.5),
    (200, 1, 3, 3.7),
)
SEED_SPREAD = 0.15


def study(rng, metrics, subjects, rows, seeds, separation, models=1):
    """Each metric's runs for equally good models. Half of the noise belongs to the subject."""
    sizes = 1 + rng.poisson(rows - 1, subjects)
    group = np.repeat(np.arange(subjects), sizes)
    truth = (rng.random(subjects) < 0.4)[group]

    def noise():
        return (rng.normal(size=subjects)[group] + rng.normal(size=len(group))) / 2**0.5

    shared, labels, groups = noise(), tuple(map(str, truth * 1)), tuple(map(str, group))
    found = []
    for _ in range(models):
        own, answers = 0.8 * shared + 0.5 * noise(), []
        for _ in range(seeds):
            skill = separation + (seeds > 1) * SEED_SPREAD * rng.normal()
            signal = skill * (truth - 0.5) + own + 0.33 * rng.normal(size=len(group))
            risks = tuple(map(str, special.expit(2 * signal).round(9).tolist()))
            answers.append(Predictions(risks))
        rules = {metric: Rule(metric, threshold=0.5) for metric in metrics}
        found.append({m: [score(rules[m], labels, a, groups) for a in answers] for m in metrics})
    return found


def true_scores(rng, metrics, seeds, separation):
    draws = [study(rng, metrics, 2000, 1, min(seeds, 2), separation)[0] for _ in range(100)]
    return {m: np.mean([run.value for draw in draws for run in draw[m]]) for m in metrics}


def covers(interval, truth):
    return np.nan if interval is None else interval[0] <= truth <= interval[1]


def score_rates(rng, replicates, metrics, design):
    """For each metric: the coverage, and the false positives of paired and unpaired tests."""
    truth, outcomes = true_scores(rng, metrics, *design[2:]), {metric: [] for metric in metrics}
    last = study(rng, metrics, *design)[0]
    for _ in range(replicates):
        a, b = study(rng, metrics, *design, models=2)
        for m in metrics:
            paired, apart = difference(a[m], b[m]), difference(a[m], last[m], paired=False)
            held = covers(estimate(a[m]).interval, truth[m])
            outcomes[m].append(
                (held, 1 - covers(paired.interval, 0), 1 - covers(apart.interval, 0))
            )
        last = b
    return {metric: np.nanmean(rows, axis=0) for metric, rows in outcomes.items()}


def error_coverage(rng, replicates, subjects, rows):
    """RMSE and MAE, where errors are standard normal."""
    truths, held = {"rmse": 1, "mae": (2 / np.pi) ** 0.5}, []
    group = np.repeat(np.arange(subjects), rows)
    for _ in range(replicates):
        errors = (rng.normal(size=subjects)[group] + rng.normal(size=len(group))) / 2**0.5
        scored = partial(score, labels=("0",) * len(group), groups=tuple(map(str, group)))
        answers = Predictions(tuple(map(str, errors)))
        runs = {metric: scored(Rule(metric), predictions=answers) for metric in truths}
        held.append([covers(estimate([runs[m]]).interval, truths[m]) for m in truths])
    return np.mean(held, axis=0)


def bootstrap_coverage(rng, replicates, subjects):
    truth = true_scores(rng, ["auroc"], 1, 1.5)["auroc"]
    draws = (study(rng, ["auroc"], subjects, 8, 1, 1.5)[0]["auroc"] for _ in range(replicates))
    return np.nanmean([covers(bootstrap_interval(runs, rng, 500), truth) for runs in draws])


def rollout_errors(rng, replicates, limit, cases=2000, alpha=0.05):
    """At a true rate on the limit, with a look after every case: ever stopped, ever widened,
    and ever decided by a fresh 95% interval at each look."""
    n = np.arange(1, cases + 1)
    events = (rng.random((replicates, cases)) < limit).cumsum(axis=1)
    decided = log_evidence(events, n, limit, limit) > -np.log(alpha)
    naive = np.minimum(special.bdtr(events, n, limit), special.bdtrc(events - 1, n, limit)) < 0.025
    wrong = decided & (events > n * limit), decided & (events < n * limit), naive
    return [looks.any(axis=1).mean() for looks in wrong]


def comparative_errors(rng, replicates, units):
    """False positives by unit, and with cases taken as independent. Units differ in their risk."""
    wrong = []
    for _ in range(replicates):
        unit = np.repeat(np.arange(units), rng.integers(20, 80, units))
        outcomes = 1.0 * (rng.random(len(unit)) < rng.beta(4, 12, units)[unit])
        judged = partial(effect, outcomes, unit % 2 == 0, names=("", ""), unit="", randomised=True)
        wrong.append([1 - covers(judged(by).interval, 0) for by in (unit, np.arange(len(unit)))])
    return np.nanmean(wrong, axis=0)


def agreement_coverage(rng, replicates, subjects, repeats):
    held, subject = [], np.repeat(np.arange(subjects), repeats)
    for _ in range(replicates):
        gaps = (rng.normal(size=subjects)[subject] + rng.normal(size=len(subject))) / 2**0.5
        level = rng.normal(50, 10, subjects)[subject]
        found = agreement(level + gaps / 2, level - gaps / 2, subject)
        pairs = (found.bias_interval, 0), (found.upper_limit_interval, LIMIT)
        held.append([covers(*pair) for pair in (*pairs, (found.proportional_bias.interval, 0))])
    return np.mean(held, axis=0)


def show(name, rates):
    print(f"  {name:44}", *(f"{rate:6.1%}" for rate in np.atleast_1d(rates)), flush=True)


def main(replicates=1000):
    rng = np.random.default_rng(0)
    for design in DESIGNS:
        title = "{} subjects of {} rows, {} seeds, separation {}".format(*design)
        print(f"{title}: coverage, paired and unpaired false positives")
        for metric, rates in score_rates(rng, replicates, METRICS, design).items():
            show(metric, rates)
    print("Coverage of RMSE and MAE")
    for subjects in (10, 30):
        show(f"{subjects} subjects of 8 rows", error_coverage(rng, replicates, subjects, 8))
    print("Coverage of the subject bootstrap for AUROC")
    for subjects in (10, 30):
        show(f"{subjects} subjects of 8 rows", bootstrap_coverage(rng, replicates, subjects))
    print("Rollout: wrongly stopped, wrongly widened, and either by repeated 95% intervals")
    for limit in (0.01, 0.05, 0.3):
        show(f"limit {limit}", rollout_errors(rng, replicates, limit))
    print("Comparative study: false positives by unit, and by case")
    for units in (6, 12, 40):
        show(f"{units} units", comparative_errors(rng, replicates, units))
    print("Agreement: coverage of the bias, the upper limit and the slope")
    for design in ((17, 1), (12, 5), (40, 5)):
        show(
            "{} subjects of {} pairs".format(*design), agreement_coverage(rng, replicates, *design)
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
