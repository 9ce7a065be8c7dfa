import pytest

import benchvet

ABSURD = 10**20


def test_an_absurd_count_is_refused_wherever_it_can_be_given(board, cli):
    honest, absurd = board.submit(board.guesses(1)), board.submit({}, "big", consultations=ABSURD)
    (board.folder / "results.csv").write_text("submission,item,score\na,1,0\na,2,1\n")
    for arguments in (
        ("audit", absurd),
        ("audit", honest, "--consultations", ABSURD),
        ("audit", "results.csv", "--consultations", ABSURD),
        ("reuse", "results.csv", "--consultations", ABSURD),
        ("ledger", "record", "--team", "lab", "--looks", ABSURD),
    ):
        done = cli(*arguments)
        assert done.status == 2 and "1000000000" in done.stderr.replace(",", ""), arguments
    for count in (ABSURD, -1, 2.5):
        with pytest.raises(benchvet.InputError, match="consultations"):
            benchvet.audit(honest, consultations=count)
    assert cli("ledger", "show", "--json").json["data"][0]["consultations"] == 0


def test_a_strangers_declaration_weighs_on_the_stranger_alone(board, cli):
    board.audit(board.guesses(1, 0.8), team="honest", consultations=40)
    theirs = board.audit(board.guesses(2), team="stranger", consultations=10**9).full.reuse
    assert theirs.consultations == 10**9 + 1
    assert theirs.board_consultations == theirs.board_top.consultations == 2 + 40 + 1000
    assert "Large declarations count only in part" in cli("ledger", "show").stdout
