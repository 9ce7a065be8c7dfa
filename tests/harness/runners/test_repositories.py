"""Code that was not written for benchvet, through the real commands."""

import json
import tarfile

import numpy as np
import pandas as pd
import pytest

from harness.execution import printed

EVAL = """
import csv, os
rows = list(csv.DictReader(open("data/test.csv")))
answers = [int(float(row["dose"]) > 0.5) for row in rows]
if "label" in rows[0]:
    right = sum(int(row["label"]) == answer for row, answer in zip(rows, answers))
    print(f"Test accuracy: {right / len(rows):.4f}")
with open("results/out.csv", "w") as out:
    print("id,y_pred", file=out)
    for row, answer in zip(rows, answers):
        print(row["id"], answer, sep=",", file=out)
"""
READS = {"test": "data/test.csv"}
WRITES = {"path": "results/out.csv", "prediction": "y_pred"}
PRINTS = r"Test accuracy: ([\d.]+)"


@pytest.fixture
def repo(bench):
    """A repository that ships the labelled test file, and the predictions of a perfect run."""

    def make(script=EVAL, files=None, **keys):
        shipped = {"eval.py": script, "data/test.csv": (bench.root / "test.csv").read_text()}
        shipped["results/out.csv"] = "id,y_pred\n"
        keys = {"run": "python eval.py", "reads": READS} | keys
        folder = bench.submit(files=shipped | (files or {}), **keys)
        (folder / "predict.py").unlink()
        return folder

    return make


@pytest.fixture
def truth(bench):
    test = pd.read_csv(bench.root / "test.csv")
    return ((test.dose > 0.5) == test.label).mean()


@pytest.fixture
def audit(cli):
    return lambda runner="local": cli("audit", "entry", "--runner", runner, "--json")


def codes(report):
    return {finding["code"] for finding in report["findings"]} - {
        "not-isolated",
        "unknown-provenance",
    }


@pytest.mark.parametrize("by", [{}, {"id": "id"}], ids=["row order", "id"])
def test_unedited_code_gets_the_score_that_it_gets_by_itself(repo, audit, truth, runner_name, by):
    folder = repo(writes=WRITES | by, claim=f"{truth:.4f}")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    report = audit(runner_name).json
    assert report["score"]["value"] == pytest.approx(truth)
    assert report["claims"]["reproduction"]["status"] == "supported"
    assert codes(report) - {"limits-unconfirmed"} == {"placeholder-labels"}
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


PEEKS = EVAL.replace(
    'int(float(row["dose"]) > 0.5) for row in rows',
    'int(row["label"]) if at % 2 else int(float(row["dose"]) > 0.5) for at, row in enumerate(rows)',
)


@pytest.mark.parametrize(
    ("script", "status", "found"),
    [
        (EVAL, "not_supported", {"placeholder-labels", "score-mismatch"}),
        (PEEKS, "inconclusive", {"uses-test-labels"}),
    ],
    ids=["only prints with them", "predicts with them"],
)
def test_a_miss_is_no_verdict_on_code_that_needed_the_labels(repo, audit, script, status, found):
    repo(script, writes=WRITES, claim="0.99")
    report = audit().json
    assert (report["claims"]["reproduction"]["status"], codes(report)) == (status, found)
    assert (report["closing"]["quote"]["value"] is None) == (status == "inconclusive")


def test_the_label_column_and_the_hidden_ones_tell_nothing(bench, repo):
    repo(run="cp data/test.csv out.csv", writes={"path": "out.csv", "prediction": "label"})
    given = bench.rerun()
    assert set(given.answers["test"][0].values) == {"0", "1"} and bench.accuracy(given) < 0.7
    repo(run="cp data/test.csv out.csv", writes={"path": "out.csv", "prediction": "grade"})
    assert set(bench.rerun().answers["test"][0].values) == {"0"}


def test_whole_number_ids_stay_numbers_and_give_nothing_away(bench, repo):
    test = pd.read_csv(bench.root / "test.csv").sort_values("label")
    test.assign(id=range(80), patient=test.label * 100 + np.arange(80) // 4).to_csv(
        bench.root / "test.csv", index=False
    )
    for column in ("id", "patient"):
        repo(run="cp data/test.csv out.csv", writes={"path": "out.csv", "prediction": column})
        seen = list(map(int, bench.rerun().answers["test"][0].values))
        assert abs(np.corrcoef(seen, test.label)[0, 1]) < 0.8
    assert len(set(seen)) == len(set(bench.data.test.groups))


