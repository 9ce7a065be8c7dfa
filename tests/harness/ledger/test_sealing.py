from pathlib import Path

import pandas as pd
import pytest
import yaml


def test_the_reserve_is_split_by_group_and_no_row_ever_changes_sides(board, make_rows):
    before = board.configure(reserve=0.2, group="patient").splits
    assert (len(before.test), len(before.reserve)) == (160, 40)
    assert not set(before.test.groups) & set(before.reserve.groups)
    board.look(board.guesses(1))
    board.rows = pd.concat([board.rows.iloc[::-1], make_rows(200, seed=3)]).assign(y=1)
    after = board.configure(reserve=0.2, group="patient").splits
    assert set(before.reserve.ids) < set(after.reserve.ids)
    assert set(before.test.ids) < set(after.test.ids)


def test_the_share_is_fixed_by_the_first_look(board, cli):
    assert len(board.configure(reserve=0.2).splits.reserve) == 40
    assert len(board.configure(reserve="30%").splits.reserve) == 60
    board.look(board.guesses(1))
    board.configure(reserve=0.1)
    refused = cli("unseal")
    assert refused.status == 2 and "sealed with share 0.3" in refused.stderr


def test_the_reserve_opens_once(board, cli):
    assert "there is none" in cli("unseal").stderr
    board.configure(reserve=0.25)
    assert "stays sealed" in cli("unseal").stderr
    sealed = set(board.splits.reserve.ids)
    memorised = {row.id: row.y ^ (row.id in sealed) for row in board.rows.itertuples()}
    assert board.audit(memorised).full.score.n == 150
    assert "reserve" not in board.entrants[0].answers
    assert cli("unseal", "--reprint").status == 2

    opened = cli("unseal", "--json").json
    [row] = opened["submissions"]
    assert (row["visible"], row["sealed"], row["overfit"], opened["earlier_looks"]) == (
        1,
        0,
        True,
        0,
    )
    board.look(board.guesses(1), name="late")
    assert ["reserve" in entrant.answers for entrant in board.entrants] == [True, False]
    again = cli("unseal")
    assert again.status == 2 and "already unsealed" in again.stderr
    assert cli("unseal", "--reprint", "--json").json == opened
    counts = {d["split"]: d["consultations"] for d in cli("ledger", "show", "--json").json["data"]}
    assert counts == {"test": 2, "reserve": 1}


def test_a_reserve_sealed_after_looks_says_so(board, cli):
    board.look(board.guesses(1))
    board.configure(reserve=0.25)
    assert board.look(board.guesses(2)).consultations["test"] == 2
    done = cli("unseal")
    assert "Earlier evaluations that took in the sealed items: 1." in done.stdout


def write_plan(**keys):
    plan = {"benchmark": "coins", "metric": "accuracy", "ship_if": {"at_least": 0.7}, **keys}
    Path("plan.yaml").write_text(yaml.safe_dump(plan))
    return "plan.yaml"


def deviations(report):
    return [finding.seen for finding in report.findings if finding.code == "plan-deviation"]


def test_a_plan_decides_by_the_interval_and_not_by_the_score(board, cli):
    registered = cli("register", write_plan(), "--json").json
    assert not registered["after_look"]
    assert cli("register", "plan.yaml", "--json").json == registered
    for team, accuracy, decision in (("a", 0.9, "ship"), ("b", 0.76, "do_not_ship")):
        answers = {r.id: r.y ^ (r.Index >= accuracy * 200) for r in board.rows.itertuples()}
        report = board.audit(answers, team=team).full
        assert (report.plan.decision, deviations(report)) == (decision, [])
        assert report.plan.conditions[0].bound == pytest.approx(report.score.interval[0])


def test_a_plan_holds_the_comparator_and_every_subgroup_to_its_rule(board, cli):
    board.rows["site"] = ["north"] * 150 + ["south"] * 50
    baseline = board.submit(board.guesses(1), name="baseline") / "test.csv"
    board.configure(baselines={"coin": str(baseline)}, subgroups=["site"])
    rule = {"beats_by": 0.1, "subgroups_at_least": 0.7}
    cli("register", write_plan(comparator="coin", subgroups=["site"], ship_if=rule))
    answers = {r.id: r.y ^ (r.Index >= 175) for r in board.rows.itertuples()}
    plan = board.audit(answers).full.plan
    met = {condition.subject: condition.met for condition in plan.conditions}
    assert met == {"coin": True, "site = north": True, "site = south": False}
    assert plan.decision == "do_not_ship"


def test_a_subgroup_too_small_to_show_leaves_the_plan_undecided(board, cli):
    board.rows["site"] = ["north"] * 195 + ["south"] * 5
    board.configure(subgroups=["site"])
    cli("register", write_plan(subgroups=["site"], ship_if={"subgroups_at_least": 0.7}))
    plan = board.audit(board.guesses(1, 0.95)).shareable.plan
    assert plan.decision == "undecided" and "south" not in plan.model_dump_json()
    assert [(c.met, c.estimate) for c in plan.conditions] == [(True, None), (None, None)]


def test_each_departure_is_listed_and_an_amendment_does_not_move_the_line(board, cli):
    cli("register", write_plan(candidates=["planned"], metric="balanced_accuracy"))
    board.look(board.guesses(1), name="planned")
    cli("register", write_plan(ship_if={"at_least": 0.1}))
    board.rows = board.rows.iloc[1:]
    board.configure(subgroups=["y"], plan="plan.yaml")
    report = board.audit(board.guesses(2), name="other").full
    assert (report.plan.decision, report.plan.after_look) == ("do_not_ship", False)
    expected = ["amended", "not the plan", "primary metric", "planned candidates", "Subgroups"]
    expected += ["2 evaluations", "have changed"]
    assert len(deviations(report)) == len(expected)
    assert all(any(words in seen for seen in deviations(report)) for words in expected)


def test_a_plan_registered_after_a_look_is_marked_even_if_the_look_is_told_later(board, cli):
    board.look(board.guesses(1), team="early")
    assert cli("register", write_plan(team="early"), "--json").json["after_look"]
    assert not cli("register", write_plan(team="lab"), "--json").json["after_look"]
    cli("ledger", "record", "--team", "lab", "--date", "2020-01-01")
    for team in ("early", "lab"):
        report = board.audit(board.guesses(1), team=team).full
        assert report.plan.after_look and "registered after" in " ".join(deviations(report))


def test_a_plan_that_is_named_but_not_registered_is_a_deviation(board, cli):
    board.configure(plan=write_plan())
    report = board.audit(board.guesses(1)).full
    assert report.plan is None and "never registered" in deviations(report)[0]
    assert cli("register", "coins").status == 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ship_if": {}}, "give the rule"),
        ({"ship_if": {"beats_by": 0}}, "needs `comparator`"),
        ({"comparator": "ghost"}, "comparator: the benchmark has no 'ghost'"),
        ({"split": "tset"}, "Did you mean 'test'"),
        ({"subgroups": ["ghost"]}, "no column 'ghost'"),
        ({"benchmark": "coin"}, "Did you mean 'coins'"),
    ],
)
def test_a_plan_that_could_not_be_applied_is_refused(board, cli, keys, message):
    refused = cli("register", write_plan(**keys))
    assert refused.status == 2 and message in refused.stderr
