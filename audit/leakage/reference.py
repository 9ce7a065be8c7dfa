"""What a leak is worth to a reference model, for when no test row is free of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from audit.arrays import Codes, Floats
from audit.columns import Column
from audit.leakage.rows import Link
from audit.leakage.targets import MAX_CLASSES, as_answers, targets
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored, score

FOLDS = 10
_MAX_TRAINING_ROWS = 3000


def families(links: Mapping[int, Link], *codes: Codes) -> Codes:
    """Equal for rows that are joined by a link, or by an equal code other than -1."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n = len(codes[0])
    ends = [np.array([(row, link.train) for row, link in links.items()], dtype=int).reshape(-1, 2)]
    for code in codes:
        _, first, same = np.unique(code, return_index=True, return_inverse=True)
        ends.append(np.column_stack([np.arange(n), first[same]])[code >= 0])
    rows, others = np.concatenate(ends).T
    family: Codes = connected_components(coo_array((np.ones(len(rows)), (rows, others)), (n, n)))[1]
    return family


def reference_scores(
    rule: Rule, inputs: Sequence[Column], labels: Sequence[str], family: Codes, split: int
) -> tuple[Scored, Scored] | None:
    """A forest's score on the test rows: as the data is split, and blind to each row's family.

    Each fold of test families is predicted twice, from training sets of one size, so that the
    gap owes nothing to having less data. None where no such model can be trained.
    """
    reads = METRICS[rule.metric].reads
    usable = [c for c in inputs if c.values is not None or len(c.names) <= MAX_CLASSES]
    tested = np.unique(family[split:])
    if reads in ("events", "mask", "text", "score") or not usable or len(tested) < 2:
        return None
    rule = replace(rule, prediction_pattern=None, by_group=False)
    if (wanted := targets(rule, tuple(labels))) is None:
        return None
    features = np.column_stack(
        [c.codes if c.values is None else _ranks(c.values) for c in usable]
    ).astype(float)
    rng = np.random.default_rng(0)
    answers = np.empty((2, len(labels) - split, *wanted.shape[1:]), dtype=object)
    for fold in np.array_split(rng.permutation(tested), min(FOLDS, len(tested))):
        related = np.isin(family, fold)
        strangers = np.flatnonzero(~related[:split])
        if len(strangers) < 2:
            return None
        blind = rng.permutation(strangers)[:_MAX_TRAINING_ROWS]
        # The leak is kept whole, and strangers make room for it.
        kin = rng.permutation(np.flatnonzero(related[:split]))[: len(blind) // 2]
        for side, rows in enumerate((np.append(kin, blind[len(kin) :]), blind)):
            model = _forest(classifies=wanted.dtype == object).fit(features[rows], wanted[rows])
            answers[side, related[split:]] = model.predict(features[split:][related[split:]])
    groups = list(map(str, family[split:]))
    leaky, blinded = (
        score(rule.one_answer, labels[split:], as_answers(rule, list(side)), groups)
        for side in answers
    )
    return leaky, blinded


def _ranks(values: Floats) -> Codes:
    """Trees need only the order. Absent values come last."""
    return np.unique(values, return_inverse=True)[1]


def _forest(*, classifies: bool) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    kind = ExtraTreesClassifier if classifies else ExtraTreesRegressor
    return kind(n_estimators=30, max_features="sqrt", random_state=0)
