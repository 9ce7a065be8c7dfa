"""Whether control items can be told from the test items with no model at all.

If they can, a model may treat them differently without having seen either.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from audit.arrays import Floats

FOLDS = 5


def word_vectors(texts: Sequence[str]) -> Any:
    """Sparse rows of length 1. Marks count as words, since they carry much of a style."""
    # Every audit loads this module, and few need scikit-learn.
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = r"[\u2e80-\u9fff]|\w+|[^\w\s]"
    return TfidfVectorizer(token_pattern=words, sublinear_tf=True).fit_transform(texts)


def separability(items: Sequence[str], control: Sequence[str]) -> float:
    """The best AUROC by words, length or digits: 0.5 for sets that are alike, and at most 1."""
    texts = [*items, *control]
    is_item = np.arange(len(texts)) < len(items)
    vectors, fold = word_vectors(texts), np.arange(len(texts)) % FOLDS
    by_words = []
    for held in (fold == one for one in range(FOLDS)):
        lean = vectors[~held & is_item].mean(axis=0) - vectors[~held & ~is_item].mean(axis=0)
        by_words.append(_auroc(vectors[held] @ np.asarray(lean).ravel(), is_item[held]))
    lengths = np.array([len(text) for text in texts], float)
    digits = np.array([sum(map(str.isdigit, text)) for text in texts]) / lengths
    either_way = (0.5 + abs(_auroc(one, is_item) - 0.5) for one in (lengths, digits))
    return max(float(np.mean(by_words)), *either_way)


def _auroc(scores: Floats, positive: Any) -> float:
    ranks = rankdata(scores)
    return float(0.5 + (ranks[positive].mean() - ranks[~positive].mean()) / len(scores))
