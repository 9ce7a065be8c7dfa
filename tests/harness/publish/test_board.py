from pathlib import Path

import pytest
import yaml


def published():
    return "".join(path.read_text() for path in Path("site").rglob("*") if path.is_file())


def test_a_benchmarks_board_links_every_audit(cli, project):
    board = cli("board", "zoo", "--out", "site", "--key", "signer.key", "--json").json
    strong, _, weak, broken = board["entries"]
    assert [entry["score"] for entry in board["entries"]] == [0.905, 0.895, 0.55, None]
    assert (strong["rank_range"], weak["rank_range"], broken["rank"]) == ([1, 2], [3, 3], None)
    assert strong["consultations"] == 1
    assert strong["adjusted"] == pytest.approx(0.905, abs=0.01)
    assert board["top"]["consultations"] == 3
    assert weak["verdicts"]["reproduction"] == "not_supported"
    assert weak["flags"][0]["code"] == "score-mismatch"
    assert cli("verify", Path("site", weak["report"]), "--key", "signer.pub").status == 0


def test_making_a_benchmark_private_takes_its_items_off_the_site(cli, project):
    cli("board", "zoo", "--out", "site")
    assert "case-199x" in published()
    project(visibility="private")
    cli("board", "zoo", "--out", "site")
    assert not any(secret in published() for secret in ("case-", "okapi", "tapir"))


def test_rounded_feedback_hides_even_the_order(cli, project):
    cli("board", "zoo", "--out", "site")
    project(feedback="rounded", digits=1)
    board = cli("board", "zoo", "--out", "site", "--json").json
    assert [(e["rank"], e["score"]) for e in board["entries"][:2]] == [(1, 0.9), (1, 0.9)]
    assert board["saturation"] is None
    for entry in board["entries"][:3]:
        assert entry["interval"] is entry["rank_range"] is entry["adjusted"] is None
        assert entry["verdicts"]["reproduction"] == "withheld"
    assert "score-mismatch" not in published()
    assert '"value":0.55' not in published()


def test_the_ladders_board_shows_no_score_that_it_held_back(cli, project):
    project(feedback="ladder")
    # Two more right answers than `strong`, and one more wrong: too little for a step.
    answers = Path("s0/p.csv").read_text()
    for old, new in (
        ("0x,tapir", "0x,okapi"),
        ("1x,okapi", "1x,tapir"),
        ("50x,okapi", "50x,tapir"),
    ):
        answers = answers.replace(f"case-{old}", f"case-{new}")
    shown = cli("audit", "s0", "--team", "new", "--out", "first", "--json").json["score"]["value"]
    Path("s0/p.csv").write_text(answers)
    assert (
        cli("audit", "s0", "--team", "new", "--out", "second", "--json").json["score"]["value"]
        == shown
    )
    board = cli("board", "zoo", "--out", "site", "--json").json
    assert max(entry["score"] or 0 for entry in board["entries"]) == 0.905
    assert "0.910" not in Path("site/index.html").read_text()


def test_pages_that_are_not_ours_are_left_alone(cli, project):
    Path("site/reports").mkdir(parents=True)
    for name in ("about.html", "0123456789abcdef.html"):
        Path("site/reports", name).write_text("Earlier.")
    cli("board", "zoo", "--out", "site")
    assert Path("site/reports/about.html").exists()
    assert not Path("site/reports/0123456789abcdef.html").exists()


def test_a_history_of_scores_says_what_it_lacks(cli, data):
    history = data / "boards/squad_v1.csv"
    board = cli("board", history, "--score-column", "f1", "--out", "site", "--json").json
    assert board["trend"]["plateau"]
    assert "It needs per-item results." in Path("site/index.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["zo"], "zoo"), (["zoo", "--ceiling", "0.9"], "options that are for RESULTS")],
)
def test_bad_arguments_are_named(cli, project, arguments, message):
    done = cli("board", *arguments, "--out", "site")
    assert done.status == 2
    assert message in done.stderr


def test_unequal_settings_and_partial_runs_are_marked(cli):
    Path("r.csv").write_text("model,shots,x,y,z\na,2,1,1,1\nb,<i>0,1,,\nc,2,1,0,1\n")
    board = cli("board", "r.csv", "--out", "site", "--json").json
    assert [entry["coverage"] for entry in board["entries"]] == [None, None, [1, 3]]
    page = Path("site/index.html").read_text()
    assert "not run on equal terms" in page and "Only 1 of 3 items" in page
    assert page.count("<strong>shots: ") == page.count("<strong>shots: &lt;i&gt;0") == 1


@pytest.mark.parametrize("feedback", ["full", "score"])
def test_an_audited_row_shows_its_settings_and_coverage(cli, project, feedback):
    project(feedback=feedback)
    Path("s0/p.csv").write_text("".join(Path("s0/p.csv").read_text().splitlines(True)[:151]))
    declared = yaml.safe_load(Path("s0/submission.yaml").read_text())
    declared |= {"name": "cut", "about": {"num_fewshot": 0}}
    Path("s0/submission.yaml").write_text(yaml.safe_dump(declared))
    cli("audit", "s0")
    rows = {e["name"]: e for e in cli("board", "zoo", "--out", "site", "--json").json["entries"]}
    assert (rows["cut"]["terms"], rows["cut"]["coverage"]) == ({"shots": "0"}, [150, 200])
