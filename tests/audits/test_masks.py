"""Whole audits of segmentations."""

import json
import os
import shutil
import tarfile

import nibabel
import numpy as np
import pandas as pd
import pytest
import yaml
from medpy.metric import binary as medpy
from PIL import Image

from audit.masks.mask import MaskError, decode
from harness.formats.masks import read_mask
from harness.hashing import file_digest

AFFINE = np.diag([0.8, 0.8, 2.5, 1])
CASES = 12

# It needs no library: a .npy file of bytes is a header, and then one byte a voxel.
PREDICT = """
import csv, glob, hashlib, os, sys
given, out = os.environ["BENCHVET_INPUT"], os.environ["BENCHVET_OUTPUT"]
seen = [p for top in (given, ".") for p in glob.glob(top + "/**", recursive=True)]
hashes = {hashlib.sha256(open(p, "rb").read()).hexdigest() for p in seen if os.path.isfile(p)}
assert not hashes & set(open("secret.txt").read().split()), "a reference mask is within reach"
for row in csv.DictReader(open(given + "/train.csv")):
    assert open(given + "/" + row["mask"], "rb").read(2) == b"\\x1f\\x8b"
os.mkdir(out + "/m")
with open(out + "/predictions.csv", "w") as table:
    table.write("id,prediction\\n")
    for row in csv.DictReader(open(given + "/test.csv")):
        assert list(row) == ["id", "image"]
        path = f"m/{row['id']}.npy"
        if sys.argv[1:]:
            os.symlink(sys.argv[1], f"{out}/{path}")
        else:
            open(f"{out}/{path}", "wb").write(open(f"{given}/{row['image']}", "rb").read())
        table.write(f"{row['id']},{path}\\n")
"""


def organ(case, shift=0):
    """An organ, with a lesion in two cases of three."""
    x, y, z = np.ogrid[:20, :22, :8]
    reach = (x - 8 - case % 4 - shift) ** 2 + (y - 8 - case // 4 % 7) ** 2 + 4 * (z - 4) ** 2
    return np.where((reach < 9) & (case % 3 > 0), 2, reach < 30 + case % 11).astype(np.uint8)


def save(path, voxels, affine=AFFINE):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, voxels)
    else:
        nibabel.save(nibabel.Nifti1Image(voxels, affine), path)


class Liver:
    """Its masks lie among its images, each of which is its mask moved by a voxel."""

    def __init__(self, folder, write):
        self.folder, self.write = folder, write
        self.cases = {"test": range(CASES), "train": range(12, 18), "site": range(18, 28)}
        for name, cases in self.cases.items():
            for case in cases:
                save(folder / f"scans/{case}.npy", organ(case, 1))
                save(folder / f"scans/{case}.nii.gz", organ(case))
            rows = ((f"zq{n}", f"{n}.npy", f"{n}.nii.gz") for n in cases)
            write(f"{name}.csv", pd.DataFrame(rows, columns=["id", "image", "mask"]))
        self.configure()

    def configure(self, name="liver", **keys):
        usual = {"metric": "dice", "test": "test.csv", "train": "train.csv", "id": "id"}
        usual |= {"label": "mask", "label_files": "scans"}
        usual["files"] = {"column": "image", "folder": "scans"}
        self.write("benchmarks.yaml", {"benchmarks": {name: usual | keys}})

    def submit(self, name, answer=lambda case: organ(case, 1), suffix=".nii.gz", **keys):
        for split in ("test", "site"):
            masks = {n: mask for n in self.cases[split] if (mask := answer(n)) is not None}
            for case, mask in masks.items():
                save(self.folder / f"{name}/out/{case}{suffix}", mask)
            rows = ((f"zq{n}", f"out/{n}{suffix}") for n in masks)
            self.write(f"{name}/{split}.csv", pd.DataFrame(rows, columns=["id", "prediction"]))
        return self.describe(name, **{"predictions": "test.csv", **keys})

    def describe(self, name, **keys):
        usual = {"name": name, "team": "lab", "benchmark": "liver"}
        self.write(f"{name}/submission.yaml", usual | keys)
        return name

    def code(self, name, run="python3 predict.py", **keys):
        held_out = (self.folder / f"scans/{case}.nii.gz" for case in self.cases["test"])
        self.write(f"{name}/secret.txt", " ".join(map(file_digest, held_out)))
        self.write(f"{name}/predict.py", PREDICT)
        return self.describe(name, run=run, **keys)


