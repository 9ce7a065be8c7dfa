"""A report never contradicts itself, and its advice works for the way it was started."""

import html
import json
import re

import pandas as pd
import pytest
import typer

from harness.cli.app import app

COMMANDS = typer.main.get_command(app).commands
RERUNNABLE = "tests/harness/rerun/tool_logs/honest"
PRIVATE_WORDS = (
    r"\blooks?\b(?! for)|own word|No default was|the finding\b|error against it|mean score"
    r"|Room left|Three answers|Too small|details that the report"
)


def shown(page):
    """The text that a reader of the page sees."""
    body = re.sub(r"<(style|script|code|pre)\b.*?</\1>", "", page.read_text(), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


def headings(page):
    return [" ".join(one.split()) for one in re.findall(r"<h2[^>]*>([^<]*)<", page.read_text())]


def advice(report):
    steps = [finding["action"] for finding in report["findings"]]
    return " ".join(steps + [gap["supply"] for gap in report["not_checked"]])


def unchecked(report):
    return {gap["check"] for gap in report["not_checked"]}


@pytest.fixture
def arc(data):
    return data / "logs/inspect/data_arc_qwen.json"


@pytest.fixture
def results(write):
    rows = [(f"m{m}", item, int(item % 9 > m)) for m in range(4) for item in range(90)]
    return write("results.csv", pd.DataFrame(rows, columns=["model", "item", "resolved"]))


@pytest.mark.parametrize("source", ["arc", "results", "helm", "suite"])
def test_advice_on_finished_results_names_only_what_they_can_use(cli, data, request, source):
    logs = {"helm": data / "logs/helm", "suite": request.config.rootpath / RERUNNABLE}
    options = ("--metric", "exact_match") * (source == "helm")
    report = cli(
        "audit", logs.get(source) or request.getfixturevalue(source), *options, "--json"
    ).json
    named = re.findall("`([^`]+)`", advice(report))
    assert named
    for words in map(str.split, named):
        command = COMMANDS[words[1] if words[0] == "benchvet" else "audit"]
        flags = {flag for one in command.params for flag in one.opts}
        assert words[0] == "benchvet" or words[0] in flags
        assert {word for word in words if word.startswith("--")} <= flags
        assert command.name != "register"
    assert ("--rerun" in advice(report)) == (source == "suite")
    assert ("--trained-on" in advice(report)) == (source != "results")


def test_following_the_advice_on_a_log_settles_each_point(cli, arc, write, codes, tmp_path):
    def audit(*options):
        return cli("audit", arc, "--out", "out", "--json", *options).json

    first, page = audit(), tmp_path / "out/report.html"
    for step in ("--trained-on FILE", "--covers all", "--consultations N"):
        assert step in advice(first)
    assert "outside training data was not declared" in shown(page)
    assert "behind an API" in advice(first)
    assert not re.search("not reproduced|not obtained|in full|was written as", shown(page))

    text = write("sft.jsonl", json.dumps({"text": "A note on the tides of the North Sea."}))
    part = audit("--trained-on", text)
    assert "contamination" not in unchecked(part)
    assert "unknown-provenance" in codes(part)
    assert "all the text that was named" in shown(page)
    assert "only part of the training" not in shown(page)

    whole = audit("--trained-on", text, "--covers", "all", "--consultations", 1)
    assert "unknown-provenance" not in codes(whole)
    assert "reuse.declared" not in unchecked(whole)
    assert "No test item was found in the training text that was searched" in headings(page)


def test_errors_say_what_to_do_with_this_command(cli, write):
    write("p.csv", "id,prediction\n1,a\n2,b\n")
    assert "benchvet init" in cli("audit", "p.csv").stderr
    write("p.csv", "id,prediction,label\n1,a,a\n2,b,a\n")
    assert cli("audit", "p.csv", "--json").json["score"]["value"] == 0.5

    write("long.csv", "who,item,score\na,1,1\na,2,1\nb,1,0\nb,2,1\n")
    assert "--submission" in cli("audit", "long.csv").stderr
    assert cli("audit", "long.csv", "--submission", "who", "--json").json["score"]["value"] == 1

    write("logs/notes.txt", "")
    mistyped, empty = cli("audit", "lgos"), cli("audit", "logs")
    assert (mistyped.status, empty.status) == (2, 2)
    assert "Did you mean logs?" in mistyped.stderr
    assert "neither evaluation logs nor a submission.yaml" in empty.stderr
    assert "benchmarks.yaml" not in mistyped.stderr + empty.stderr


def test_a_contaminated_best_of_many_gets_one_number_to_quote(cli, quiz, write, tmp_path):
    leaked = quiz.sets["test"].question[:120]
    write("web.jsonl", "\n".join(json.dumps({"text": text}) for text in leaked))
    quiz.configure({"web": {"path": "web.jsonl"}}, text=["question"], visibility="public")
    entry = quiz.submit("a", 0.6, trained_on=["web"], consultations=99, claim="60.00%")
    report = cli("audit", entry, "--out", "out", "--json").json
    quote, page = report["closing"]["quote"], tmp_path / "out/report.html"
    assert (quote["basis"], quote["value"]) == ("without_found", pytest.approx(120 / 280))
    assert report["reuse"]["estimate"] < 0.6
    assert set(re.findall(r"[Qq]uote:? (\d\.\d+)", shown(page) + json.dumps(report))) == {"0.429"}
    assert "Quote " not in shown(page)
    assert "120 of 400 test items are in its training text" in headings(page)
    assert re.search(r"\d+ of 120 matches", shown(page))
    assert '<a href="#contamination">See the evidence</a>' in page.read_text()
    assert not re.findall(PRIVATE_WORDS, shown(page))
    # Shares of items are percentages, and the axes have round ticks.
    prose = re.sub(r"<svg.*?</svg>", "", page.read_text(), flags=re.S)
    scores = re.findall(
        r"(?<![\d.])0\.\d+\b(?! ?(?:%|s\b|[kM]B| is taken))", shown(write("p.html", prose))
    )
    assert scores
    assert [score for score in scores if len(score) != 5] == []


def test_a_best_of_many_is_a_note_so_that_declaring_costs_nothing(cli, quiz, codes):
    silent = cli("audit", quiz.submit("a", 0.6), "--json").json
    honest = cli("audit", quiz.submit("a", 0.6, consultations=99), "--json").json
    assert codes(honest) == codes(silent) | {"best-of-many": "info"}
    assert honest["closing"]["quote"]["value"] == honest["reuse"]["estimate"] < 0.6


def test_the_leader_has_one_adjusted_score_on_the_board_and_in_its_report(cli, data, tmp_path):
    table = data / "boards/swebench_verified.csv.gz"
    top = cli("board", table, "--out", "site", "--json").json["top"]
    report = cli("audit", table, "--out", "out", "--json").json
    for key in ("estimate", "selection_bound"):
        assert report["reuse"]["board_top"][key] == pytest.approx(top[key], abs=5e-4)
    assert report["closing"]["quote"]["value"] == report["reuse"]["board_top"]["estimate"]
    board, audit = shown(tmp_path / "site/index.html"), shown(tmp_path / "out/report.html")
    assert "ranked by accuracy (“resolved”)" in board
    assert not re.findall(PRIVATE_WORDS, board + audit)
    assert " points" not in audit


def test_compare_explains_a_loser_that_could_still_be_the_best(cli, data):
    table = data / "boards/swebench_verified.csv.gz"
    leader, *others = cli("saturation", table, "--json").json["could_be_best"]
    said = cli("compare", table, leader, others[-1]).stdout
    assert "by more than noise" in said
    assert "among many submissions some gaps are large by chance" in said


@pytest.mark.parametrize(
    ("repeats", "feedback", "severity", "basis"),
    [
        (1, "full", "info", "score"),
        (1, "score", "info", "score"),
        (6, "full", "warning", "score"),
        (40, "full", "warning", "without_leak"),
    ],
)
def test_a_warning_of_repeats_needs_something_at_stake(
    cli, quiz, write, codes, repeats, feedback, severity, basis
):
    copies = quiz.sets["test"][::10][:repeats].assign(id=lambda rows: "copy-" + rows.id)
    write("train.csv", pd.concat([quiz.sets["fresh"], copies]))
    quiz.configure(train="train.csv", text=["question"], feedback=feedback)
    report = cli("audit", quiz.submit("a", 0.8), "--json").json
    assert (codes(report)["split-leakage"], report["closing"]["quote"]["basis"]) == (
        severity,
        basis,
    )
    assert ("overstates" in json.dumps(report["findings"])) == (severity == "warning")


def test_one_repeated_row_calls_for_no_new_split(cli, quiz, write):
    test = quiz.sets["test"]
    write("train.csv", test[:1].assign(id="again"))
    quiz.configure(train="train.csv", visibility="public")
    report = cli("audit", quiz.submit("a", 0.6), "--json").json
    assert [f["severity"] for f in report["findings"] if f["code"] == "split-leakage"] == ["info"]
    assert report["closing"]["next_study"].startswith("An independent rerun")


def test_the_summary_gives_the_score_on_new_data_where_a_low_claim_holds(cli, quiz):
    quiz.configure(further={"fresh": {"data": "fresh.csv", "kind": "replication"}})
    entry = quiz.submit("a", 0.9, fresh=0.75, claim={"at_least": 0.6})
    summary = cli("audit", entry, "--json").json["closing"]["summary"]
    assert "Its claim to score 0.600 or better held on new data" in summary
    assert "(on “fresh” the score falls from 0.900 to 0.750)" in summary


@pytest.mark.parametrize(("right", "warned"), [(0.52, True), (0.7, False)])
def test_a_score_that_may_be_guessing_is_quoted_with_that(cli, quiz, right, warned):
    reason = cli("audit", quiz.submit("a", right), "--json").json["closing"]["quote"]["reason"]
    assert ("not clearly better than giving every item the same answer" in reason) == warned


def test_three_items_of_thousands_give_no_number_to_quote(cli, arc):
    assert cli("audit", arc, "--json").json["closing"]["quote"]["value"] is None
