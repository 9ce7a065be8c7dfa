"""The stage as a whole."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.errors import HarnessError, InputError

FURTHER = {"other": {"data": "other.csv", "kind": "replication"}}


def by_dose(dataset):
    return tuple(str(int(float(dose) > 0.5)) for dose in dataset.table.text("dose"))


def test_every_data_set_is_answered_for_every_seed(bench):
    bench.configure(further=FURTHER, reserve=0.25)
    only_these = 'assert sorted(os.listdir(inputs)) == ["test.csv", "train.csv"]'
    bench.submit(before=only_these, seeds=[3, 4])
    obtained = bench.rerun()
    assert set(obtained.answers) == {"test", "other", "reserve"}
    for name, dataset in bench.data.held_out.items():
        assert [run.values for run in obtained.answers[name]] == [by_dose(dataset)] * 2
    assert [(t.data, t.seed, t.repeat) for t in obtained.record.timings] == [
        *(("test", 3, False), ("test", 4, False), ("test", 3, True)),
        *(("other", 3, False), ("other", 4, False)),
    ]
    assert obtained.record.repeat_identical and not obtained.record.isolated
    assert [finding.code for finding in bench.findings] == ["not-isolated"]
    assert not list((bench.root / ".benchvet/cache/scratch").iterdir())


@pytest.mark.parametrize("key", ['row["id"]', "f't{position}'"])
def test_a_table_of_answers_by_id_or_row_scores_at_chance(bench, key):
    lines = [line.split(",") for line in (bench.root / "test.csv").read_text().split()[1:]]
    bench.submit(f"table.get({key}, 0)", f"table = { {cells[0]: cells[7] for cells in lines} }")
    assert bench.accuracy(bench.rerun()) < 0.75


def test_the_fingerprint_follows_content_and_not_names_or_places(bench):
    bench.submit(about={"decoding": {"temperature": "0"}, "intended_use": "triage"})
    first = bench.rerun()
    assert first.manifest.declared == {"decoding": {"temperature": "0"}}
    assert str(bench.root) not in first.manifest.model_dump_json() + first.record.model_dump_json()
    bench.submit(at="moved", name="other", about={"decoding": {"temperature": "0"}})
    again = bench.rerun(source="moved", reuse=True)
    assert again.record.reused
    assert (again.fingerprint, again.answers) == (first.fingerprint, first.answers)
    bench.submit("1", about={"decoding": {"temperature": "0"}})
    changed = bench.rerun(reuse=True)
    assert not changed.record.reused and changed.answers != first.answers
    parts = first.manifest.parts
    assert [name for name in parts if parts[name] != changed.manifest.parts[name]] == ["code"]


@pytest.mark.parametrize(("visibility", "portable"), [("private", False), ("public", True)])
def test_private_labels_are_hashed_with_a_secret(bench, visibility, portable):
    bench.configure(visibility=visibility)
    bench.submit(run=None, predictions="p.csv", files={"p.csv": "id,prediction\nt0,1\n"})
    first = bench.rerun().manifest.parts["labels"]
    bench.write({".benchvet/state/secret": "another project's"})
    assert (bench.rerun().manifest.parts["labels"] == first) == portable


def test_an_unseeded_run_is_nondeterministic(bench):
    bench.submit("random.randrange(2)")
    record = bench.rerun().record
    assert bench.codes == {"nondeterministic"}
    assert record.repeat_identical is False and 15 < record.repeat_differences < 65


def test_the_same_fingerprint_with_other_results_is_nondeterministic(bench):
    bench.submit(f"open({str(bench.root / 'outside')!r}).read()")
    for answer, matches in (("0", None), ("0", True), ("1", False)):
        bench.write({"outside": answer})
        assert bench.rerun().record.matches_earlier is matches
    assert bench.codes == {"nondeterministic"}


def test_differences_from_the_authors_are_counted_to_the_digits_they_wrote(bench):
    bench.configure(metric="mae")
    lines = [line.split(",") for line in (bench.root / "test.csv").read_text().split()[1:]]
    own = [f"{c[0]},{float(c[3]) / 3 + (row < 7):.4f}\n" for row, c in enumerate(lines)]
    files = {"p.csv": "id,prediction\n" + "".join(own)}
    bench.submit('float(row["dose"]) / 3', files=files, predictions="p.csv")
    assert bench.rerun().record.differences_from_submitted == 7
    assert bench.codes == {"predictions-differ"}


def test_a_failure_is_a_finding_whose_log_is_only_in_its_detail(bench):
    bench.submit(before="sys.exit('row ' + rows[0]['dose'])")
    obtained = bench.rerun()
    [found] = [finding for finding in bench.findings if finding.code == "run-failed"]
    assert obtained.answers == {} and obtained.record.failure.code == "run-failed"
    assert "row 0." in found.detail and "row 0." not in found.seen


def test_failing_on_further_data_keeps_the_test_answers(bench):
    bench.configure(further=FURTHER)
    bench.submit(before="assert len(rows) == 80")
    obtained = bench.rerun()
    assert set(obtained.answers) == {"test"} and obtained.record.failure is None
    assert [failure.data for failure in obtained.record.further_failures] == ["other"]


@pytest.mark.parametrize(
    ("before", "codes", "unanswered"),
    [("rows = rows[10:]", set(), 10), ("rows += rows[:3]", {"duplicate-ids"}, 3)],
)
def test_the_denominator_is_the_benchmarks(bench, before, codes, unanswered):
    bench.submit(before=before)
    [run] = bench.rerun().answers["test"]
    assert (len(run.values), run.values.count(None), bench.codes) == (80, unanswered, codes)


def test_output_that_is_no_table_is_invalid(bench):
    bench.submit(run="head -c 99 /dev/zero > $BENCHVET_OUTPUT/predictions.csv")
    assert bench.rerun().record.failure.code == "invalid-output"


def test_predictions_alone_need_no_engine(bench, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{bench.root}/none")
    bench.submit(run=None, predictions="p.csv", files={"p.csv": "id,prediction\nt1,1\n"})
    first = bench.rerun("docker")
    assert not first.record.rerun and first.answers["test"][0].values[:2] == (None, "1")
    bench.write({"entry/p.csv": "id,prediction\nt1,0\n"})
    assert bench.rerun("docker").fingerprint != first.fingerprint
    bench.write({"entry/p.csv": "wrong,columns\n1,2\n"})
    assert bench.rerun("docker").answers == {} and bench.codes == {"invalid-output"}


def test_a_file_that_is_named_and_absent_is_bad_input(bench):
    bench.submit(requirements="absent.txt")
    with pytest.raises(InputError, match="requirements: there is no file absent"):
        bench.rerun()


def test_loose_requirements_are_a_finding_and_the_manifest_has_the_hashes(bench, index):
    index.publish("leaf", "1.0")
    bench.submit(before="import leaf", files={"r.txt": "leaf>0.1"}, requirements="r.txt")
    [package] = bench.rerun().manifest.packages
    assert (package.name, package.version, len(package.sha256)) == ("leaf", "1.0", 64)
    assert bench.codes == {"unpinned-dependencies"}


def test_audits_side_by_side(engine, bench, owned):
    bench.configure(metric="mae")
    for answer in "012":
        bench.submit(answer, at=answer)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda source: bench.rerun("docker", source), "012"))
    assert [set(one.answers["test"][0].values) for one in results] == [{"0"}, {"1"}, {"2"}]
    assert owned() == []


EXECUTE = """
import json, os, subprocess, sys
with open(os.environ["BENCHVET_OUTPUT"] + "/scores.csv", "w") as out:
    print("id,score", file=out)
    for item in map(json.loads, open(os.environ["BENCHVET_INPUT"] + "/items.jsonl")):
        program = "{prompt}{prediction}\\n{test}\\ncheck({entry_point})".format(**item)
        status = subprocess.run([sys.executable, "-IS", "-c", program], timeout=60).returncode
        print(item["id"], int(status == 0), sep=",", file=out)