@pytest.fixture
def liver(tmp_path, write):
    return Liver(tmp_path, write)


@pytest.fixture
def audit(cli):
    return lambda name, *flags: cli("audit", name, "--json", "--out", "out", *flags).json


def expected(measure=medpy.dc, absent=1, cases=range(CASES)):
    pairs = [[(organ(n, 1) == v, organ(n) == v) for v in (1, 2)] for n in cases]
    return np.array([[measure(a, b) if b.any() else absent for a, b in case] for case in pairs])


def seen(report, code):
    return " ".join(found["seen"] for found in report["findings"] if found["code"] == code)


def test_a_file_of_masks_is_scored_by_class_and_case_and_meets_its_claims(liver, audit, tmp_path):
    liver.submit(
        "coarse", lambda case: organ(case, 3), predictions={"test": "test.csv", "site": "site.csv"}
    )
    liver.configure(
        also=["iou", "hd95", "surface_dice"],
        masks={"classes": {"liver": 1, "tumour": 2}, "surface": "pooled"},
        further={"site": {"data": "site.csv", "kind": "generalization", "changed": ["population"]}},
        baselines={"coarse": "coarse"},
        visibility="public",
    )
    dice, hd95 = expected(), expected(lambda a, b: medpy.hd95(a, b, AFFINE.diagonal()[:3]), 0)
    claim = {"score": f"{dice.mean():.3f}", "beats": "coarse"}
    report = audit(
        liver.submit("a", claim=claim, predictions={"test": "test.csv", "site": "site.csv"})
    )
    score, masks = report["score"], report["score"]["masks"]
    assert score["interval"][0] < score["value"] == pytest.approx(dice.mean())
    assert score["also"][1]["value"] == pytest.approx(hd95.mean())
    assert [one["figures"][0]["value"] for one in masks["classes"]] == pytest.approx(dice.mean(0))
    assert ([one["present"] for one in masks["classes"]], masks["unit"]) == ([12, 8], "mm")
    worst = int(dice.mean(1).argmin())
    assert masks["cases"][0]["score"] == pytest.approx(dice[worst].mean())
    assert score["comparisons"][0]["outcome"] == "better"
    assert report["claims"]["generalization"]["status"] == "supported"
    assert (
        not seen(report, "score-mismatch")
        + seen(report, "mask-mismatch")
        + seen(report, "mask-turned")
    )
    assert "tumour" in (tmp_path / "out/report.html").read_text()


def test_the_ledger_knows_masks_by_content_and_rescores_them(liver, audit, cli, tmp_path):
    assert "zq" not in json.dumps(first := audit(liver.submit("a")))
    shutil.rmtree(tmp_path / "a")
    again = audit(liver.submit("renamed", lambda case: organ(case, 1).astype("f4"), ".nii"))
    assert again["reuse"]["consultations"] == 1
    assert audit(liver.submit("b", lambda case: organ(case, 2)))["reuse"]["consultations"] == 2

    # A corrected reference and another metric apply to masks whose files are gone.
    save(tmp_path / "scans/0.nii.gz", organ(0, 1))
    liver.configure(metric="iou")
    later = audit(liver.submit("c", lambda case: organ(case, 3)))
    assert later["reuse"]["consultations"] == 3 and later["fingerprint"] != first["fingerprint"]
    iou = expected(medpy.jc)
    iou[0] = 1
    assert later["saturation"]["top_score"] == pytest.approx(iou.mean())
    assert cli("board", "liver", "--out", "site").status == 0
    board = json.loads((tmp_path / "site/board.json").read_text())
    assert board["entries"][0]["score"] == pytest.approx(iou.mean())


