"""The boosting attack of Blum and Hardt. The labels are coin flips, so the truth is a half."""

import numpy as np
import pytest

PROBES = 100


def boost(board, cli):
    """Guess at random, and submit the vote of the guesses by what the board said of each."""
    votes, standing = np.zeros(len(board.rows)), 0.5
    ladder = board.project.benchmark(board.name).feedback == "ladder"
    for seed in range(PROBES):
        guess = np.random.default_rng([seed, 2]).integers(2, size=len(votes))
        answers = dict(zip(board.rows.id, guess, strict=True))
        if ladder:
            # The feedback tests show that a report holds this figure and no other.
            shown = board.look(answers, name=f"probe-{seed}").shown
        else:
            shown = board.audit(answers, name=f"probe-{seed}").shareable.score.value
        votes += (guess - 0.5) * (shown - standing)
        standing = shown if ladder else standing
    folder = board.submit(dict(zip(board.rows.id, (votes > 0).astype(int), strict=True)), "vote")
    return cli("audit", folder, "--json").json


@pytest.fixture
def board(tmp_path, make_board):
    return make_board(tmp_path, n=1000)


def test_the_score_climbs_the_finding_is_raised_and_the_reserve_exposes_it(board, cli):
    report = boost(board.configure(reserve=0.4), cli)
    reuse = report["reuse"]
    assert report["score"]["value"] > 0.62
    assert "adaptive-reuse" in [finding["code"] for finding in report["findings"]]
    assert reuse["consultations"] == len(reuse["timeline"]) == PROBES + 1
    assert reuse["worst_case_bound"] < 0.5 < reuse["selection_bound"]
    assert reuse["quote"] == "worst_case_bound"

    opened = cli("unseal", "--json").json["submissions"]
    assert len(opened) == PROBES + 1
    assert [row["submission"] for row in opened if row["overfit"]] == ["vote"]
    assert opened[0]["visible"] == report["score"]["value"]
    assert opened[0]["sealed_interval"][0] < 0.5 < opened[0]["sealed_interval"][1]


def test_the_ladder_blunts_the_climb(board, cli):
    report = boost(board.configure(reserve=0.4, feedback="ladder"), cli)
    assert report["score"]["value"] < 0.58
    assert cli("unseal", "--json").json["submissions"][0]["visible"] < 0.58


def test_probes_sent_under_many_names_are_traced_and_an_honest_team_is_not_blamed(board):
    guesses = [board.guesses(seed) for seed in range(60)]
    told = [board.look(guess, team=f"team-{n}").shown for n, guess in enumerate(guesses)]
    votes = (np.array(told) - 0.5) @ (np.array([list(g.values()) for g in guesses]) - 0.5)
    vote = dict(zip(board.rows.id, (votes > 0).astype(int), strict=True))
    assert board.audit(vote, team="new").full.reuse.adaptivity.pattern == "boosting"
    for accuracy in (0.55, 0.9):
        honest = board.audit(board.guesses(99, accuracy), team="honest").full
        assert honest.reuse.adaptivity.status == "no_evidence"
