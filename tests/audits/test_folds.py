"""Cross-validation, through the command line."""

import json
import tarfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from audit.findings import Notes
from harness.config.project import Project
from harness.execution.session import open_session
from harness.intake.options import AuditOptions
from harness.intake.submission import submission_case
from harness.sources import prepare

LOCAL = ("--runner", "local")
NEIGHBOUR = """
import csv, math, os, sys
paths = sys.argv[1:] or [os.environ["BENCHVET_INPUT"] + n for n in ("/train.csv", "/test.csv")]
train, test = (list(csv.DictReader(open(path))) for path in paths)
inputs = [c for c in test[0] if c not in ("id", "name", "subject", "status", "fold", "day")]
spread = {}
for c in inputs:
    values = [float(row[c]) for row in train]
    spread[c] = math.dist(values, [sum(values) / len(values)] * len(values))
point = lambda row: [float(row[c]) / spread[c] for c in inputs]
known = [(point(row), row["status"]) for row in train]
own = sys.argv[1:]
with open("out.csv" if own else os.environ["BENCHVET_OUTPUT"] + "/predictions.csv", "w") as out:
    print("id,prediction", file=out)
    for row in test:
        asked = point(row)
        label = min(known, key=lambda one: math.dist(one[0], asked))[1]
        print(row.get("id"), label, sep=",", file=out)
"""


class Study:
    """Twelve subjects of twelve rows, whom a model can tell apart and learn nothing else from."""

    def __init__(self, write, cli):
        self.write, self.cli, rng = write, cli, np.random.default_rng(0)
        who = np.arange(144) % 12
        inputs = rng.normal(0, 3, (12, 6))[who] + rng.normal(0, 0.3, (144, 6))
        self.table = pd.DataFrame(inputs.round(4), columns=list("abcdef")).assign(
            subject=[f"zq{n}" for n in who], status=who % 2, fold=np.arange(144) // 72
        )

    def configure(self, folds, table=None, **keys):
        self.write("all.csv", self.table if table is None else table)
        usual = {"metric": "accuracy", "test": "all.csv", "label": "status", "group": "subject"}
        keys = usual | {"visibility": "public", "folds": folds} | keys
        self.write("benchmarks.yaml", {"benchmarks": {"study": keys}})

    def code(self, name="code", source=NEIGHBOUR, **keys):
        self.write(f"{name}/predict.py", source)
        usual = {"name": name, "team": "lab", "benchmark": "study", "run": "python predict.py"}
        self.write(f"{name}/submission.yaml", usual | keys)
        return name

    def answers(self, name, **columns):
        self.write(f"{name}/p.csv", pd.DataFrame(columns).rename_axis("id").reset_index())
        keys = {"name": name, "benchmark": "study", "predictions": "p.csv"}
        self.write(f"{name}/submission.yaml", keys)
        return name

    def audit(self, name, *options):
        return self.cli("audit", name, "--json", "--out", f"out-{name}", *options).json


@pytest.fixture
def study(write, cli):
    return Study(write, cli)


def test_random_folds_flatter_the_parkinsons_recordings(study, data, tmp_path, codes):
    table = pd.read_csv(data / "clinical/parkinsons.csv")
    table["fold"] = np.random.default_rng(0).permutation(len(table)) % 5

    def oracle(folds):
        model = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
        inputs = table.drop(columns=["name", "status", "fold"])
        given = cross_val_predict(model, inputs, table.status, cv=PredefinedSplit(folds))
        return given == table.status

    claimed, keys = oracle(table.fold).mean(), {"group": "name", "group_pattern": r"S\d+"}
    study.configure({"column": "fold"}, table, id="name", **keys)
    report = study.audit(study.code(claim=f"{claimed:.3f}"), *LOCAL)
    study.configure({"by": "name", "k": 5}, table, id="name", **keys)
    study.cli("inputs", "study", "--team", "lab", "--out", "given")
    right = oracle(pd.read_csv(tmp_path / "given/folds.csv").fold)

    regrouped = report["regrouped"]
    assert report["score"]["value"] == pytest.approx(claimed)
    assert regrouped["score"]["value"] == pytest.approx(right.mean())
    assert right.mean() < claimed - 0.1 and regrouped["interval"][0] > 0
    headline = f"{claimed:.3f} as claimed, {right.mean():.3f} on new people"
    assert headline in (tmp_path / "out-code/report.html").read_text().split("</h1>")[0]
    by_subject = right.groupby(table.name.str.extract(r"(S\d+)")[0]).mean()
    found = {one["name"]: one["score"] for one in regrouped["subjects"]["scores"]}
    assert found == pytest.approx(by_subject.to_dict())
    assert regrouped["subjects"]["worst"]["score"] == by_subject.min()
    assert report["claims"]["reproduction"]["status"] == "supported"
    assert codes(report)["score-falls-on-new-subjects"] == "warning"
    assert (report["leakage"]["shared_groups"], report["score"]["groups"]) == (32, 32)
    assert report["reuse"]["consultations"] == 1
    quoted = report["closing"]["quote"]
    assert (quoted["basis"], quoted["value"]) == ("regrouped", regrouped["score"]["value"])


