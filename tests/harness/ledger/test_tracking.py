import numpy as np
import pandas as pd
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


FORMS = {
    "list": lambda answers: list(answers.values()),
    "floats": lambda answers: np.array(list(answers.values()), dtype=np.float32),
    "truths": lambda answers: np.array(list(answers.values())) == 1,
    "by id": lambda answers: pd.Series(answers).iloc[::-1],
    "table": lambda answers: pd.Series(answers).rename_axis("id").iloc[::-1].reset_index(),
    "score alone": lambda answers: None,
}


def accuracy(board, answers):
    return float((board.rows.y == list(answers.values())).mean())


@pytest.mark.parametrize("form", FORMS)
def test_a_tracked_look_that_is_then_audited_counts_once(board, form):
    counted, answers = tracker(board.configure(budget=2)), board.guesses(1, accuracy=0.8)
    counted.record(0.3)
    counted.record(accuracy(board, answers), predictions=FORMS[form](answers))
    for _ in range(2):
        reuse = board.audit(answers).full.reuse
        assert (reuse.consultations, reuse.team_best.candidate) == (2, "model")
        assert [moment.score for moment in reuse.timeline] == [0.3, accuracy(board, answers)]
    assert board.look(board.guesses(2)) is None


def test_a_scorers_classes_and_probabilities_are_recognised_in_a_saved_file(board):
    inputs = board.rows[["x"]]
    model = LogisticRegression().fit(inputs, board.rows.y)
    counted = tracker(board.configure(metric="auroc"))
    counted.scorer("accuracy")(model, inputs, board.rows.y)
    board.audit(dict(zip(board.rows.id, model.predict_proba(inputs)[:, 1], strict=True)))
    assert counted.consultations == 1


def test_an_audited_look_that_is_then_tracked_counts_once(board):
    answers = board.guesses(1)
    board.configure(budget=1).look(answers)
    tracker(board).record(accuracy(board, answers), predictions=answers)
    assert tracker(board).consultations == 1


@pytest.mark.parametrize(("known", "counts"), [(True, [2, 3]), (False, [1, 2])])
def test_the_same_score_stands_for_one_look_and_only_if_no_predictions_were_given(
    board, known, counts
):
    def wrong_on(row):
        return dict(zip(board.rows.id, board.rows.y ^ (board.rows.index == row), strict=True))

    tracker(board).record(0.995, predictions=wrong_on(0) if known else None)
    assert board.look(wrong_on(0), team="other").new
    assert [board.look(wrong_on(row)).consultations["test"] for row in (1, 2)] == counts
