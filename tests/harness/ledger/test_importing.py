import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

# The runs of the real MLflow export, with the earlier values that the export dropped made up.
RUNS = {
    "35d6ec3d2c424006b4941d94afa83ac0": (0.7, 0.7, 0.721),
    "a54f73b31f194a618a9c54ae28818775": (0.69, 0.71, 0.73),
}
POINTS = [
    (key, run, value, 1_700_000_000_000 + step, step)
    for run, values in RUNS.items()
    for step, value in enumerate(values)
    for key in ("test/acc", "test_acc", "train_loss")
]


@pytest.fixture
def imported(board, cli):
    def run(path, *options):
        return cli("ledger", "import", path, "--team", "lab", "--json", *options).json

    return run


def mlflow_store():
    with closing(sqlite3.connect("mlflow.db")) as store, store:
        store.execute("CREATE TABLE runs (run_uuid, name, experiment_id)")
        store.execute("CREATE TABLE metrics (key, run_uuid, value, timestamp, step, is_nan)")
        store.executemany("INSERT INTO runs VALUES (?, 'run', 0)", [[run] for run in RUNS])
        store.executemany("INSERT INTO metrics VALUES (?, ?, ?, ?, ?, 0)", POINTS)
        store.execute("INSERT INTO metrics VALUES ('test_acc', ?, 0, 1, 9, 1)", [POINTS[0][1]])
    return "mlflow.db"


def mlflow_folder():
    for key, run, value, time, step in POINTS:
        path = Path("mlruns/0", run, "metrics", key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(f"{time} {value} {step}\n")
    return "mlruns"


def test_an_mlflow_export_is_a_lower_bound_that_the_store_completes(imported, data):
    export = imported(data / "logs/mlflow/runs.csv")
    assert (export["added"], export["lower_bound"]) == (2, True)
    store = imported(mlflow_store(), "--metric", "test_acc")
    assert (store["added"], store["lower_bound"], store["consultations"]) == (4, False, {"lab": 6})
    assert imported(mlflow_folder(), "--metric", "test_acc")["added"] == 0
    assert imported("mlruns", "--metric", "test/acc", "--experiment", "0")["added"] == 6


def kaggle(rows, ref):
    lines = ["Warning: Looks like you're using an outdated API Version, please consider updating"]
    lines += ["ref," * ref + "fileName,date,description,status,publicScore,privateScore"]
    for row in range(rows):
        outcome = "error,," if row == 0 else f"complete,0.{70 + row},"
        lines += [f"{row}," * ref + f'sub.csv,2024-01-{row + 1:02} 10:00:00,"a, b",{outcome}']
    Path("kaggle.csv").write_text("\n".join(lines))
    return "kaggle.csv"


def test_kaggle_pages_overlap_and_failed_submissions_are_no_looks(imported, board):
    page = imported(kaggle(20, ref=False))
    assert (page["source"], page["added"], page["lower_bound"]) == ("kaggle", 19, True)
    whole = imported(kaggle(25, ref=True))
    assert (whole["added"], whole["already_recorded"], whole["lower_bound"]) == (5, 19, False)
    reuse = board.audit(board.guesses(1, 0.8), consultations=0).full.reuse
    assert (reuse.consultations, reuse.basis, reuse.is_floor) == (25, "scores", True)
    assert reuse.team_best.reported == 0.94 > reuse.team_best.estimate
    assert [moment.source for moment in reuse.timeline] == ["kaggle"] * 24 + ["audit"]


@pytest.mark.parametrize(("steps", "lossy"), [(500, True), (600, False)])
def test_wandb_counts_the_steps_that_logged_the_test_score(imported, steps, lossy):
    rows = (
        {"_step": step, "_timestamp": 1.7e9 + step / 3, "loss": 2.0}
        | ({} if step % 10 else {"test/accuracy": 0.8})
        for step in range(steps)
    )
    Path("history.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = imported("history.jsonl")
    assert (found["source"], found["added"], found["lower_bound"]) == ("wandb", steps / 10, lossy)
    assert imported("history.jsonl")["added"] == 0


def test_a_plain_table_counts_equal_rows_apart_and_names_its_teams(board, cli):
    Path("looks.csv").write_text("Team,Model,Score\na,m,81\na,m,81\nb,m,\n")
    found = cli("ledger", "import", "looks.csv", "--percent", "--json").json
    assert found["consultations"] == {"a": 2, "b": 1}
    assert "3 already on record" in cli("ledger", "import", "looks.csv").stdout
    [shown] = cli("ledger", "show", "--team", "a", "--json").json["data"]
    assert [look["score"] for look in shown["latest"]] == [0.81, 0.81]


def test_a_look_by_hand_is_shown_as_text(board, cli):
    options = ["--candidate", "[red]paper\x1b[2J", "--score", "83%", "--date", "2024-01-31"]
    assert cli("ledger", "record", "--team", "lab", *options).status == 0
    shown = cli("ledger", "show").stdout
    assert "[red]paper" in shown and "\x1b" not in shown and "2024-01-31" in shown
    assert "0.83" in shown


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("name,score\nm,0.8\n", [], "Give --team"),
        ("name,a,b\nm,1,1\n", ["--team", "t"], "name the test score with --metric"),
        ("name,score\nm,0.8\n,0.8\n", ["--team", "t"], "data row 2 has no name"),
        ("name,score\nm,high\n", ["--team", "t"], "'high'"),
        ("submission,item,score\nm,1,1\n", ["--team", "t"], "one row for each evaluation"),
        ("name,score\nm,0.8\n", ["--team", "t", "--split", "tset"], "Did you mean 'test'"),
        ("SQLite format 3\0 cut short", ["--team", "t"], "not a readable MLflow store"),
        ('{"format":"benchvet-ledger","version":2}', [], "line 1: version"),
    ],
)
def test_a_history_that_cannot_be_read_adds_nothing(board, cli, content, arguments, message):
    Path("history.csv").write_text(content)
    refused = cli("ledger", "import", "history.csv", *arguments)
    assert refused.status == 2 and message in refused.stderr
    assert cli("ledger", "show", "--json").json["ledger"]["entries"] == 0