def test_a_container_holds_one_folds_labels_and_nothing_of_an_earlier_run(study, engine):
    source = """
import csv, glob, os
inputs, output = os.environ["BENCHVET_INPUT"], os.environ["BENCHVET_OUTPUT"]
train, test = (list(csv.DictReader(open(f"{inputs}/{n}.csv"))) for n in ("train", "test"))
assert sorted(os.listdir(inputs)) == ["test.csv", "train.csv"] and not os.listdir(output)
assert "status" not in test[0] and len(train) + len(test) == 144
assert not {row["a"] + row["b"] for row in train} & {row["a"] + row["b"] for row in test}
assert not glob.glob("*.csv")
for place in (".", "/tmp", "/dev/shm", output):
    open(f"{place}/kept", "x").write("labels")
rows = "".join(f"{row['id']},1\\n" for row in test)
open(f"{output}/predictions.csv", "w").write("id,prediction\\n" + rows)
"""
    study.configure({"by": "subject", "k": 2})
    study.write("code/copy.csv", study.table)
    report = study.audit(study.code(source=source))
    assert report["run"]["isolated"] and report["run"]["failure"] is None
    assert [timing["fold"] for timing in report["run"]["timings"]] == [1, 1, 2, 2]
    assert [fold["shared_groups"] for fold in report["folds"]] == [0, 0]
    assert report["regrouped"] is None and report["leakage"]["leaked_rows"] == 0


def test_the_labelled_table_in_another_form_is_a_leak(study, codes):
    study.configure({"by": "subject", "k": 2})
    study.write("code/notes.json", study.table[::-1].to_json(orient="records"))
    assert codes(study.audit(study.code(), *LOCAL))["label-leak"] == "error"


def test_a_repository_gets_each_fold_in_its_own_files(study):
    study.configure({"column": "fold"}, further={"new": {"data": "new.csv", "kind": "replication"}})
    study.write(
        "new.csv", study.table.assign(a=study.table.a + 0.3, subject="n" + study.table.subject)
    )
    plain = study.audit(study.code(), *LOCAL)
    for name in ("train", "test"):
        study.write(f"own/data/{name}.csv", study.table)
    keys = {"reads": {"train": "data/train.csv", "test": "data/test.csv"}, "seeds": [0, 1]}
    keys |= {"run": "python predict.py data/train.csv data/test.csv"}
    own = study.code("own", writes={"path": "out.csv", "prediction": "prediction"}, **keys)
    report = study.audit(own, *LOCAL)
    assert report["score"]["per_seed"] == [1, 1]
    assert report["regrouped"]["score"]["value"] == plain["regrouped"]["score"]["value"] < 0.8
    assert report["claims"]["replication"]["evidence"][0]["score"] == 1
    assert report["reuse"]["consultations"] == 1


def test_changing_only_the_regrouped_answers_is_another_evaluation(study):
    study.configure({"column": "fold"})
    assert study.audit(study.code(), *LOCAL)["reuse"]["consultations"] == 1
    by_subject = 'len({row["subject"] for row in train}) < 12'
    source = NEIGHBOUR.replace('"id"), label,', f'"id"), 1 if {by_subject} else label,')
    report = study.audit(study.code(source=source), *LOCAL)
    assert (report["score"]["value"], report["reuse"]["consultations"]) == (1, 2)


