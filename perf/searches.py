"""Real searches over seeds and settings: small models, trained here and marked item by item."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier


def forest_seeds(rng):
    return RandomForestClassifier(20, random_state=rng.integers(2**31))


def network_seeds(rng):
    seed = rng.integers(2**31)
    return MLPClassifier((16,), learning_rate_init=0.02, max_iter=40, random_state=seed)


def svm_settings(rng):
    return SVC(C=10 ** rng.uniform(-1, 3), gamma=10 ** rng.uniform(-4, 0))


def mixed_models(rng):
    seed = rng.integers(2**31)
    return (
        LogisticRegression(C=10 ** rng.uniform(-3, 2)),
        KNeighborsClassifier(rng.integers(1, 25)),
        DecisionTreeClassifier(max_depth=rng.integers(2, 12), max_features=0.5, random_state=seed),
        svm_settings(rng),
    )[rng.integers(4)]


SEARCHES = {forest_seeds: 20, network_seeds: 30, svm_settings: 100, mixed_models: 60}


def calibration_tasks():
    """The tasks that helped to fix the estimator's constants."""
    features, progression = datasets.load_diabetes(return_X_y=True)
    return {
        "digits": datasets.load_digits(return_X_y=True),
        "diabetes": (features, progression > np.median(progression)),
    }


def held_out_tasks(clinical: Path | None):
    tasks = {
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
    }
    if clinical:
        heart = pd.read_csv(clinical / "heart_4sites.csv").drop(columns="site")
        voices = pd.read_csv(clinical / "parkinsons.csv").drop(columns="name")
        tasks["heart"] = heart.fillna(heart.median()).drop(columns="num"), heart["num"] > 0
        tasks["parkinsons"] = voices.drop(columns="status"), voices["status"]
    return tasks


def searched(tasks) -> Iterator[tuple[str, np.ndarray]]:
    """For each task and search, a table of candidates by test items: 1 where right."""
    for task, (features, labels) in tasks.items():
        train, test, known, truth = train_test_split(
            np.asarray(features), np.asarray(labels), train_size=0.3, random_state=0
        )
        scaler = StandardScaler().fit(train)
        train, test = scaler.transform(train), scaler.transform(test)
        for draw, count in SEARCHES.items():
            rng = np.random.default_rng(0)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                right = [draw(rng).fit(train, known).predict(test) == truth for _ in range(count)]
            yield f"{task}, {draw.__name__.replace('_', ' ')}", np.array(right, dtype=float)