"""


def test_a_scorer_executes_humaneval(engine, bench, data):
    problems = data / "items/humaneval.jsonl.gz"
    bench.write({"scorer/execute.py": EXECUTE})
    scorer = {"path": "scorer", "run": "python execute.py", "version": "2"}
    columns = {"id": "task_id", "label": "canonical_solution", "hidden": ["test"], "group": None}
    bench.configure(metric="mean_score", test=str(problems), train=None, scorer=scorer, **columns)

    def scores(solutions):
        pairs = zip(bench.data.test.ids, solutions, strict=False)
        lines = "\n".join(json.dumps({"id": item, "prediction": code}) for item, code in pairs)
        bench.write({"entry/p.jsonl": lines})
        return bench.rerun("docker").answers["test"][0].item_scores

    bench.submit(run=None, predictions="p.jsonl")
    with bench.case() as case:
        bench.data = case.data
    assert scores(case.data.test.table.text("canonical_solution")) == (1,) * 164
    assert scores(["    return None\n"] * 10) == (0,) * 10 + (None,) * 154
    assert bench.codes == set()


@pytest.mark.parametrize("command", ["exit 1", "echo id,score > $BENCHVET_OUTPUT/scores.csv"])
def test_a_broken_scorer_is_not_the_submissions_fault(bench, command):
    bench.write({"scorer/note": ""})
    bench.configure(metric="mean_score", scorer={"path": "scorer", "run": command})
    bench.submit()
    with pytest.raises(HarnessError, match="scorer failed"):
        bench.rerun()


EMBED = """
import numpy as np, onnxruntime
home = os.environ["BENCHVET_ASSETS"] + "/model/"
assert os.statvfs(home).f_flag & os.ST_RDONLY
vocabulary = open(home + "vocab.txt").read().split("\\n")
model = onnxruntime.InferenceSession(home + "onnx/model.onnx")
def embed(text):
    ids = np.array([[vocabulary.index(w) for w in ("[CLS]", *text.lower().split(), "[SEP]")]])
    feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    mean = model.run(None, feed)[0][0].mean(axis=0)
    return mean / np.linalg.norm(mean)
"""


def test_a_real_model_answers_offline(engine, bench):
    texts = {
        "The kitten slept": "animal",
        "Fresh bread and cheese": "food",
        "A wolf hunts": "animal",
    }
    bench.write({"texts.csv": "text,label\n" + "".join(f"{t},{c}\n" for t, c in texts.items())})
    bench.configure(test="texts.csv", id=None, train=None, group=None, hidden=None)
    model = {"huggingface": "Xenova/all-MiniLM-L6-v2", "revision": "main"}
    bench.submit(
        'max(("animal", "food"), key=lambda topic: embed(topic) @ embed(row["text"]))',
        EMBED,
        {"r.txt": "onnxruntime"},
        requirements="r.txt",
        assets={"model": model | {"include": ["vocab.txt", "onnx/model.onnx"]}},
    )
    obtained = bench.rerun("docker")
    assert obtained.record.failure is None, obtained.record.log
    assert bench.accuracy(obtained) == 1
    [asset] = obtained.manifest.assets
    assert len(asset.revision) == 40 and asset.size > 10**7
