import json
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter

SNOOP = """
import glob, os
assert not os.environ.get("PASSPHRASE") and not glob.glob("/*/private") + glob.glob("private*")
assert "label" not in open(os.environ["BENCHVET_INPUT"] + "/test.csv").readline()
"""

PAPER = """
import csv
rows = list(csv.DictReader(open("data/test.csv")))
with open("predictions.csv", "w") as out:
    csv.writer(out).writerows([["prediction"], *([int(int(row["dose"]) >= 50)] for row in rows)])
"""


def report(folder):
    return json.loads((folder / "report.json").read_text())


def test_an_author_audits_logs(follow, tmp_path, data):
    (tmp_path / "logs").mkdir()
    with (data / "items/gsm8k_test.jsonl").open() as lines:
        items = [json.loads(next(lines)) for _ in range(100)]
    samples = (
        {"doc_id": n, "doc": item, "target": item["answer"], "filtered_resps": ["1"]}
        | {"doc_hash": str(n), "filter": "none", "metrics": ["acc"], "acc": float(n < 60)}
        for n, item in enumerate(items)
    )
    chats = ({"messages": [{"role": "user", "content": item["question"]}]} for item in items[:20])
    for name, rows in {
        "logs/samples_gsm8k_2026-01-01T00-00-00.0.jsonl": samples,
        "sft.jsonl": chats,
    }.items():
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    # Its first twenty items leaked and are all solved, which is an error finding.
    with pytest.raises(AssertionError, match="error: contaminated"):
        follow("walkthrough-author.md", "From evaluation logs")
    found = report(tmp_path / "audit-of-logs")
    assert (found["score"]["value"], found["reuse"]["consultations"]) == (0.6, 12)
    assert found["contamination"]["found"] == 20


def test_an_author_reruns_a_log(follow, root, tmp_path, lm_eval):
    written = root / "tests/harness/rerun/tool_logs"
    shutil.copytree(written / "two_shot", tmp_path / "logs")
    shutil.copytree(written / "task", tmp_path / "logs/task")
    lm_eval.lend(cache := tmp_path / ".cache/benchvet", cache)
    follow("walkthrough-author.md", "Rerun the log")
    assert report(tmp_path / "rerun")["claims"]["reproduction"]["status"] == "supported"


def test_an_author_audits_a_repository(follow, tmp_path):
    (paper := tmp_path / "paper/data").mkdir(parents=True)
    for name, start in {"test": 0, "train": 100}.items():
        rows = (f"{n},{int(n % 100 >= 40)}\n" for n in range(start, start + 100))
        (paper / f"{name}.csv").write_text("dose,label\n" + "".join(rows))
    (paper.parent / "eval.py").write_text(PAPER)
    (paper.parent / "README.md").write_text("Run `python eval.py`. Test accuracy: 0.90\n")
    follow("walkthrough-author.md", "From your repository")
    found = report(tmp_path / "audit-of-paper")
    assert (found["score"]["value"], found["claims"]["reproduction"]["status"]) == (
        0.9,
        "supported",
    )


def test_a_maintainer_ranks_a_model_on_a_suite(follow, root, tmp_path, lm_eval):
    (home := tmp_path / "llm").mkdir()
    shutil.copy(root / "tests/harness/rerun/tool_logs/task/test.jsonl", home / "choose.jsonl")
    items = map(json.loads, (home / "choose.jsonl").read_text().splitlines())
    written = (
        {"question": item["question"], "answer": item["choices"][item["answer"]]} for item in items
    )
    (home / "write.jsonl").write_text("".join(json.dumps(item) + "\n" for item in written))
    lm_eval.lend(home / ".benchvet/state", home / ".benchvet/cache")
    follow("walkthrough-maintainer.md", "Rank language models on a suite")
    scores = [task["score"]["value"] for task in report(home / "report")["tasks"]]
    [entry] = json.loads((home / "site/board.json").read_text())["entries"]
    assert entry["task_scores"] == pytest.approx(scores) and scores[0] > 0.5


def test_an_author_audits_a_model(follow, tmp_path):
    follow("walkthrough-author.md", "From scikit-learn")
    found = report(tmp_path / "audit-of-tree")
    assert found["claims"]["reproduction"]["status"] == "supported"
    assert {"unpinned-dependencies", "not-isolated"} <= {f["code"] for f in found["findings"]}
    assert found["reuse"]["consultations"] == 5


