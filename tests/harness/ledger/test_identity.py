import pandas as pd
import pytest

from harness.ledger.consultation import reserve_look


def count(receipt):
    return receipt.consultations["test"]


def test_an_identical_rerun_is_not_a_new_consultation(board):
    first, again = board.look(board.guesses(1)), board.look(board.guesses(1))
    assert (first.new, again.new) == (True, False)
    assert (count(again), again.chain, again.shown) == (1, first.chain, first.shown)
    assert count(board.look(board.guesses(1), name="renamed")) == 1
    assert [entrant.name for entrant in board.entrants] == ["model", "renamed"]
    assert count(board.look(board.guesses(2))) == 2
    assert count(board.look(board.guesses(2), team="other")) == 1


def test_seeds_count_once_in_any_order_and_show_their_mean(board):
    case = board.case()
    a, b = (board.lined_up(case, board.guesses(seed))["test"] for seed in (1, 2))
    receipts = []
    for runs in (a + b, b + a, a, a + a, b):
        with reserve_look(case) as look:
            receipts.append(look.record({"test": runs}, "fingerprint"))
    assert [count(receipt) for receipt in receipts] == [1, 1, 2, 2, 3]
    assert receipts[0].shown == pytest.approx((receipts[2].shown + receipts[4].shown) / 2)


CHANGES = {
    "reordered": lambda rows: rows.sample(frac=1, random_state=1),
    "relabelled": lambda rows: rows.assign(y=rows.y.where(rows.index > 5, 1 - rows.y)),
    "columns moved": lambda rows: rows[rows.columns[::-1]],
    "column renamed": lambda rows: rows.rename(columns={"x": "feature"}),
    "column added": lambda rows: rows.assign(site="north"),
    "numbers respelt": lambda rows: rows.assign(x=rows.x.map("{:.12f}".format)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_count_and_its_answers_follow_the_items(board, change):
    answers = board.guesses(1)
    board.look(answers)
    board.rows, board.name = CHANGES[change](board.rows), "renamed"
    board.configure(file="other.csv")
    [entrant] = board.entrants
    assert entrant.answers["test"][0].values == tuple(str(answers[i]) for i in board.rows.id)
    assert not board.look(answers).new
    assert count(board.look(board.guesses(2))) == 2


def test_an_extended_set_keeps_its_count_and_old_answers_leave_new_items_blank(board, make_rows):
    board.look(board.guesses(1))
    board.rows = pd.concat([make_rows(600, seed=9), board.rows])
    values = board.configure().entrants[0].answers["test"][0].values
    assert set(values[:600]) == {None} and None not in values[600:]
    reuse = board.audit(board.guesses(2)).full.reuse
    assert (reuse.consultations, reuse.basis) == (2, "scores")


def test_new_items_start_a_new_count_even_under_the_old_name_and_ids(board, make_rows):
    board.look(board.guesses(1))
    board.rows = make_rows(200, seed=9).assign(id=board.rows.id)
    assert count(board.configure().look(board.guesses(2))) == 1


def test_row_numbers_as_ids_do_not_tie_answers_to_positions(board):
    board.rows = board.rows.drop(columns="id")
    board.configure(id=None).look({str(row): y for row, y in enumerate(board.rows.y)})
    board.rows = board.rows.iloc[::-1]
    values = board.configure(id=None).entrants[0].answers["test"][0].values
    assert values == tuple(map(str, board.rows.y))


def test_sets_with_no_inputs_are_told_apart_by_benchmark(board):
    board.rows = board.rows[["id", "y"]]
    board.configure().look(board.guesses(1))
    board.name = "renamed"
    assert count(board.configure().look(board.guesses(2))) == 2
    with (board.folder / "benchmarks.yaml").open("a") as config:
        for name in ("coins", "unrelated"):
            config.write(f"  {name}: {{metric: accuracy, test: test.csv, id: id, label: y}}\n")
    board.name = "unrelated"
    assert count(board.look(board.guesses(3))) == 1


def test_further_data_has_its_own_count_and_can_be_kept_for_final_audits(board, make_rows):
    far = make_rows(100, seed=5)
    far.to_csv(board.folder / "far.csv", index=False)
    board.configure(further={"far": {"data": "far.csv", "kind": "replication", "final_only": True}})
    further = {"far": dict(zip(far.id, far.y, strict=True))}
    board.audit(board.guesses(1), further=further)
    board.audit(board.guesses(2), further=further)
    assert all("far" not in entrant.answers for entrant in board.entrants)
    report = board.audit(board.guesses(2), further=further, final=True).full
    assert report.reuse.consultations == 2
    assert report.claims.replication.evidence[0].consultations == 1
    assert ["far" in entrant.answers for entrant in board.entrants] == [False, True]
