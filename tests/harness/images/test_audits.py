"""Audits of a benchmark whose items are images."""

import json

import pandas as pd
import pytest
from PIL import ImageOps

from harness.config.project import Project
from harness.formats import images
from harness.hashing import file_digest
from harness.items.datasets import load_splits


@pytest.fixture
def audit(cli, save, shipped, write, tmp_path):
    """Twelve test images. Two repeat training images, one of them under another label."""
    tiles, labels = shipped.tiles, list("ab" * 6)
    test = [save(f"scans/t{n}.png", tile).name for n, tile in enumerate(tiles[:12])]
    train = [ImageOps.mirror(tiles[0]), tiles[1].resize((200, 200)), *tiles[12:14]]
    train = [save(f"scans/zq{n}.jpg", tile).name for n, tile in enumerate(train)]
    write("test.csv", pd.DataFrame({"id": range(12), "scan": test, "y": labels}))
    write("train.csv", pd.DataFrame({"id": range(20, 24), "scan": train, "y": list("aaab")}))
    write("s/p.csv", pd.DataFrame({"id": range(12), "prediction": [*labels[:7], *"ababa"]}))

    def run(submission=(), **keys):
        benchmark = {"metric": "accuracy", "train": "train.csv", "test": "test.csv", "id": "id"}
        benchmark |= {"label": "y", "files": {"column": "scan", "folder": "scans"}, **keys}
        benchmark = {key: value for key, value in benchmark.items() if value}
        write("benchmarks.yaml", {"benchmarks": {"b": benchmark}})
        own = {"name": "s", "benchmark": "b", "predictions": "p.csv", **dict(submission)}
        write("s/submission.yaml", own)
        outcome = cli("audit", "s", "--out", "out")
        if outcome.status == 2:
            return outcome.stderr, None
        shared = tmp_path / "out"
        return json.loads((shared / "report.json").read_text()), (
            shared / "report.html"
        ).read_text()

    return run


def codes(report):
    return {finding["code"] for finding in report["findings"]}


def test_a_public_report_shows_the_pairs_and_the_score_without_them(audit):
    report, page = audit(visibility="public")
    leakage = report["leakage"]
    found = [(pair["test"], pair["train"], pair["labels_differ"]) for pair in leakage["pairs"]]
    assert found == [("t1.png", "zq1.jpg", True), ("t0.png", "zq0.jpg", False)]
    rest = leakage["images"]["without_leaked"]
    assert (rest["with_leaked"], rest["value"], rest["n"]) == pytest.approx((7 / 12, 0.5, 10))
    assert codes(report) >= {"split-leakage", "label-conflict"}
    assert page.count('src="data:image/jpeg;base64,') == 4 and "img-src data:" in page


@pytest.mark.parametrize("keys", [{}, {"visibility": "public", "feedback": "score"}])
def test_other_reports_show_no_image_name_or_single_result(audit, keys, tmp_path):
    report, page = audit(**keys)
    found = report["leakage"]["images"]
    assert (found["copies"], found["without_leaked"], report["leakage"]["pairs"]) == (2, None, [])
    assert found["label_conflicts"] == (None if keys else 1)
    assert "image/jpeg" not in page and "zq1" not in page + json.dumps(report)
    if not keys:
        assert not any(b"/9j/4AAQ" in path.read_bytes() for path in tmp_path.rglob("*.json"))


def test_training_images_are_searched(audit, save, shipped):
    save("s/seen/a/one.jpg", shipped.tiles[2].rotate(180))
    save("s/seen/two.dcm", shipped.tiles[3])
    save("s/seen/three.png", shipped.tiles[15])
    for path in ("seen", "seen/**/*.*"):
        report, page = audit({"trained_on": [{"path": path}]}, visibility="public", train=None)
        scan = report["contamination"]
        assert {pair["test"] for pair in scan["images"]["pairs"]} == {"t2.png", "t3.png"}
        assert (scan["found"], scan["effect"]["without_found"]["value"]) == (2, 0.5)
        assert "contaminated" in codes(report) and page.count("data:image/jpeg") == 4


def test_an_item_is_found_by_its_text_or_its_image(audit, save, shipped, write, tmp_path):
    asked = [" ".join(f"word{n}x{k}" for k in range(30)) for n in range(12)]
    write("test.csv", pd.read_csv(tmp_path / "test.csv").assign(question=asked))
    write("s/seen/captions.jsonl", json.dumps({"text": asked[5]}))
    save("s/seen/one.dcm", shipped.tiles[2])
    report, _ = audit({"trained_on": [{"path": "seen"}]}, text="question", train=None)
    scan = report["contamination"]
    assert (scan["found"], scan["images"]["found"], scan["counts"]["verbatim"]) == (2, 1, 1)


def test_training_images_cannot_lead_out_of_the_submission(audit, tmp_path):
    (tmp_path / "s/seen").mkdir()
    (tmp_path / "s/seen/all").symlink_to(tmp_path / "scans")
    refusal, page = audit({"trained_on": [{"path": "seen"}]})
    assert page is None and "outside" in refusal


def test_folds_count_each_patient_once_and_name_none(audit, save, shipped, write, tmp_path):
    patients = [f"ZQ{n // 2}55901" for n in range(12)]
    tiles = [*shipped.tiles[:11], shipped.tiles[0]]
    names = [
        save(f"scans/{patient}_{n}.dcm", tile, PatientID=patient).name
        for n, (patient, tile) in enumerate(zip(patients, tiles, strict=True))
    ]
    table = pd.read_csv(tmp_path / "test.csv").assign(scan=names, fold=[0, 1] * 6)
    write("test.csv", table)
    report, _ = audit(visibility="public", train=None, folds={"column": "fold"})
    leakage = report["leakage"]
    assert (leakage["shared_groups"], leakage["test_groups"], len(leakage["pairs"])) == (6, 6, 2)
    assert not any(b"55901" in path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))


@pytest.mark.parametrize("keys", [{"folds": {"by": "patient"}}, {"subgroups": ["patient"]}])
def test_identifiers_in_the_id_and_the_group_reach_no_report(
    audit, save, shipped, write, tmp_path, keys
):
    patients = [f"ZQ{n // 4}55901" for n in range(12)]
    ids = [f"{patient}-{n}" for n, patient in enumerate(patients)]
    names = [
        save(f"scans/{n}.dcm", tile, PatientID=patients[n]).name
        for n, tile in enumerate(shipped.tiles[:12])
    ]
    table = pd.read_csv(tmp_path / "test.csv").assign(id=ids, scan=names, patient=patients)
    write("test.csv", table)
    write("s/p.csv", pd.DataFrame({"id": ids, "prediction": "a"})[1:])
    report, page = audit(visibility="public", train=None, group="patient", **keys)
    assert "55901" not in page + json.dumps(report)
    assert f"sha256:{file_digest(tmp_path / 'scans/4.dcm')[:12]}" in page


def test_images_are_identified_as_plain_files_were(audit, tmp_path, monkeypatch):
    before, _ = audit()
    test = load_splits(Project.open(tmp_path / "benchmarks.yaml").benchmark("b")).test
    assert test.identify("scan") == [file_digest(tmp_path / f"scans/t{n}.png") for n in range(12)]
    monkeypatch.setattr(images, "find_spec", lambda name: None)
    after, _ = audit()
    assert after["fingerprint"] == before["fingerprint"] and after["leakage"]["images"] is None
    assert any("benchvet[images]" in gap["supply"] for gap in after["not_checked"])