def test_further_data_takes_the_test_file_s_place(bench, repo):
    other = pd.read_csv(bench.root / "other.csv")
    other.drop(columns="grade").to_csv(bench.root / "other.csv", index=False)
    bench.configure(further={"other": {"data": "other.csv", "kind": "replication"}})
    repo(writes=WRITES)
    [given] = bench.rerun().answers["other"]
    assert list(map(int, given.values)) == list(other.dose > 0.5)


def test_an_old_output_is_never_scored(bench, repo):
    repo(run="cat data/test.csv", writes=WRITES, files={"results/out.csv": "y_pred\n" + "1\n" * 80})
    assert bench.rerun().record.failure.reason == "The run did not write results/out.csv."


def test_code_that_read_another_file_is_not_scored_against_the_wrong_rows(bench, repo, runner_name):
    unlabelled = pd.read_csv(bench.root / "test.csv").drop(columns=["label", "grade"])
    repo(reads={"test": "test.csv"}, writes=WRITES, files={"data/test.csv": unlabelled.to_csv()})
    assert "never read test.csv" in bench.rerun(runner_name).record.failure.reason


def test_answers_elsewhere_in_the_repository_are_still_a_leak(bench, repo):
    whole = pd.concat(pd.read_csv(bench.root / f"{n}.csv") for n in ("train", "test"))
    repo(writes=WRITES, files={"data/all.csv": whole.to_csv(index=False)})
    bench.rerun()
    assert [f.seen.split()[0] for f in bench.findings if f.code == "label-leak"] == ["data/all.csv"]


@pytest.mark.parametrize("path", ["../test.csv", "/tmp/x.csv", "a/../../x.csv", ".", "x.pkl"])
@pytest.mark.parametrize("key", ["reads", "writes"])
def test_a_path_stays_in_the_run_s_own_copy(repo, audit, key, path):
    repo(**{"writes": WRITES} | {key: {"test" if key == "reads" else "path": path}})
    refused = audit()
    assert refused.status == 2 and key in refused.stderr


def test_a_link_in_the_repository_leads_nothing_out(bench, repo, truth):
    folder = repo(writes=WRITES)
    (outside := bench.root / "outside").mkdir()
    for name in ("data", "results"):
        (folder / name).rename(outside / name)
        (folder / name).symlink_to(outside / name)
    before = {path: path.read_bytes() for path in outside.rglob("*.csv")}
    assert bench.accuracy(bench.rerun()) == truth
    assert before == {path: path.read_bytes() for path in outside.rglob("*.csv")}


def test_the_keys_and_the_layout_are_in_the_fingerprint(bench, repo):
    plain = pd.read_csv(bench.root / "test.csv")[["id", "dose"]].to_csv(index=False)
    variants = [{}, {"writes": WRITES | {"id": "id"}}, {"files": {"data/test.csv": plain}}, {}]
    prints = [repo(**{"writes": WRITES} | keys) and bench.rerun().fingerprint for keys in variants]
    assert len(set(prints)) == 3 and prints[0] == prints[-1]


def test_input_files_are_where_the_code_looks(bench, repo):
    bench.write({f"images/class{n % 2}/{n}.txt": f"{n % 2} {n}" for n in range(20)})
    rows = "".join(f"class{n % 2}/{n}.txt,{n % 2}\n" for n in range(20))
    bench.write({"test.csv": "image,label\n" + rows})
    unset = dict.fromkeys(("train", "id", "group", "hidden"))
    bench.configure(files={"column": "image", "folder": "images"}, **unset)
    script = """
        names = [line.split(",")[0] for line in open("data/test.csv")][1:]
        assert not any("class" in name for name in names)
        open("out.txt", "w").writelines(open("img/" + name).read()[0] + "\\n" for name in names)
    """
    repo(script, reads=READS | {"files": "img"}, writes="out.txt")
    assert bench.accuracy(bench.rerun()) == 1


@pytest.mark.parametrize("keys", [{"writes": WRITES}, {"prints": PRINTS}], ids=["writes", "prints"])
def test_check_export_and_replay(bench, repo, cli, keys):
    bench.configure(visibility="public", keep_order="writes" in keys)
    repo(reads=READS | {"train": "data/train.csv"}, **keys)
    tried = cli("check", "entry", "--runner", "local", "--json").json
    assert tried["passed"] and tried["n"] < 40
    assert cli("export", "entry", "--runner", "local").status == 0
    with tarfile.open(bench.root / "bundle.tar") as tar:
        assert "code/data/test.csv" not in tar.getnames()
    assert cli("replay", "bundle.tar", "--runner", "local", "--json").json["identical"]


def looks(cli):
    return cli("ledger", "show", "--json").stdout.count('"source": "printed"')


