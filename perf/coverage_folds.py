"""Coverage of a cross-validation's intervals, and false positives of its comparisons.

    python perf/coverage_folds.py [REPLICATES]

Every fold's model is really trained. The truth is its score on new subjects from the same source.
The two sides of a comparison are one learner on two halves of the inputs that are equally good, so
any difference that is called significant is a false positive.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from audit.folds import plan
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score
from audit.statistics.intervals import difference, estimate

INPUTS, NEW_SUBJECTS = 5, 400
DESIGNS = {
    "30 subjects of 6 rows, 5 folds": (30, 6, 5),
    "30 subjects of 6 rows, one left out": (30, 6, "each"),
    "100 subjects of 4 rows, 5 folds": (100, 4, 5),
    "200 single rows, 10 folds": (200, 1, 10),
    "240 single rows, 5 forward folds": (240, 1, "forward"),
}


def sample(rng, subjects, rows):
    """Each subject has one label, and an offset that all its rows share."""
    labels = np.repeat(rng.random(subjects) < 0.5, rows).astype(int)
    offsets = np.repeat(rng.normal(0, 0.8, (subjects, 2 * INPUTS)), rows, axis=0)
    return 0.7 * labels[:, None] + offsets + rng.normal(0, 0.6, offsets.shape), labels


def logistic(known, labels, asked):
    known, asked = (np.column_stack([np.ones(len(x)), x]) for x in (known, asked))
    weights, penalty = np.zeros(INPUTS + 1), np.diag([0.01] + [1.0] * INPUTS)
    for _ in range(6):
        risk = expit(known @ weights)
        curvature = (known.T * risk * (1 - risk)) @ known + penalty
        weights -= np.linalg.solve(curvature, known.T @ (risk - labels) + penalty @ weights)
    return expit(asked @ weights)


def neighbours(known, labels, asked):
    return labels[np.argpartition(cdist(asked, known), 5)[:, :5]].mean(axis=1)


def tree(known, labels, asked):
    return DecisionTreeClassifier(random_state=0).fit(known, labels).predict(asked) * 1.0


def plain_scores(labels, chances):
    """Accuracy and AUROC, worked out apart from benchvet."""
    hits = labels.sum()
    wins = rankdata(chances)[labels == 1].sum() - hits * (hits + 1) / 2
    return ((chances > 0.5) == labels).mean(), wins / (hits * (len(labels) - hits))


def replicate(rng, learner, subjects, rows, k):
    (x, y), (new_x, new_y) = sample(rng, subjects, rows), sample(rng, NEW_SUBJECTS, 1)
    groups, labels = np.repeat(np.arange(subjects), rows).astype(str), y.astype(str)
    if k == "forward":
        folds = plan.forward(np.arange(len(y), dtype=float), 5, 0)
    else:
        folds = plan.one_each(groups) if k == "each" else plan.k_folds(groups, labels, k)
    chances, truths = np.zeros((2, len(y))), []
    for fold in folds:
        (a, b), known = np.split(x, 2, axis=1), y[fold.train]
        both = learner(a[fold.train], known, np.vstack([a[fold.test], new_x[:, :INPUTS]]))
        chances[0, fold.test] = both[:-NEW_SUBJECTS]
        chances[1, fold.test] = learner(b[fold.train], known, b[fold.test])
        truths.append(plain_scores(new_y, both[-NEW_SUBJECTS:]))
    tested = np.any([fold.test for fold in folds], axis=0)
    found = []
    for rule, truth in zip(
        (Rule("accuracy", threshold=0.5), Rule("auroc")), np.mean(truths, axis=0), strict=True
    ):
        given = (Predictions(tuple(map(str, side[tested]))) for side in chances)
        plain = [score(rule, labels[tested].tolist(), p, groups[tested].tolist()) for p in given]
        folded = [replace(side, inflation=plan.inflation(folds)) for side in plain]
        own, usual = estimate(folded[:1]), estimate(plain[:1])
        wrong = [difference(s[:1], s[1:]).p_value < 0.05 for s in (folded, plain)]
        found.append((truth, own.value, *own.interval, *usual.interval, *wrong))
    return found


def main(replicates):
    print("| Design | Learner | Metric | Bias | Covers these models | Covers the method ", end="")
    print("| Uncorrected | False positives | Uncorrected |\n" + "|---" * 9 + "|")
    for name, design in DESIGNS.items():
        for learner in (logistic, neighbours, tree):
            rng = np.random.default_rng(1)
            found = np.array([replicate(rng, learner, *design) for _ in range(replicates)])
            for metric, (truth, value, low, high, under, over, *wrong) in zip(
                ("accuracy", "AUROC"), found.transpose(1, 2, 0), strict=True
            ):
                method = truth.mean()
                covered = [(low <= target) & (target <= high) for target in (truth, method)]
                covered.append((under <= method) & (method <= over))
                shares = " | ".join(f"{np.mean(hits):.1%}" for hits in (*covered, *wrong))
                row = f"{name} | {learner.__name__} | {metric} | {np.mean(value - truth):+.3f}"
                print(f"| {row} | {shares} |", flush=True)


if __name__ == "__main__":
    with config_context(assume_finite=True, skip_parameter_validation=True):
        main(int(sys.argv[1]) if sys.argv[1:] else 400)
