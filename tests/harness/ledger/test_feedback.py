import json
import math

import pytest
from scipy import stats

from audit.reuse.bounds import worst_case


def with_errors(board, wrong):
    """Right on every item but those at these positions."""
    return {row.id: row.y ^ (row.Index in wrong) for row in board.rows.itertuples()}


def test_the_ladder_moves_only_for_a_gain_beyond_its_paired_error(board):
    board.configure(feedback="ladder")

    def told(wrong, **keys):
        return board.look(with_errors(board, wrong), **keys).shown

    assert told(range(60)) == 0.7
    assert told(range(80)) == 0.7
    # Five more are right, but 115 answers differ: sd/√n is 0.054.
    assert told(range(100, 155)) == 0.7
    # Five more are right, and no others differ: sd/√n is 0.011.
    assert told(range(55)) == 0.725
    assert told(range(80)) == 0.7, "a repeat is told what it was told before"
    assert told(range(80), team="other") == 0.6


def test_the_ladder_descends_where_lower_is_better(board):
    board.configure(feedback="ladder", metric="mae")
    told = [board.look(with_errors(board, range(wrong))).shown for wrong in (60, 80, 20)]
    assert told == [0.3, 0.3, 0.1]


@pytest.mark.parametrize("feedback", ["rounded", "ladder"])
def test_submissions_that_are_told_the_same_receive_the_same(tmp_path, make_board, cli, feedback):
    received = []
    for name, wrong in (("a", 61), ("b", 69)):
        (tmp_path / name).mkdir()
        board = make_board(tmp_path / name, feedback=feedback, digits=1)
        board.look(with_errors(board, range(60)))
        folder = board.submit(with_errors(board, range(wrong)), claim={"score": 0.695})
        out = tmp_path / name / "out"
        done = cli("audit", folder, "--config", f"{name}/benchmarks.yaml", "--out", out, "--json")
        report = done.json
        assert report["score"]["value"] == 0.7
        for page in out.iterdir():
            assert "0.655" not in page.read_text() and "65.5%" not in page.read_text()
        differing = ("created", "fingerprint", "ledger", "inputs", "manifest", "run")
        received.append((done.status, {k: v for k, v in report.items() if k not in differing}))
    assert json.dumps(received[0], indent=1) == json.dumps(received[1], indent=1)


def test_counts_add_up_over_declared_recorded_and_other_teams(board):
    silent = board.audit(board.guesses(1, 0.8), team="silent").full
    assert (silent.reuse.declared, silent.reuse.is_floor) == (None, True)
    assert "reuse.declared" in [skipped.check for skipped in silent.not_checked]

    first = board.audit(with_errors(board, range(30)), consultations=19).full.reuse
    assert (first.consultations, first.board_consultations, first.allowance) == (20, 21, "fixed")
    assert first.selection_bound == pytest.approx(0.767013, abs=1e-6)
    assert first.estimate_range == pytest.approx((0.85 - 1.867475 * 0.025249, 0.85), abs=1e-5)

    second = board.audit(with_errors(board, range(31)), consultations=19).full.reuse
    assert (second.consultations, second.allowed_for) == (21, 21 * 22)
    assert second.team_best.reported == second.board_top.reported == 0.85
    assert second.board_top.selection_bound == pytest.approx(stats.beta.ppf(0.05 / 506, 170, 31))


@pytest.mark.parametrize(
    ("keys", "nats"),
    [
        ({"budget": 10}, math.log(10) + 3 * math.log(201)),
        ({}, math.log(4 * 5) + 3 * math.log(201)),
        ({"also": ["sensitivity"]}, math.log(4 * 5) + 6 * math.log(201)),
        ({"feedback": "rounded", "digits": 1}, math.log(4 * 5) + 3 * math.log(11)),
        ({"feedback": "ladder", "budget": 10}, math.log(10 * 3 * 4 * 3) + 2 * math.log(201)),
    ],
)
def test_the_worst_case_pays_for_what_was_told(board, keys, nats):
    board.configure(**keys)
    for wrong in (60, 70, 40):
        board.look(with_errors(board, range(wrong)))
    reuse = board.audit(with_errors(board, range(30))).full.reuse
    assert reuse.worst_case_bound == pytest.approx(worst_case(0.85, 200, nats))
    assert reuse.basis == "items"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"visibility": "public"}, "labels"),
        ({}, "per-item errors"),
        ({"group": "patient"}, "grouped"),
        ({"metric": "auroc"}, "mean of item scores"),
        ({"metric": "rmse"}, "mean of item scores"),
    ],
)
def test_a_worst_case_that_would_not_hold_is_null_with_its_reason(board, cli, keys, cause):
    board.configure(**keys)
    if not keys:
        cli("ledger", "record", "--team", "another", "--revealed", "errors")
    for seed in range(3):
        board.look(board.guesses(seed, 0.8))
    report = board.audit(board.guesses(3, 0.8)).full
    reuse, reasons = report.reuse, {skipped.check: skipped.reason for skipped in report.not_checked}
    assert reuse.worst_case_bound is None and cause in reasons["reuse.worst_case_bound"]
    sign = 1 if reuse.higher_is_better else -1
    best = reuse.team_best
    assert sign * best.selection_bound < sign * best.estimate < sign * best.reported