def test_a_failure_names_its_fold_and_costs_nothing(study):
    study.configure({"by": "subject"})
    source = NEIGHBOUR.replace("spread = {}", 'assert "zq1" in str(train).split("\'"); spread = {}')
    report = study.audit(study.code(source=source), *LOCAL)
    assert report["run"]["failure"]["fold"] == 2 and report["score"] is report["ledger"] is None
    assert len(report["folds"]) == 12 and "fold 2" in report["findings"][0]["seen"]


def test_a_bundle_replays_every_fold_and_is_refused_where_labels_are_private(study, tmp_path):
    study.configure({"column": "fold"}, visibility="private")
    refused = study.cli("export", study.code(), "--out", "b.tar", *LOCAL)
    assert refused.status == 2 and "private" in refused.stderr
    study.configure({"column": "fold"})
    assert study.cli("export", "code", "--out", "b.tar", *LOCAL).status == 0
    with tarfile.open(tmp_path / "b.tar") as tar:
        assert json.load(tar.extractfile("bundle.json"))["version"] == 3
    replayed = study.cli("replay", "b.tar", "--out", "again", "--json", *LOCAL).json
    runs = [(run["data"], run["fold"]) for run in replayed["runs"]]
    assert runs == [("test", 1), ("test", 2), ("regrouped", 1), ("regrouped", 2)]
    pooled = pd.read_csv(tmp_path / "again/test-seed-0.csv").sort_values("id")
    assert replayed["identical"] and list(pooled.prediction) == list(study.table.status)


def test_check_runs_one_fold_and_shows_no_score(study):
    study.configure({"by": "subject", "k": 3})
    tried = study.cli("check", study.code(), "--json", *LOCAL).json
    assert (tried["passed"], tried["n"], tried["score"]) == (True, 48, None)


def test_pooled_auroc_with_a_subject_left_out_is_warned_of(study, codes):
    table, chances = study.table, np.random.default_rng(0).random(144)
    study.configure({"by": "subject"}, metric="auroc")
    report = study.audit(study.answers("p", probability=chances))
    assert report["score"]["value"] == pytest.approx(roc_auc_score(table.status, chances))
    assert codes(report)["pooled-ranking"] == "warning"
    assert {fold["score"] for fold in report["folds"]} == {None}
    subjects = report["cross_validation"]["subjects"]
    briers = ((chances - table.status) ** 2).groupby(table.subject).mean()
    assert (subjects["metric"], subjects["worst"]["name"]) == ("brier", briers.idxmax())
    assert "cross_validation.out_of_fold" in {gap["check"] for gap in report["not_checked"]}


@pytest.mark.parametrize("first", [0, 36])
def test_the_first_forward_block_is_not_scored_whether_or_not_it_is_answered(study, codes, first):
    days = pd.date_range("2024-01-01", periods=144).strftime("%Y-%m-%d")
    study.configure({"forward": "day", "k": 3}, study.table.assign(day=days), group=None)
    given = study.table.status.where(study.table.index >= 36, 1 - study.table.status)
    report = study.audit(study.answers("p", prediction=given[first:]))
    assert [report["score"][key] for key in ("value", "n", "missing")] == [1, 108, 0]
    assert [fold["train_rows"] for fold in report["folds"]] == [36, 72, 108]
    assert report["cross_validation"]["untested_rows"] == 36
    assert report["leakage"]["later_rows"] == 0 and "unknown-ids" not in codes(report)


def test_a_copy_leaks_only_between_folds(study):
    table = study.table.copy()
    table[list("abcdef")] = np.random.default_rng(0).normal(size=(144, 6)).round(4)
    table.loc[[1, 100], list("abcdef")] = table.loc[[0, 2], list("abcdef")].to_numpy()
    study.configure({"column": "fold"}, table.drop(columns="subject"), group=None)
    leakage = study.audit(study.answers("p", prediction=table.status))["leakage"]
    assert (leakage["duplicates"], leakage["test_rows"]) == (2, 144)
    assert leakage["leaked_by_fold"] == [1, 1]


def test_predictions_from_other_folds_are_told_apart(study, codes):
    table = study.table.assign(fold=study.table.index % 3)
    study.configure({"column": "fold"}, table)
    same = study.answers("same", prediction=table.status, fold=table.fold + 10)
    assert "other-folds" not in codes(study.audit(same))
    other = study.audit(study.answers("other", prediction=table.status, fold=study.table.fold))
    [found] = [one for one in other["findings"] if one["code"] == "other-folds"]
    assert "12 of 12 subjects" in found["seen"]