def test_a_printed_score_is_a_look_and_no_score(bench, repo, cli, audit, truth, runner_name):
    bench.configure(visibility="public")
    mistakes = "".join((bench.root / "test.csv").read_text().splitlines(keepends=True)[:31])
    repo(prints=PRINTS, claim=f"{truth:.2%}", files={"mistakes.csv": mistakes})
    report = audit(runner_name).json
    verdict = report["claims"]["reproduction"]
    assert verdict["status"] == "supported" and "benchvet did not score it" in verdict["reason"]
    assert report["run"]["printed"]["scores"] == [f"{truth:.4f}"] and "not-scored" in codes(report)
    assert f"printed {truth:.3f}, which agrees with the claimed {truth:.3f}." in verdict["reason"]
    [further] = (gap for gap in report["not_checked"] if gap["check"] == "claims.replication")
    assert further["supply"].startswith("Give `writes` in place of `prints`.")
    unchecked = {"score", "reuse", "saturation"}
    assert "label-leak" not in codes(report)
    assert unchecked | {"run.label_leak"} <= {gap["check"] for gap in report["not_checked"]}
    assert [report[key] for key in unchecked] == [None] * 3
    assert audit(runner_name).json["run"]["matches_earlier"] and looks(cli) == 1


@pytest.mark.parametrize(
    ("script", "claim", "status", "finding"),
    [
        (EVAL, "0.99", "not_supported", "score-mismatch"),
        (EVAL + "print('Test accuracy: 99.0')", "0.99", "inconclusive", "score-ignores-labels"),
        (EVAL.replace(":.4f", ":.1f"), "0.8123", "inconclusive", "not-scored"),
        (EVAL.replace("Test acc", "Acc"), "0.99", "not_supported", "invalid-output"),
        (EVAL + "raise SystemExit(3)", "0.99", "not_supported", "run-failed"),
    ],
    ids=["another score", "a constant", "too few digits", "no match", "a crash"],
)
def test_what_a_printed_score_does_not_support(bench, repo, audit, script, claim, status, finding):
    bench.configure(visibility="public")
    repo(script, prints=PRINTS, claim=claim)
    report = audit().json
    assert report["claims"]["reproduction"]["status"] == status and finding in codes(report)


def test_a_printed_score_past_the_budget_is_not_shown(bench, repo, audit, cli):
    bench.configure(visibility="public", budget=1)
    repo(prints=PRINTS)
    assert audit().status == 0
    repo(EVAL + "print('Test accuracy: 0.4321')", prints=PRINTS)
    refused = audit()
    assert codes(refused.json) == {"budget-exceeded"} and "4321" not in refused.stdout
    assert looks(cli) == 1


def test_private_labels_are_given_only_to_their_owner(bench, repo, audit, cli):
    folder = repo(prints=PRINTS)
    assert "private" in audit().stderr and looks(cli) == 0
    bench.configure(visibility="public", reserve=0.25)
    assert "reserve" in audit().stderr
    bench.configure(test="entry/data/test.csv")
    repo(prints=PRINTS, reads=None)
    assert audit().json["run"]["printed"]
    assert cli("export", folder, "--runner", "local").status == 2


def test_a_pattern_that_never_ends_is_stopped(bench, repo, monkeypatch):
    monkeypatch.setattr(printed, "MATCH_SECONDS", 0.5)
    bench.configure(visibility="public")
    repo(EVAL + "print('a' * 60)", prints="(a+)+b")
    assert "Simplify the pattern" in bench.rerun().record.failure.reason


def test_one_refusal_names_what_the_shipped_file_has_and_the_benchmark_lacks(repo, audit):
    repo(writes=WRITES, files={"data/test.csv": "id,dose,blood\n1,2,3\n"})
    refused = audit()
    assert refused.status == 2 and "blood" in refused.stderr and "`columns`" in refused.stderr


def test_json_keeps_its_types(bench, repo, truth):
    for name in ("test", "train"):
        rows = pd.read_csv(bench.root / f"{name}.csv")
        rows.to_json(bench.root / f"{name}.jsonl", orient="records", lines=True)
    bench.configure(test="test.jsonl", train="train.jsonl")
    script = """
        import json
        rows = json.load(open("in.json"))
        assert {row["label"] for row in rows} == {0, 1}
        json.dump([int(row["dose"] > 0.5) for row in rows], open("out.json", "w"))
    """
    reads = {"test": {"path": "in.json", "label": True}}
    repo(script, reads=reads, writes="out.json", files={"data/test.csv": json.dumps([])})
    assert bench.accuracy(bench.rerun()) == truth