def test_first_place_can_depend_on_empty_masks(liver, audit):
    audit(liver.submit("cautious", lambda case: organ(case, 1)))

    def eager(case):
        mask = organ(case, case % 6 != 1)
        mask[0, 0, 0] = 2
        return mask

    health = audit(liver.submit("eager", eager))["saturation"]
    leaders = {one["name"]: (one["leader"], one["survives"]) for one in health["challenges"]}
    assert health["leader"] == "cautious"
    assert leaders["a class in neither mask is a failure"] == ("eager", False)
    assert leaders["a missing mask is an empty one"] == ("cautious", True)


def test_masks_that_do_not_fit_are_findings_and_stay_in_the_score(liver, audit, tmp_path):
    liver.submit("a", lambda case: None if case == 0 else organ(case))
    out = tmp_path / "a/out"
    save(out / "1.nii.gz", organ(1)[:10])
    save(out / "2.nii.gz", organ(2).transpose(2, 1, 0))
    save(out / "3.nii.gz", organ(3)[::-1], AFFINE * [[-1], [1], [1], [1]])
    save(out / "4.nii.gz", organ(4) / 3)
    (out / "5.nii.gz").write_bytes((out / "5.nii.gz").read_bytes()[:60])
    (out / "6.nii.gz").unlink()
    save(out / "7.nii.gz", organ(7) + 9 * (organ(7) == 0).astype("u1"))
    report = audit("a")
    assert [report["score"][key] for key in ("n", "missing", "value")] == [12, 7, 5 / 12]
    for cause in ("wrong shape", "another order", "orientation", "fractions", "damaged", "not at"):
        assert cause in seen(report, "mask-mismatch")
    assert "In 1 of 12" in seen(report, "mask-unknown-class")


def test_a_mirrored_mask_with_no_header_is_a_finding(liver, audit):
    mirrored = liver.submit("a", lambda case: organ(case)[:, ::-1], ".npy")
    assert "mirrored" in seen(audit(mirrored), "mask-turned")


def test_folds_are_given_each_others_masks_and_pooled(liver, audit):
    liver.configure(train=None, folds={"k": 2})
    liver.code("a", trains=True)
    liver.write("a/secret.txt", "")
    report = audit("a", "--runner", "local")
    assert report["score"]["value"] == pytest.approx(expected().mean())
    assert len(report["folds"]) == 2


def test_limited_feedback_shows_no_class_and_the_reserve_is_scored_later(liver, audit, cli):
    liver.configure(feedback="score", reserve={"share": 0.25})
    score = audit(liver.submit("a"))["score"]
    assert (score["n"], score["masks"]) == (9, None)
    assert cli("unseal", "liver").status == 0


def test_masks_that_all_face_the_wrong_way_cost_no_evaluation(liver, audit, cli, tmp_path):
    liver.submit("a")
    for case in range(CASES):
        save(tmp_path / f"a/out/{case}.nii.gz", organ(case), np.diag([-1, -1, 1, 1]))
    report = audit("a")
    assert report["score"] is None and "orientation" in seen(report, "mask-mismatch")
    assert "orientation" in seen(cli("check", "a", "--json").json, "mask-mismatch")
    assert audit(liver.submit("b"))["reuse"]["consultations"] == 1


@pytest.mark.parametrize("way", ["absolute", "parent", "link", "linked folder", "hard link", "own"])
def test_a_table_cannot_name_the_references(liver, audit, write, tmp_path, way):
    name, secret = liver.submit("a"), tmp_path / "scans/1.nii.gz"
    (tmp_path / "a/soft.nii.gz").symlink_to(secret)
    (tmp_path / "a/folder").symlink_to(secret.parent)
    os.link(secret, tmp_path / "a/hard.nii.gz")
    path = {
        "absolute": secret,
        "parent": "../scans/1.nii.gz",
        "link": "soft.nii.gz",
        "linked folder": "folder/1.nii.gz",
        "hard link": "hard.nii.gz",
        "own": "scans/1.nii.gz",
    }[way]
    if way == "own":
        name = "."
    write(f"{name}/p.csv", f"id,prediction\nzq1,{path}\n")
    write(f"{name}/submission.yaml", {"name": "a", "benchmark": "liver", "predictions": "p.csv"})
    report = audit(name)
    assert report["score"] is None and seen(report, "invalid-output")


