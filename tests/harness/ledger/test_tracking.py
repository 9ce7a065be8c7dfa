import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from harness.ledger.tracking import BudgetExceededError, Tracker


def tracker(board):
    return Tracker("coins", team="lab", config=board.folder / "benchmarks.yaml")


def test_every_candidate_of_a_parallel_grid_search_is_a_look_and_a_repeat_is_none(board, make_rows):
    train = make_rows(100, seed=4)
    inputs, labels = np.append(train.x, board.rows.x)[:, None], np.append(train.y, board.rows.y)
    counted = tracker(board)
    search = GridSearchCV(
        LogisticRegression(),
        {"C": [0.01, 0.1, 1, 10, 100]},
        scoring=counted.scorer("accuracy"),
        cv=PredefinedSplit([-1] * 100 + [0] * 200),
        n_jobs=2,
        error_score="raise",
    )
    for _ in range(2):
        search.fit(inputs, labels)
        assert counted.consultations == 5
    with board.ledger() as ledger:
        scores = [entry.score for entry in ledger.entries("kind = 'look'")]
    assert sorted(scores) == sorted(search.cv_results_["mean_test_score"])
    assert board.audit(board.guesses(1)).full.reuse.consultations == 6


def test_a_tracked_function_counts_what_it_returns_within_the_budget(board):
    counted = tracker(board.configure(budget=2))

    @counted.track
    def evaluate(errors):
        return {"accuracy": 1 / errors, "f1": 0.1}

    with pytest.raises(ZeroDivisionError):
        evaluate(0)
    assert evaluate(2)["accuracy"] == 0.5
    for _ in range(2):
        assert counted.record(0.7, predictions=np.arange(3)) == 0.7
    with pytest.raises(BudgetExceededError, match="2 of its 2"):
        evaluate(4)
    with board.ledger() as ledger:
        looks = [(e.candidate, e.score, e.figures) for e in ledger.entries("kind = 'look'")]
    assert looks == [("evaluate", 0.5, 2), ("unnamed", 0.7, 1)]