def test_a_maintainer_vets_a_pull_request_and_a_reviewer_verifies_it(
    follow, shell, root, tmp_path, engine
):
    page, secret = "walkthrough-maintainer.md", {"PASSPHRASE": "only for this test"}
    shell("git init -q --bare -b main origin; git clone -q origin home; mkdir home/private bin")
    home, job = tmp_path / "home", tmp_path / "job"
    for name, start in {"test": 0, "train": 1000}.items():
        rows = (f"{start + n},{n * 37 % 101},{int(n % 3 == 0)}\n" for n in range(120))
        (home / f"private/{name}.csv").write_text("id,pulse,label\n" + "".join(rows))
    shell("git switch -qc main; git config push.default current", home)
    follow(page, "Describe the benchmark", home)
    follow(page, "Seal what is private", home, **secret)
    assert "private/" not in shell("git ls-files; git branch -qu origin/main", home)

    shell("git clone -q origin fork; cp -r fork/submissions/example fork/submissions/guest")
    code = tmp_path / "fork/submissions/guest/predict.py"
    code.write_text(SNOOP + code.read_text())
    commit = shell(
        "echo broken > benchmarks.yaml; git add .; git commit -qm Submit; "
        "git push -q origin HEAD:refs/pull/1/head; git rev-parse HEAD",
        tmp_path / "fork",
    )

    (tmp_path / "bin/gh").write_text(f'#!/bin/sh\ncp "$5" {tmp_path}/comment.md\n')
    shell("chmod +x bin/gh; touch job.env; git clone -q origin job")
    steps = yaml.safe_load((root / "docs/examples/vet.yml").read_text())["jobs"]["audit"]["steps"]
    event = {"AUTHOR": "guest", "COMMIT": commit.strip(), "NUMBER": "1", **secret}
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_ENV": str(tmp_path / "job.env")}
    for step in steps:
        if "run" in step and step["name"] != "Install benchvet":
            shell('. "$GITHUB_ENV"\n' + step["run"], job, **event, **runner)

    assert report(job / "report")["submission"]["team"] == "guest"
    assert report(job / "report")["score"]["value"] == pytest.approx(2 / 3)
    assert "Reproduction" in (tmp_path / "comment.md").read_text()
    assert ElementTree.parse(job / "report/junit.xml").findall(".//testcase")
    follow(page, "Publish the board", home, **secret)
    assert "guest" in (home / "ledger.jsonl").read_text()
    assert "guest" in (home / "site/index.html").read_text()

    desk = tmp_path / "desk"
    shutil.copytree(code.parent, desk / "submission")
    shell("cp ../home/board.pub ../job/report/report.html .; cp report.html earlier.html", desk)
    assert "submission.yaml" in follow(
        "walkthrough-reviewer.md", "Check that it is unchanged", desk
    )
    follow("walkthrough-reviewer.md", "Go further", desk)
    shell("sed -i s/guest/other/ report.html; benchvet verify report.html --key board.pub", desk, 1)


def test_an_author_audits_a_segmentation(follow, tmp_path, engine):
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    rng, rows = np.random.default_rng(0), []
    for n in range(16):
        ridges, shade = (gaussian_filter(rng.normal(size=(96, 96)), 5) for _ in range(2))
        lines = np.abs(ridges) < 0.15 * ridges.std()
        image = Image.fromarray(np.uint8(150 + 20 * shade / shade.std() - 50 * lines))
        if n == 15:
            image = ImageOps.mirror(Image.open(tmp_path / "images/3.png")).resize((80, 80))
        image.save(tmp_path / f"images/{n}.png")
        Image.fromarray(lines).save(tmp_path / f"masks/{n}.png")
        Image.fromarray(lines | np.roll(lines, 1, 0)).save(tmp_path / f"masks/{n}b.png")
        rows.append(f"{n},{n}.png,{n}.png")
    tested = (f"{row},{n}b.png" for n, row in enumerate(rows[:12]))
    (tmp_path / "test.csv").write_text("\n".join(["id,image,mask,second", *tested]))
    (tmp_path / "train.csv").write_text("\n".join(["id,image,mask", *rows[12:]]))
    page = "walkthrough-imaging.md"
    assert "15.png" in follow(page, "Look for the same image on both sides")
    follow(page, "Describe the benchmark")
    follow(page, "Audit a model")
    found = report(tmp_path / "audit-of-dark-lines")
    assert found["score"]["value"] > 0.5 and found["score"]["missing"] == 0
    assert 0.7 < found["saturation"]["ceiling"] < 1
    [pair] = found["leakage"]["pairs"]
    assert (pair["test"], pair["train"], pair["labels_differ"]) == ("3.png", "15.png", None)


def test_the_workflow_passes_actionlint(root):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    done = subprocess.run(["actionlint", root / "docs/examples/vet.yml"], capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


@pytest.mark.parametrize(
    ("heading", "made"),
    [("Audit a result", "audit/report.md"), ("Count your evaluations", ".benchvet")],
)
def test_the_python_examples_run(follow, root, tmp_path, heading, made):
    printed = follow("python.md", heading)
    assert f"```\n{printed}```" in (root / "docs/python.md").read_text()
    assert (tmp_path / made).exists()