@pytest.mark.parametrize("runner", ["local", "docker"])
def test_code_gets_training_masks_only_and_its_bundle_replays(
    liver, audit, cli, tmp_path, runner, request
):
    if runner == "docker":
        request.getfixturevalue("engine")
    liver.submit("a", suffix=".nii.gz")
    liver.code("a", predictions="test.csv", claim={"score": f"{expected().mean():.3f}"})
    shutil.copy(tmp_path / "scans/3.nii.gz", tmp_path / "a/weights.bin")
    report = audit("a", "--runner", runner)
    assert report["score"]["value"] == pytest.approx(expected().mean())
    assert report["claims"]["reproduction"]["status"] == "supported"
    assert report["run"]["differences_from_submitted"] == 0
    if runner == "local":
        assert cli("check", "a", "--runner", runner, "--json").json["passed"]
        assert cli("export", "a", "--runner", runner, "--out", "a.tar").status == 0
        with tarfile.open(tmp_path / "a.tar") as bundle:
            assert sum(name.startswith("inputs/0/masks/") for name in bundle.getnames()) == 6
        again = cli("replay", "a.tar", "--runner", runner, "--out", "again", "--json").json
        assert again["identical"]
        liver.describe("again", predictions="test-seed-0.csv")
        assert audit("again")["score"]["value"] == report["score"]["value"]

    liver.code("b", f"python3 predict.py {tmp_path}/scans/1.nii.gz")
    assert audit("b", "--runner", runner)["score"] is None


def test_references_in_the_submissions_own_folder_stay_out_of_the_run(liver, audit, write):
    liver.configure(label_files=".", files={"column": "image", "folder": "images"})
    for path in list((liver.folder / "scans").iterdir()):
        folder = liver.folder / ("images" if path.suffix == ".npy" else "")
        folder.mkdir(exist_ok=True)
        path.rename(folder / path.name)
        if path.suffix == ".gz":
            shutil.copy(folder / path.name, path)
    liver.code("a")
    for name in ("predict.py", "secret.txt", "submission.yaml"):
        (liver.folder / "a" / name).rename(liver.folder / name)
    report = audit(".", "--runner", "local")
    assert report["score"]["value"] == pytest.approx(expected().mean())


def test_a_reference_saved_in_another_format_is_a_label_leak(liver, audit, tmp_path):
    liver.code("a")
    save(tmp_path / "a/training.npy", organ(12))
    assert not seen(audit("a", "--runner", "local"), "label-leak")
    save(tmp_path / "a/atlas.npy", organ(5) * 7)
    assert "atlas.npy" in seen(audit("a", "--runner", "local"), "label-leak")


def test_a_repository_reads_and_writes_masks_at_its_own_paths(liver, audit, write):
    script = """
    for name in $(tail -n +2 data/train.csv | cut -d, -f3); do test -f data/labels/$name; done
    mkdir -p results/m; echo prediction > results/out.csv
    for name in $(tail -n +2 data/test.csv | cut -d, -f2); do
        cp data/images/$name results/m/; echo m/$name >> results/out.csv
    done
    """
    write("a/eval.sh", script)
    reads = {"test": "data/test.csv", "train": "data/train.csv"}
    reads |= {"files": "data/images", "label_files": "data/labels"}
    liver.describe("a", run="sh -e eval.sh", reads=reads, writes="results/out.csv")
    assert audit("a", "--runner", "local")["score"]["value"] == pytest.approx(expected().mean())


def test_raters_masks_give_the_ceiling(liver, audit, write, tmp_path):
    for case in range(CASES):
        save(tmp_path / f"scans/second/{case}.nii.gz", organ(case, 1))
    test = pd.read_csv(tmp_path / "test.csv")
    write("test.csv", test.assign(second="second/" + test["mask"]))
    liver.configure(raters="second")
    health = audit(liver.code("a"), "--runner", "local")["saturation"]
    assert (health["ceiling"], health["headroom"]) == pytest.approx((expected().mean(), 0))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"label_files": None}, "`dice` needs `label_files`"),
        ({"also": "accuracy"}, "cannot score masks"),
        ({"label_files": "elsewhere"}, "relative to `label_files`"),
        ({"files": {"column": "mask", "folder": "scans"}}, "is a reference mask"),
        ({"masks": {"tolerance": {"liver": 2}}}, "one for each of `classes`"),
        ({"masks": {"classes": {"liver": 6}}}, "no reference mask has"),
    ],
)
def test_a_benchmark_that_cannot_be_scored_is_refused(liver, cli, keys, message):
    liver.configure(**keys)
    refused = cli("audit", liver.submit("a"))
    assert refused.status == 2 and message in " ".join(refused.stderr.split())