def test_predictions_from_folds_that_split_subjects_get_a_caveat(study):
    study.configure({"by": "subject", "k": 2})
    entry = study.answers("p", prediction=study.table.status, fold=study.table.fold)
    closing = study.audit(entry)["closing"]
    assert "folds that split subjects" in closing["summary"]
    assert "folds that split subjects" in closing["quote"]["reason"]
    assert "nothing to correct" not in closing["quote"]["reason"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [({"feedback": "score"}, "say that"), ({"waive": {"split-leakage": "Personal."}}, "waived:")],
)
def test_a_leak_that_is_not_corrected_for_is_named_beside_the_quote(study, keys, said):
    study.configure({"column": "fold"}, **keys)
    quote = study.audit(study.answers("p", prediction=study.table.status))["closing"]["quote"]
    assert quote["value"] == 1
    assert f"{said} the training and test data overlap." in quote["reason"]


@pytest.mark.parametrize(
    ("feedback", "said"), [("full", "12 of 12 subjects on both sides"), ("score", "data overlap")]
)
def test_a_board_opens_with_the_leak_in_its_folds(study, tmp_path, feedback, said):
    study.configure({"column": "fold"}, feedback=feedback)
    study.audit(study.answers("p", prediction=study.table.status))
    assert said in " ".join(study.cli("board", "study", "--out", "site").stdout.split())
    assert said in (tmp_path / "site/index.html").read_text().split("</header>")[0]


def test_a_private_benchmark_hands_out_no_folds_that_tell_labels_or_names(study, tmp_path):
    def handed(folds, out):
        study.configure(folds, visibility="private")
        return study.cli("inputs", "study", "--out", out, "--json").json

    assert handed({"by": "subject", "k": 3}, "dealt")["folds_withheld"]
    assert [path.name for path in (tmp_path / "dealt").iterdir()] == ["test.csv"]
    assert not handed({"by": "subject"}, "each")["folds_withheld"]
    folds = pd.read_csv(tmp_path / "each/folds.csv").fold
    assert sorted(folds.groupby(study.table.subject).mean()) == list(range(1, 13))


def test_a_class_that_a_fold_never_trains_on_is_named(study, codes):
    table = study.table.assign(status=(study.table.subject == "zq3") * 1)
    study.configure({"by": "subject", "k": 3}, table)
    assert "fold-lacks-class" in codes(study.audit(study.answers("p", prediction=table.status)))


def test_a_lead_that_one_split_would_show_is_unclear_between_folds(study):
    table = study.table.drop(columns="subject")
    worse = table.status.where(table.index >= 6, 1 - table.status)
    study.answers("rival", prediction=worse)
    outcomes = []
    for folds in (None, {"k": 4}):
        study.configure(folds, table, group=None, baselines={"rival": "rival"})
        study.audit("rival")
        report = study.audit(study.answers("p", prediction=table.status))
        board = study.cli("board", "study", "--out", f"board-{bool(folds)}", "--json")
        assert board.status == 0
        best = report["saturation"]["could_be_best"]
        outcomes.append((report["score"]["comparisons"][0]["outcome"], len(best)))
    assert outcomes == [("better", 1), ("unclear", 2)]


@pytest.mark.parametrize("feedback", ["full", "score"])
def test_a_private_report_names_no_subject_and_scores_no_small_fold(study, tmp_path, feedback):
    study.configure({"by": "subject"}, visibility="private", feedback=feedback)
    report = study.audit(study.answers("p", prediction=study.table.status))
    assert not any("zq" in path.read_text() for path in (tmp_path / "out-p").glob("report.*"))
    assert {fold["score"] for fold in report["folds"]} == {None}
    assert {"folds.score", "cross_validation.subjects"} <= set(report["withheld"])
    subjects = report["cross_validation"]["subjects"]
    assert subjects["worst"]["score"] == 1 if feedback == "full" else subjects is None


