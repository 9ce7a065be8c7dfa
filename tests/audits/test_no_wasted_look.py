"""Whatever keeps a score from being reported costs no look."""

import pandas as pd
import pytest

ROWS = range(40)


@pytest.fixture
def audit(cli, write):
    def run(predictions=None, train=None, submission=None, **keys):
        rows = pd.DataFrame({"x": ROWS, "seen": "2024-03-01", "file": "a.txt", "y": [0, 1] * 20})
        write("files/a.txt", "a")
        write("test.csv", rows)
        write("train.csv", rows.assign(x=rows.x + 40).assign(**train or {}))
        keys = {"metric": "accuracy", "test": "test.csv", "train": "train.csv", "label": "y"} | keys
        write("benchmarks.yaml", {"benchmarks": {"b": keys}})
        write("s/p.csv", pd.DataFrame({"id": ROWS, "prediction": predictions or 1}))
        entry = {"name": "s", "benchmark": "b", "predictions": "p.csv"} | (submission or {})
        write("s/submission.yaml", entry)
        done = cli("audit", "s", "--runner", "local", "--json")
        return done, cli("ledger", "export").stdout.count('"look"')

    return run


def test_a_sound_audit_is_one_look(audit):
    done, looks = audit()
    assert (done.status, looks) == (0, 1)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"time": "seen", "train": {"seen": "01/02/2024"}}, "01/02/2024"),
        ({"site": "seen", "train": {"seen": ""}}, "is empty"),
        (
            {"files": {"column": "file", "folder": "files"}, "train": {"file": "b.txt"}},
            "not a file",
        ),
        ({"conventions": {"odd": {"extract": {"label": "#(.)"}}}}, "does not match label"),
        (
            {
                "submission": {
                    "evidence": [
                        {"kind": "reimplementation", "name": "r", "submission": "gone.csv"}
                    ]
                }
            },
            "gone.csv",
        ),
    ],
)
def test_bad_data_is_refused_before_the_look(audit, fault, message):
    done, looks = audit(**fault)
    assert (done.status, looks) == (2, 0) and message in done.stderr


def test_a_row_with_no_file_does_not_stop_the_report(audit):
    done, _ = audit(files={"column": "file", "folder": "files"}, train={"file": ["a.txt", ""] * 20})
    assert done.json["score"]["value"] == 0.5 and done.json["leakage"]["train_rows"] == 40


@pytest.mark.parametrize(
    ("keys", "given", "expected"),
    [
        ({}, ["cat", "dog"], "0 or 1"),
        ({}, ["0.3", "0.8"], "`threshold`"),
        ({"metric": "auroc"}, ["low", "high"], "a probability"),
        ({"metric": "mae"}, ["cat", "dog"], "a finite number"),
        ({"metric": "exact_match", "extract": {"prediction": "A: (.)"}}, ["cat", "1"], "A: (.)"),
    ],
)
def test_predictions_with_no_usable_answer_are_invalid_output(audit, keys, given, expected):
    done, looks = audit(given * 20, **keys)
    assert (done.status, looks, done.json["score"]) == (1, 0, None)
    [finding] = [one for one in done.json["findings"] if one["code"] == "invalid-output"]
    assert expected in finding["seen"] and repr(given[0]) in done.stderr


def test_a_run_that_writes_no_usable_answer_fails_and_is_not_quoted(audit):
    script = 'sed "1s/,x,/,prediction,/; 2,\\$s/,/,zq/" "$BENCHVET_INPUT/test.csv"'
    script += ' > "$BENCHVET_OUTPUT/predictions.csv"'
    done, looks = audit(submission={"run": script, "predictions": {}})
    assert (done.json["run"]["failure"]["code"], looks) == ("invalid-output", 0)
    assert "0 or 1" in done.stdout and "'zq" not in done.stdout + done.stderr


def test_one_usable_answer_is_scored(audit):
    done, looks = audit(["0", *["cat"] * 39])
    assert (done.json["score"]["value"], done.json["score"]["missing"], looks) == (0.025, 39, 1)
