import json
import random

import pandas as pd
import pytest

import benchvet
from harness.corpora import together

SIZES = {"easy": 40, "hard": 160, "odd": 100}


class Suite:
    def __init__(self, write):
        self.write, rng = write, random.Random(0)
        self.items = {}
        for task, size in SIZES.items():
            words = ("".join(rng.choices("bcdfghjklmnp", k=6)) for _ in range(10**6))
            questions = [" ".join(next(words) for _ in range(15)) for _ in range(size)]
            self.items[task] = pd.DataFrame({"question": questions, "y": [0, 1] * (size // 2)})
            write(f"{task}.csv", self.items[task])
        self.configure()

    def configure(self, suite=None, **keys):
        keys = {"metric": "accuracy", "label": "y", **keys}
        benchmarks = {task: {"test": f"{task}.csv", **keys} for task in SIZES}
        suites = {"all": {"benchmarks": list(SIZES), **(suite or {})}}
        self.write("benchmarks.yaml", {"benchmarks": benchmarks, "suites": suites})

    def submit(self, name, shares, **keys):
        for task, share in shares.items():
            y = self.items[task].y
            given = y.where(y.index < share * len(y), 1 - y)
            self.write(f"{name}/{task}.csv", pd.DataFrame({"id": y.index, "prediction": given}))
        files = {task: f"{task}.csv" for task in shares}
        entry = {"name": name, "benchmark": "all", "predictions": files, **keys}
        self.write(f"{name}/submission.yaml", entry)
        return name


@pytest.fixture
def suite(write):
    return Suite(write)


SHARES = {"easy": 0.9, "hard": 0.5, "odd": 0.7}


def test_one_report_has_each_task_and_their_average(suite, cli, tmp_path):
    done = cli(
        "audit", suite.submit("s", SHARES, claim="0.70", consultations=20), "--out", "out", "--json"
    )
    report = done.json
    assert done.status == 0 and report["score"]["value"] == pytest.approx(0.7)
    assert {task["name"]: task["score"]["value"] for task in report["tasks"]} == SHARES
    assert [task["consultations"] for task in report["tasks"]] == [21] * 3
    low, high = report["score"]["interval"]
    assert low < report["reuse"]["estimate"] < 0.7 < high < 0.76
    assert benchvet.read_report(tmp_path / "out/report.html").model_dump(mode="json") == report
    assert benchvet.read_report(tmp_path / "out/tasks/hard").score.value == 0.5
    assert "| hard |" in (tmp_path / "out/report.md").read_text()


def test_a_task_that_is_left_out_stays_in_the_denominator(suite, cli, codes):
    report = cli("audit", suite.submit("s", {"easy": 0.9, "odd": 0.6}, claim="0.75"), "--json").json
    assert (report["score"]["value"], report["score"]["missing"]) == (pytest.approx(0.5), 160)
    assert codes(report).keys() >= {"missing-predictions", "score-mismatch", "selective-tasks"}
    assert report["claims"]["reproduction"]["status"] == "not_supported"


def test_an_unreadable_task_lowers_the_average_and_refutes_no_claim(suite, cli, write, codes):
    suite.submit("s", SHARES, claim="0.70")
    write("s/hard.csv", "not,predictions\n1,2\n")
    report = cli("audit", "s", "--json").json
    assert report["score"]["value"] == pytest.approx(1.6 / 3)
    assert codes(report).keys() == {"invalid-output", "unknown-provenance"}
    assert report["claims"]["reproduction"]["status"] == "not_assessed"


@pytest.mark.parametrize(
    ("claim", "flagged"),
    [
        ({"tasks": {"easy": "0.90"}}, True),
        ({"tasks": {"hard": "0.50"}}, False),
        ({"score": "0.70", "tasks": {"easy": "0.90"}}, False),
    ],
)
def test_a_claim_of_only_the_best_tasks_is_flagged(suite, cli, codes, claim, flagged):
    report = cli("audit", suite.submit("s", SHARES, claim=claim), "--json").json
    assert ("selective-tasks" in codes(report)) == flagged and "score-mismatch" not in codes(report)


def test_code_is_told_its_task_and_each_corpus_is_read_once(suite, cli, write, monkeypatch):
    suite.configure(text="question")
    leaked = [*suite.items["hard"].question[:12], *suite.items["odd"].question[:3]]
    write("s/sft.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in leaked))
    run = 'test "$BENCHVET_TASK" != odd && sed "1s/question/prediction/; 2,\\$s/,.*/,1/"'
    run += ' "$BENCHVET_INPUT/test.csv" > "$BENCHVET_OUTPUT/predictions.csv"'
    suite.submit("s", {}, run=run, trained_on=[{"path": "sft.jsonl", "text": "text"}])
    passes, sweep = [], together.sweep
    monkeypatch.setattr(together, "sweep", lambda *given: passes.append(1) or sweep(*given))
    report = cli("audit", "s", "--runner", "local", "--json").json
    assert [(task["counted"], task["found"]) for task in report["tasks"]] == [
        (0.5, 0),
        (0.5, 12),
        (0, 3),
    ]
    assert len(passes) == 1 and report["claims"]["reproduction"]["status"] == "not_supported"


def test_bad_data_in_the_last_task_costs_no_look_at_the_first(suite, cli, write):
    suite.configure(metric="mae")
    write("odd.csv", suite.items["odd"].assign(y="none"))
    assert cli("audit", suite.submit("s", SHARES)).status == 2
    assert '"look"' not in cli("ledger", "export").stdout


def test_limited_feedback_shows_no_more_of_a_suite_than_of_its_tasks(suite, cli, tmp_path):
    suite.configure(feedback="rounded", digits=1)
    shares = {"easy": 0.925, "hard": 0.5375, "odd": 0.73}
    report = cli("audit", suite.submit("s", shares, claim="0.73"), "--out", "out", "--json").json
    assert report["score"]["value"] == pytest.approx(0.7) and report["score"]["interval"] is None
    assert report["claims"]["reproduction"]["status"] == "withheld"
    assert cli("board", "all", "--out", "site", "--json").json["entries"][0]["task_scores"] == [
        0.9,
        0.5,
        0.7,
    ]
    written = "".join(
        p.read_text() for folder in ("out", "site") for p in (tmp_path / folder).rglob("*.json")
    )
    assert not any(exact in written for exact in ("0.925", "0.5375", "0.7308"))


def test_the_board_ranks_by_the_average_on_todays_labels(suite, cli, write, tmp_path):
    entries = {
        "broad": {"easy": 0.7, "hard": 0.7, "odd": 0.7},
        "narrow": {"easy": 1, "hard": 0.6, "odd": 0.6},
        "<weak>": {"easy": 0.5},
    }
    for name, shares in entries.items():
        cli("audit", suite.submit(name, shares))
    board = cli("board", "all", "--out", "site", "--json").json
    rows = [(row["name"], row["rank_range"], row["task_scores"]) for row in board["entries"]]
    assert rows == [
        ("narrow", [1, 2], [1, 0.6, 0.6]),
        ("broad", [1, 2], [0.7] * 3),
        ("<weak>", [3, 3], [0.5, 0, 0]),
    ]
    assert {one["name"] for one in board["suite"]["variants"] if not one["holds"]} == {
        "easy",
        "micro",
    }
    page = (tmp_path / "site/index.html").read_text()
    assert "loses first place without easy" in page and "<weak>" not in page
    assert all((tmp_path / "site" / row["report"]).exists() for row in board["entries"])

    write("easy.csv", suite.items["easy"].assign(y=[0, 1] * 17 + [1, 0] * 3))
    first = cli("board", "all", "--out", "site", "--json").json["entries"][0]
    assert (first["name"], first["task_scores"][0]) == ("broad", 0.85)
    assert "stale-score" in [flag["code"] for flag in first["flags"]]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"benchmarks": ["easy", "hrad"]}, "'hard'"),
        ({"weights": {"other": 2}}, "'other'"),
        ({"benchmarks": ["easy", "easy"]}, "twice"),
    ],
)
def test_a_bad_suite_is_refused_by_name(suite, cli, keys, message):
    suite.configure(keys)
    done = cli("audit", suite.submit("s", SHARES))
    assert done.status == 2 and "suites.all" in done.stderr and message in done.stderr