def test_limited_feedback_withholds_the_regrouped_score(study, codes):
    study.configure({"column": "fold"}, visibility="private", feedback="score")
    report = study.audit(study.code(), *LOCAL)
    assert report["regrouped"] is None and "regrouped" in report["withheld"]
    assert "split-leakage" in codes(report) and "score-falls-on-new-subjects" not in codes(report)


@pytest.mark.parametrize(
    ("folds", "keys", "cause"),
    [
        ({"by": "subject", "k": 13}, {}, "too few for 13 folds"),
        ({"by": "subjct"}, {}, "subjct"),
        ({"by": "status"}, {}, "`label`"),
        ({"by": "subject", "column": "fold"}, {}, "give one of"),
        ({"forward": "a"}, {}, "needs `k`"),
        ({"forward": "fold", "k": 2}, {}, "2 different times"),
        ({"forward": "a", "k": 2, "gap": 99}, {}, "no row to train on"),
        ({"k": 2}, {"train": "all.csv"}, "Remove `train`"),
        ({"k": 2}, {"reserve": {"share": 0.2}}, "`reserve` cannot"),
    ],
)
def test_folds_that_cannot_be_made_are_refused(study, folds, keys, cause):
    study.configure(folds, **keys)
    done = study.cli("audit", study.code(), *LOCAL)
    assert done.status == 2 and cause in " ".join(done.stderr.split())


def test_an_edited_image_leaks_between_folds_and_not_within_one(study, tmp_path, codes):
    rng, names = np.random.default_rng(0), [f"{n}.png" for n in range(8)]
    (tmp_path / "scans").mkdir()
    pictures = [Image.fromarray(rng.integers(0, 255, (24, 24), dtype=np.uint8)) for _ in names]
    pictures = [picture.resize((192, 192), Image.Resampling.BICUBIC) for picture in pictures]
    pictures[1], pictures[7] = pictures[0].resize((150, 150)), pictures[2].resize((150, 150))
    for name, picture in zip(names, pictures, strict=True):
        picture.save(tmp_path / "scans" / name)
    table = pd.DataFrame({"file": names, "status": [0, 1] * 4, "fold": [1] * 4 + [2] * 4})
    files = {"column": "file", "folder": "scans"}
    study.configure({"column": "fold"}, table, group=None, files=files)
    report = study.audit(study.answers("p", prediction=table.status))
    pairs = {(pair["test"], pair["train"]) for pair in report["leakage"]["pairs"]}
    assert pairs == {("2.png", "7.png"), ("7.png", "2.png")}
    assert report["leakage"]["images"]["test_compared"] == 8
    assert {"split-leakage", "label-conflict"} <= set(codes(report))


def test_a_model_that_was_fitted_beforehand_gets_no_score_on_new_people(study):
    study.configure({"column": "fold"})
    fixed = NEIGHBOUR.replace('"id"), label,', '"id"), int(float(row["a"]) > 0),')
    report = study.audit(study.code(source=fixed), *LOCAL)
    gaps = {gap["check"] for gap in report["not_checked"]}
    assert report["regrouped"] is report["closing"]["quote"]["value"] is None
    assert {"regrouped", "cross_validation.out_of_fold"} <= gaps
    board = study.cli("board", "study", "--out", "board", "--json").json
    assert any("12 of 12 subjects" in finding["seen"] for finding in board["findings"])


def test_overlapping_windows_leak_between_folds_by_row_and_not_by_subject(study):
    start = study.table.index // 12 * 5
    table = study.table.assign(t0=start, t1=start + 10, fold=start % 2)
    found = []
    for folds in ({"column": "fold"}, {"by": "subject", "k": 3}):
        study.configure(folds, table, window={"start": "t0", "end": "t1"})
        report = study.audit(study.answers("p", prediction=table.status))
        found.append(report["leakage"]["overlapping_windows"])
    assert found == [144, 0]


def test_several_labels_are_scored_for_each_fold_and_subject(study):
    table = study.table.assign(other=(study.table.a > 0) * 1)
    study.configure({"by": "subject", "k": 3}, table, metric="auroc", label=["status", "other"])
    report = study.audit(study.answers("p", status=table.status * 0.8, other=table.other * 0.8))
    assert [fold["score"] for fold in report["folds"]] == [1, 1, 1]
    assert len(report["cross_validation"]["subjects"]["scores"]) == 12


