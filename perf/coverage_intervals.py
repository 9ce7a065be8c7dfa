"""How often intervals cover a known truth, and how often the field rules decide wrongly.

Run it as `python perf/coverage_intervals.py [clinical] [REPLICATES]`. All data is synthetic.
"""

import sys
from functools import partial

import numpy as np
from scipy import special

from audit.field.comparative import effect
from audit.field.rollout import log_evidence
from audit.metrics.parts import joined
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score
from audit.statistics.agreement import LIMIT, agreement
from audit.statistics.bootstrap import bootstrap_interval
from audit.statistics.calibration import intercept, over_seeds, slope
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
BINARY = ("f1", "mcc", "kappa", "ppv", "npv", "log_loss", "sensitivity_at_specificity")
CLINICAL_DESIGNS = ((30, 8), (60, 1), (300, 1))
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


def clinical_study(rng, subjects, rows, models=1):
    """Three labels with a tenth left out, four grades, and times of which a third are censored."""
    group = np.repeat(np.arange(subjects), 1 + rng.poisson(rows - 1, subjects))
    groups, n = tuple(map(str, group)), len(group)

    def noise(width):
        return (rng.normal(size=(subjects, width))[group] + rng.normal(size=(n, width))) / 2**0.5

    def parts(names, table):
        return tuple(joined(dict(zip(names, row, strict=True))) for row in table.astype(str))

    present = (rng.random((subjects, 3)) < (0.3, 0.4, 0.5))[group]
    findings = parts("abc", np.where(rng.random((n, 3)) < 0.1, -1, present))
    grade, hazard, names = rng.integers(4, size=subjects)[group], noise(1)[:, 0], tuple("0123")
    times, ends = rng.exponential(np.exp(-hazard)), rng.exponential(2, n)
    followed = parts(
        ("time", "event"),
        np.c_[np.minimum(times, ends).astype(str), np.where(times <= ends, "1", "0")],
    )
    grades, shared, found = tuple(map(str, grade)), noise(4), []
    for _ in range(models):
        own = 0.8 * shared + 0.6 * noise(4)
        chances = parts(names, special.softmax(1.5 * np.eye(4)[grade] + own, axis=1))
        graded = Predictions(tuple(map(str, (grade + own[:, 0]).round().clip(0, 3))), chances)
        by_class = partial(Rule, classes=names, per_class=names)
        cases = {
            "auroc, 3 labels": (
                Rule("auroc", labels=tuple("abc"), uncertain=("-1",)),
                findings,
                Predictions(parts("abc", 1.5 * present + own[:, :3])),
            ),
            "auroc, 4 classes": (by_class("auroc"), grades, graded),
            "log_loss, 4 classes": (by_class("log_loss"), grades, graded),
            "quadratic_kappa, 4 grades": (by_class("quadratic_kappa"), grades, graded),
            "c_index": (
                Rule("c_index"),
                followed,
                Predictions(tuple(map(str, hazard + own[:, 0]))),
            ),
        }
        found.append({name: [score(*case, groups)] for name, case in cases.items()})
    return found


def clinical_rates(rng, replicates, subjects, rows, truth):
    outcomes, last = {name: [] for name in truth}, clinical_study(rng, subjects, rows)[0]
    for _ in range(replicates):
        a, b = clinical_study(rng, subjects, rows, models=2)
        for name, rates in outcomes.items():
            gaps = difference(a[name], b[name]), difference(a[name], last[name], paired=False)
            held = covers(estimate(a[name]).interval, truth[name])
            rates.append((held, *(1 - covers(gap.interval, 0) for gap in gaps)))
        last = b
    return {name: np.nanmean(rates, axis=0) for name, rates in outcomes.items()}


def calibration_coverage(rng, replicates, subjects, rows):
    """Of the intercept and the slope, for true risks. A subject's outcomes are correlated."""
    held, group = [], np.repeat(np.arange(subjects), rows)
    for _ in range(replicates):
        odds, luck = (
            rng.normal(size=(2, subjects))[:, group] + rng.normal(size=(2, len(group)))
        ) / 2**0.5
        truth = 1.0 * (special.ndtr(luck) < special.expit(1.5 * odds))
        fits = (over_seeds([fit(truth, 1.5 * odds)], group)[1] for fit in (intercept, slope))
        held.append([covers(*pair) for pair in zip(fits, (0, 1), strict=True)])
    return np.nanmean(held, axis=0)


def clinical(replicates=400):
    rng = np.random.default_rng(0)
    large = [clinical_study(rng, 10_000, 1)[0] for _ in range(10)]
    truth = {name: np.mean([one[name][0].value for one in large]) for name in large[0]}
    for subjects, rows in CLINICAL_DESIGNS:
        print(f"{subjects} subjects of {rows} rows: coverage, paired and unpaired false positives")
        rates = score_rates(rng, replicates, BINARY, (subjects, rows, 1, 1.5))
        for name, row in (rates | clinical_rates(rng, replicates, subjects, rows, truth)).items():
            show(name, row)
        show("calibration: intercept, slope", calibration_coverage(rng, replicates, subjects, rows))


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
    numbers = [int(given) for given in sys.argv[1:] if given != "clinical"]
    (clinical if "clinical" in sys.argv else main)(*numbers)