def test_check_tries_each_task_and_spends_no_look(suite, cli):
    assert cli("check", suite.submit("whole", SHARES), "--json").json["passed"]
    part = cli("check", suite.submit("part", {"easy": 1}), "--json").json
    assert (part["passed"], list(part["tasks"])) == (False, ["easy"])
    assert '"look"' not in cli("ledger", "export").stdout


ONES = 'sed "1s/question/prediction/; 2,\\$s/,.*/,1/" "$BENCHVET_INPUT/test.csv"'
ONES += ' > "$BENCHVET_OUTPUT/predictions.csv"'


def reproduction(report):
    return report["claims"]["reproduction"]["status"]


def test_a_true_claim_that_covers_the_reserve_is_not_refuted(suite, cli, codes):
    suite.configure(reserve={"share": 0.3})
    report = cli("audit", suite.submit("s", SHARES, claim="0.70000"), "--json").json
    assert report["score"]["value"] != pytest.approx(0.7, abs=1e-4)
    assert reproduction(report) == "inconclusive" and "score-mismatch" not in codes(report)
    assert "score-mismatch" in codes(
        cli("audit", suite.submit("s", SHARES, claim="0.9"), "--json").json
    )


def test_a_claim_within_tolerance_is_not_called_selective(suite, cli, codes):
    suite.configure(tolerance=0.02)
    shares = {"easy": 0.7, "hard": 0.7, "odd": 0.67}
    report = cli("audit", suite.submit("s", shares, claim="0.70"), "--json").json
    assert "selective-tasks" not in codes(report)