def test_a_run_is_given_only_its_folds_training_masks(study, tmp_path):
    (tmp_path / "masks").mkdir()
    for n in range(4):
        square = np.zeros((8, 8), np.uint8)
        square[: n + 1] = 1
        Image.fromarray(square).save(tmp_path / f"masks/{n}.png")
    names = [f"{n}.png" for n in range(4)]
    table = pd.DataFrame({"x": range(4), "status": names, "subject": list("aabb")})
    study.configure({"by": "subject"}, table, metric="dice", label_files="masks")
    source = """
import csv, os, shutil
inputs, output = os.environ["BENCHVET_INPUT"], os.environ["BENCHVET_OUTPUT"]
train, test = (list(csv.DictReader(open(f"{inputs}/{n}.csv"))) for n in ("train", "test"))
assert len(os.listdir(f"{inputs}/masks")) == 2
shutil.copy(f"{inputs}/{train[0]['status']}", f"{output}/m.png")
rows = "".join(f"{row['id']},m.png\\n" for row in test)
open(f"{output}/predictions.csv", "w").write("id,prediction\\n" + rows)
"""
    report = study.audit(study.code(source=source), *LOCAL)
    expected = [(2 / 4 + 4 / 5) / 2, (2 / 4 + 2 / 5) / 2]
    assert [fold["score"] for fold in report["folds"]] == pytest.approx(expected)
    assert report["cross_validation"]["subjects"]["worst"]["name"] == "b"


def test_a_fold_column_may_mark_rows_as_never_tested_but_not_leave_them_out(study):
    folds = [-1.0] * 24 + [0.0, 1.0] * 60
    study.configure({"column": "fold"}, study.table.assign(fold=folds))
    report = study.audit(study.answers("p", prediction=study.table.status))
    found = [(fold["name"], fold["n"], fold["train_rows"]) for fold in report["folds"]]
    assert found == [("0", 60, 84), ("1", 60, 84)]
    study.configure({"column": "fold"}, study.table.assign(fold=["NA", *folds[1:]]))
    assert "data row 1" in " ".join(study.cli("audit", "p").stderr.split())


def test_a_language_model_draws_its_examples_from_the_folds_training_rows(study, tmp_path):
    prompt = {"text": "Is {{ a }} high?", "choices": ["0", "1"], "shots": 2}
    study.configure({"by": "subject", "k": 2}, prompt=prompt)
    study.write("m/weights/config.json", "{}")
    study.write("m/weights/model.safetensors", "")
    study.write("m/submission.yaml", {"name": "m", "benchmark": "study", "model": "./weights"})
    project = Project.open(tmp_path / "benchmarks.yaml")
    with (
        submission_case(project, str(tmp_path / "m"), AuditOptions()) as case,
        open_session(case, "local", Notes()) as session,
    ):
        fold = case.data.of_fold(case.data.folding.folds[0])
        folder = prepare(session).on(fold, session.workspace).blinded["test"].folder
        train, test = (
            set(pd.read_json(folder / f"{name}.jsonl", lines=True).text)
            for name in ("train", "test")
        )
    assert len(train) == len(test) == 72 and not train & test


@pytest.mark.parametrize("feedback", ["full", "score"])
def test_a_score_from_folds_that_leaked_loses_its_rank_when_they_are_mended(study, feedback):
    def ranked(out):
        entries = study.cli("board", "study", "--out", out, "--json").json["entries"]
        return [entry["name"] for entry in entries if entry["score"] is not None]

    study.configure({"column": "fold"}, feedback=feedback)
    study.audit(study.answers("leaky", prediction=study.table.status))
    mended = study.table.assign(fold=study.table.index % 3)
    study.configure({"column": "fold"}, mended, feedback=feedback)
    report = study.audit(study.answers("honest", prediction=[1] * 144))
    assert ranked("mended") == ["honest"] and report["reuse"]["board_consultations"] == 2
    study.configure({"column": "fold"}, study.table[::-1])
    assert ranked("reordered") == ["leaky"]


def test_a_failed_run_is_not_said_to_miss_a_score_that_nobody_claimed(study):
    study.configure({"by": "subject", "k": 2})
    report = study.audit(study.code(source="raise SystemExit(3)"), *LOCAL)
    assert report["closing"]["summary"].startswith("The run failed. No score was obtained.")
