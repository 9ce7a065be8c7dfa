"""What every check, kind of item and source of answers must do."""

import ast
import json
import random
from pathlib import Path

import pandas as pd
import pytest

import harness
from audit.findings import Checked, Notes
from audit.metrics.catalogue import METRICS
from harness import pipeline
from harness.checks import CHECKS
from harness.checks.interface import Record
from harness.config.project import Project
from harness.intake.logs import run_case
from harness.intake.options import AuditOptions
from harness.intake.runs import all_runs
from harness.intake.submission import submission_case
from harness.items.blinding import Blinder
from harness.items.datasets import load_splits
from harness.items.kinds import KINDS
from harness.rerun.options import RerunOptions
from harness.sources import SOURCES, answer

ROOT = Path(harness.__file__).parents[1]


def nodes(package, kind):
    for path in (ROOT / package).rglob("*.py"):
        found = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, kind))
        yield from ((f"{path.relative_to(ROOT)}:{node.lineno}", node) for node in found)


def test_only_audit_raises_findings():
    assert [place for place, node in nodes("harness", ast.Attribute) if node.attr == "flag"] == []


def test_nothing_compares_a_metric_with_a_name():
    assert [
        place
        for package in ("audit", "harness")
        for place, node in nodes(package, ast.Compare)
        if ast.unparse(node.left).endswith("metric")
        for part in ast.walk(node)
        if isinstance(part, ast.Constant) and part.value in METRICS
    ] == []


@pytest.fixture
def troubled(quiz, write, tmp_path, monkeypatch):
    """A case in which most checks have something to find."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    test = quiz.sets["test"]
    write("test.csv", test.assign(hint=test.label))
    write("fresh.csv", quiz.sets["fresh"].assign(hint="zqlabel-a"))
    write("train.csv", test[:40].assign(id="t" + test.id, hint=test.label))
    further = {"fresh": {"data": "fresh.csv", "kind": "replication"}}
    quiz.configure(train="train.csv", site="ward", further=further, plan="none.yaml")
    folder = tmp_path / quiz.submit("entry", 0.9, fresh=0.9, claim={"score": "0.95"})
    project = Project.open(tmp_path / "benchmarks.yaml")
    with submission_case(project, str(folder), AuditOptions()) as case:
        yield case


def test_the_order_of_the_checks_changes_no_report(troubled, monkeypatch):
    reports = []
    for seed in range(5):
        shuffled = random.Random(seed).sample(sorted(CHECKS), len(CHECKS))
        monkeypatch.setattr(pipeline, "CHECKS", {name: CHECKS[name] for name in shuffled})
        reports.append(pipeline.Audit(troubled).run().full.model_dump(exclude={"created"}))
    assert all(report == reports[0] for report in reports)
    codes = {finding["code"] for finding in reports[0]["findings"]}
    assert codes >= {"label-leak", "split-leakage", "plan-deviation", "score-mismatch"}
    assert reports[0]["claims"]["replication"]["status"] == "inconclusive"


@pytest.mark.parametrize("name", CHECKS)
def test_a_check_needs_no_answers_and_keeps_no_notes_between_runs(troubled, name):
    check = CHECKS[name](troubled)
    check.validate()
    first = check.run(Record())
    assert isinstance(first, Checked) and check.run(Record()) == first


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_knows_items_by_content_and_stages_no_name(kind, write, tmp_path):
    contents = ["the first of three items", "quite another one", "the first of three items"]
    suffix = {"Image": "png", "Signal": "edf"}.get(kind.__name__, "bin")
    names = [f"zqname{row}.{suffix}" for row in range(3)]
    for name, content in zip(names, contents, strict=True):
        write(f"items/{name}", content)
    write("test.csv", pd.DataFrame({"file": names, "text": contents, "label": list("aba")}))
    keys = {"metric": "accuracy", "test": "test.csv", "label": "label", "text": "text"}
    keys["files"] = {"column": "file", "folder": "items"}
    if kind.__name__ == "Samples":
        keys["window"] = {"samples": keys.pop("text")}
    benchmark = Project.open(write("benchmarks.yaml", {"benchmarks": {"b": keys}})).benchmark("b")
    test = load_splits(benchmark).test
    [column] = [name for name in test.kinds if type(test.kinds[name]) is kind]
    first, second, third = test.identify(column)
    assert first == third != second

    (staged := tmp_path / "staged").mkdir()
    Blinder(benchmark, "key", as_json=False).write_test(test, staged)
    cells = pd.read_csv(staged / "test.csv")[column]
    given = [(staged / cell).read_text() if kind.external else cell for cell in cells]
    assert sorted(given) == sorted(contents)
    assert "zqname" not in (staged / "test.csv").read_text() + str(list(staged.rglob("*")))


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.__name__)
def test_a_source_answers_in_the_items_order_with_one_fingerprint(source, write, tmp_path, request):
    scores = [float(n % 3 == 0) for n in range(12)]
    write("test.csv", pd.DataFrame({"x": scores, "label": scores}))
    keys = {"metric": "accuracy", "test": "test.csv", "label": "label"}
    keys["prompt"] = {"text": "{{ ([x[0]] * 12) | join(' ') }}", "choices": ["0", "1"]}
    project = Project.open(write("benchmarks.yaml", {"benchmarks": {"b": keys}}))
    write("m/submission.yaml", {"name": "m", "benchmark": "b", "model": "distilbert/distilgpt2"})
    runner = "docker" if source.__name__.endswith(".model") else "local"
    if runner == "docker":
        request.getfixturevalue("lm_eval").lend(project.state, project.cache)
    write("p/p.csv", pd.DataFrame({"id": range(12), "prediction": scores})[::-1])
    write("p/submission.yaml", {"name": "p", "benchmark": "b", "predictions": "p.csv"})
    copy = 'sed 1s/x/prediction/ "$BENCHVET_INPUT/test.csv" > "$BENCHVET_OUTPUT/predictions.csv"'
    write("c/submission.yaml", {"name": "c", "benchmark": "b", "run": copy})
    own = {"run": "cut -d, -f1 in.csv > out.txt", "reads": {"test": "in.csv"}, "writes": "out.txt"}
    write("r/submission.yaml", {"name": "r", "benchmark": "b", **own})
    samples = ({"doc_id": n, "doc": {}, "target": "A", "acc": s} for n, s in enumerate(scores))
    lines = (json.dumps(sample | {"filtered_resps": ["A"], "arguments": []}) for sample in samples)
    log = write("samples_b_2026-01-01T00-00-00.0.jsonl", "\n".join(lines))
    [run] = all_runs(log, AuditOptions(), Notes())
    opened = {
        "log": lambda: run_case(run, (), AuditOptions(), Notes()),
        # This log records too little to be rerun. Real reruns are in tests/harness/rerun.
        "rerun": lambda: run_case(run, (), AuditOptions(rerun=RerunOptions()), Notes()),
        "model": lambda: submission_case(project, str(tmp_path / "m"), AuditOptions()),
        "code": lambda: submission_case(project, str(tmp_path / "c"), AuditOptions()),
        "repository": lambda: submission_case(project, str(tmp_path / "r"), AuditOptions()),
        "predictions": lambda: submission_case(project, str(tmp_path / "p"), AuditOptions()),
    }
    with opened[source.__name__.rpartition(".")[2]]() as case:
        assert source.applies(case)
        first, second = (answer(case, runner).result for _ in range(2))
    assert list(map(float, first.answers["test"][0].values)) == scores
    assert first.fingerprint == second.fingerprint and first.record.failure is None