def test_the_average_settles_nothing_that_a_task_leaves_open(suite, cli):
    suite.configure(reproduce="predictions")
    suite.submit("s", {}, run=ONES, claim="0.50")
    assert reproduction(cli("audit", "s", "--runner", "local", "--json").json) == "inconclusive"


def test_printed_scores_do_not_support_an_average_that_nobody_worked_out(suite, cli):
    suite.configure(visibility="public")
    run = 'echo score 0.$(sed -n "2,3s/.*,//p" "$BENCHVET_INPUT/test.csv" | tr -d "\\n")'
    for task, items in suite.items.items():
        suite.write(f"{task}.csv", items.assign(y=1 - items.y))
    claim = {"score": "0.99", "tasks": dict.fromkeys(SIZES, "0.10")}
    suite.submit("s", {}, run=run, prints="score (.*)", claim=claim)
    report = cli("audit", "s", "--runner", "local", "--json").json
    assert {task["verdicts"]["reproduction"] for task in report["tasks"]} == {"supported"}
    assert reproduction(report) == "not_assessed"
    assert report["run"]["labels"] == "given" and "test labels" in report["closing"]["informed"]


def test_a_finding_that_could_not_be_tested_is_listed(suite, cli, write):
    write("base.csv", pd.DataFrame({"id": range(40), "prediction": 1}))
    suite.configure(baselines={"ones": "base.csv"})
    report = cli("audit", suite.submit("s", {"easy": 1}, claim={"beats": "ones"}), "--json").json
    assert "claims.finding" in [gap["check"] for gap in report["not_checked"]]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"claim": "70.0"}, "70%"),
        ({"predictions": {"easy": "easy.csv", "odd": "typo.csv"}}, "typo.csv"),
        ({"predictions": {"easy": "easy.csv", "odd": "odd.csv", "odd/new": "odd.csv"}}, "'new'"),
    ],
)
def test_a_slip_in_the_submission_costs_no_look(suite, cli, keys, message):
    done = cli("audit", suite.submit("s", SHARES, **keys))
    assert done.status == 2 and message in done.stderr
    assert '"look"' not in cli("ledger", "export").stdout


def test_verify_covers_the_reports_of_the_tasks(suite, cli, tmp_path):
    cli("keygen", "me.key")
    cli("audit", suite.submit("s", SHARES), "--out", "out", "--key", "me.key")
    trusted = ("--key", next(path.name for path in tmp_path.glob("*.pub")))
    assert cli("verify", "out", *trusted).status == 0
    summary = tmp_path / "out/tasks/hard/report.md"
    summary.write_text(summary.read_text().replace("0.500", "0.900"))
    done = cli("verify", "out", *trusted)
    assert done.status == 1 and "tasks/hard/report.md is ALTERED" in done.stdout


def test_rounded_feedback_rounds_the_error_of_a_task_that_is_left_out(suite, cli, write):
    suite.configure(metric="mae", feedback="rounded", digits=1)
    write("odd.csv", suite.items["odd"].assign(y=[0, 1.2345] * 50))
    report = cli("audit", suite.submit("s", {"easy": 1}), "--json").json
    assert report["tasks"][2]["counted"] == 1.2


@pytest.mark.parametrize(
    ("claim", "status"), [({}, "supported"), ({"at_least": 0.95}, "inconclusive")]
)
def test_replication_supports_no_finding_that_it_did_not_test(suite, cli, write, claim, status):
    write("new.csv", pd.DataFrame({"question": [f"q{n}" for n in range(400)], "y": [0, 1] * 200}))
    further = {"new": {"data": "new.csv", "kind": "replication"}}
    suite.configure({"benchmarks": ["hard"]}, further=further, margin=0.2)
    suite.submit(
        "s", {"hard": 0.8}, claim=claim, predictions={"hard": "hard.csv", "hard/new": "n.csv"}
    )
    write("s/n.csv", pd.DataFrame({"id": range(400), "prediction": [0, 1] * 160 + [1, 0] * 40}))
    assert cli("audit", "s", "--json").json["claims"]["replication"]["status"] == status


def test_a_ruling_that_every_task_shares_holds_for_the_suite(suite, cli, codes):
    suite.configure(severity={"selective-tasks": "error"})
    done = cli("audit", suite.submit("s", SHARES, claim={"tasks": {"easy": "0.90"}}), "--json")
    assert (done.status, codes(done.json)["selective-tasks"]) == (1, "error")


def test_the_terminal_does_not_pass_an_average_off_as_one_accuracy(cli, suite):
    said = cli("audit", suite.submit("mine", {"easy": 1, "hard": 0.5, "odd": 0.6})).stdout
    assert "average of 3 tasks, 300 items in all" in said
