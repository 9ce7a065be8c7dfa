"""Ordinary events in a benchmark's life: a new metric, a corrected label, more or fewer rows."""

import pandas as pd
import pytest

from harness.archive import store_report
from harness.publish.standings import benchmark_board


def audit(board, answers, **keys):
    report = board.audit(answers, **keys).shareable
    store_report(board.case(), report)
    return report


def rows(board):
    entries = benchmark_board(board.project, board.name)[0].entries
    return [(e.name, e.score, "stale-score" in [flag.code for flag in e.flags]) for e in entries]


def perfect(board):
    return dict(zip(board.rows.id, board.rows.y, strict=True))


def correct_labels(board, count, **keys):
    board.rows.loc[: count - 1, "y"] = 1 - board.rows.y[:count]
    board.configure(**keys)


@pytest.mark.parametrize("change", ["dropped", "added"])
def test_the_same_predictions_stay_free_and_stand_once(board, make_rows, change):
    answers = perfect(board)
    audit(board.configure(budget=1), answers)
    board.rows = (
        board.rows[10:] if change == "dropped" else pd.concat([board.rows, make_rows(50, 1)])
    )
    board.configure(budget=1)
    score = 1 if change == "dropped" else 0.8
    assert rows(board) == [("model", score, change == "added")]
    again = audit(board, answers)
    assert (again.score.value, again.reuse.consultations) == (score, 1)
    assert rows(board) == [("model", score, False)]


def test_a_board_never_ranks_one_metric_against_another(board):
    answers = perfect(board)
    audit(board.configure(feedback="score"), answers, name="old")
    audit(board.configure(feedback="score", metric="brier"), answers, name="new")
    assert rows(board) == [("new", 0, False), ("old", None, True)]


def test_scores_shown_before_a_correction_are_marked_and_then_replaced(board):
    answers = perfect(board)
    for name in "ab":
        audit(board.configure(feedback="score"), answers, name=name)
    correct_labels(board, 20, feedback="score")
    audit(board, answers, name="b")
    assert rows(board) == [("a", 1, True), ("b", 0.9, False)]


@pytest.mark.parametrize("repeat", [True, False])
def test_the_ladder_drops_a_standing_that_a_correction_made_untrue(board, repeat):
    answers = perfect(board)
    assert board.configure(feedback="ladder").look(answers).shown == 1
    correct_labels(board, 40, feedback="ladder")
    last = board.rows.id.iloc[-1]
    second = answers if repeat else {**answers, last: 1 - answers[last]}
    standing = board.look(second).shown
    assert standing == (0.8 if repeat else 0.795)
    assert board.look(board.guesses(1)).shown == standing


def test_the_ladder_starts_again_under_a_new_metric(board):
    answers = perfect(board)
    board.configure(feedback="ladder").look(answers)
    assert board.configure(feedback="ladder", metric="brier").look(answers).shown == 0


@pytest.mark.parametrize(("excess", "expected"), [(0, "inconclusive"), (0.1, "not_supported")])
def test_a_claim_for_the_whole_test_set_is_not_refuted_by_its_visible_part(board, excess, expected):
    answers = board.guesses(1, 0.8)
    whole = (pd.Series(answers).to_numpy() == board.rows.y).mean()
    report = audit(board.configure(reserve=0.3), answers, claim={"score": f"{whole + excess:.3f}"})
    assert abs(report.score.value - whole) > 0.001
    assert report.claims.reproduction.status == expected
    assert "score.reserve" in [gap.check for gap in report.not_checked]


def test_answers_by_row_number_are_refused_once_a_row_is_gone(board):
    answers = dict(enumerate(board.rows.y))
    board.rows = board.rows.drop(5)
    report = audit(board.configure(id=None), answers, claim={"score": "1.00"})
    assert [f.code for f in report.findings if f.fails] == ["invalid-output"]