def test_a_picture_is_one_mask_however_it_was_saved(tmp_path):
    mask = organ(0)[:, :, 4] > 0
    white_first = Image.fromarray((~mask).astype("u1")).convert("P")
    white_first.putpalette([255, 255, 255, 0, 0, 0])
    grey = Image.fromarray(mask.astype("u1") * 255)
    pictures = {"1.png": Image.fromarray(mask), "2.gif": grey, "3.png": grey.convert("RGBA")}
    pictures |= {"4.png": white_first, "5.tif": Image.fromarray(mask.astype("u2")), "6.BMP": grey}
    for name, picture in pictures.items():
        picture.save(tmp_path / name)
    save(tmp_path / "7.npy", mask[None].astype(float))
    save(tmp_path / "8.nii", mask[..., None].astype("i2"))
    found = [decode(read_mask(path)) for path in tmp_path.iterdir()]
    assert len({(one.shape, *one.runs.values()) for one in found}) == 1
    grey.save(tmp_path / "lossy.jpg")
    with pytest.raises(MaskError, match="is no PNG"):
        read_mask(tmp_path / "lossy.jpg")


@pytest.mark.parametrize("stored", ["u1", "i2"])
def test_floats_saved_under_a_header_of_integers_are_whole_numbers(tmp_path, stored):
    scaled = nibabel.Nifti1Image(organ(1).astype(float), AFFINE, dtype=stored)
    nibabel.save(scaled, tmp_path / "scaled.nii")
    assert (nibabel.load(tmp_path / "scaled.nii").get_fdata() % 1).any()
    save(tmp_path / "plain.nii", organ(1))
    assert read_mask(tmp_path / "scaled.nii") == read_mask(tmp_path / "plain.nii")


@pytest.mark.parametrize(
    ("rim", "inside", "cause"),
    [(255, 1, "what to ignore"), (None, 255, "smoothed edges"), (128, 255, None)],
)
def test_values_that_may_be_no_classes_are_not_scored_unasked(liver, cli, rim, inside, cause):
    def drawn(case):
        edge = (organ(case, 1) > 0) * (rim or 20 + 15 * case)
        return np.where(organ(case), inside, edge).astype("u1")

    for case in liver.cases["test"]:
        save(liver.folder / f"scans/{case}.nii.gz", drawn(case))
    liver.configure(train=None)
    outcome = cli("check", liver.submit("a", drawn))
    assert cause in " ".join(outcome.stderr.split()) if cause else outcome.status == 0
    liver.configure(train=None, masks={"classes": {"organ": inside}})
    assert cli("check", "a").status == 0


def test_a_suite_of_masks_is_replicated_on_new_cases(liver, audit, write):
    liver.configure(further={"site": {"data": "site.csv", "kind": "replication"}}, margin=0.1)
    given = {"test": "test.csv", "site": "site.csv"}
    liver.submit("a", predictions=given)
    worse = liver.submit("b", lambda case: organ(case, 1 if case < CASES else 5), predictions=given)
    statuses = [audit(name)["claims"]["replication"]["status"] for name in ("a", worse)]
    assert statuses == ["supported", "not_supported"]
    task = yaml.safe_load((liver.folder / "benchmarks.yaml").read_text())["benchmarks"]["liver"]
    task["further"] = {}
    tasks = {"one": task, "two": task | {"test": "site.csv"}}
    write("benchmarks.yaml", {"benchmarks": tasks, "suites": {"both": {"benchmarks": [*tasks]}}})
    liver.describe("a", benchmark="both", predictions={"one": "test.csv", "two": "site.csv"})
    assert audit("a")["tasks"][0]["score"]["value"] == pytest.approx(expected().mean())
