"""`benchvet leakage` on images."""

import json
import os
import shutil
from contextlib import chdir

import nibabel
import numpy as np
import pydicom
import pytest
from PIL import Image, ImageDraw, ImageOps

from audit.leakage.images import candidates
from harness.formats import images
from harness.items.images import comparing


def tenth(image):
    return (image.width // 10, image.height // 10) * 2


EDITS = {
    "resized.png": lambda image: image.resize((112, 112)),
    "recompressed.jpg": lambda image: image,
    "deep.tif": lambda image: Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 200),
    "converted.dcm": lambda image: image,
    "windowed.png": lambda image: image.point(lambda level: min(255, max(0, level - 30) * 1.5)),
    "inverted.png": ImageOps.invert,
    "flipped.png": ImageOps.mirror,
    "rotated.png": lambda image: image.rotate(90, expand=True),
    "padded.png": lambda image: ImageOps.expand(image, tenth(image), "white"),
    "cropped.png": lambda image: ImageOps.crop(image, tenth(image)),
    "all.jpg": lambda image: ImageOps.pad(
        ImageOps.flip(ImageOps.crop(image, (*tenth(image)[:2], 0, 0))), (224, 224)
    ).point(lambda level: 255 * (level / 255) ** 0.7),
}


def matches(report):
    return {pair["test"]: pair["train"] for pair in report["pairs"]}


def gaps(report):
    return {gap["check"] for gap in report["not_checked"]}


@pytest.mark.parametrize("exact_up_to", [500, 0], ids=["exact index", "approximate index"])
def test_every_edit_is_traced_to_its_source_and_no_stranger_is(
    cli, save, shipped, monkeypatch, exact_up_to
):
    monkeypatch.setattr(candidates, "_EXACT_UP_TO", exact_up_to)
    sources, expected = {**shipped.scans, "hopper": shipped.photos["hopper"]}, {}
    for name, image in sources.items():
        save(f"train/{name}.png", image)
        for edit, apply in EDITS.items():
            expected[save(f"test/{name}-{edit}", apply(image)).name] = f"{name}.png"
    for number, tile in enumerate(shipped.tiles):
        save(f"{'train' if number % 2 else 'test'}/tile{number}.png", tile)
    save("test/same.png", sources["head"])
    report = cli("leakage", "train", "test", "--json").json
    assert matches(report) == {**expected, "same.png": "head.png"}
    assert (report["duplicates"], report["near_duplicates"]) == (1, len(expected))
    changes = {pair["test"]: pair["changes"] for pair in report["pairs"]}
    for edit in ("inverted", "flipped", "rotated"):
        assert changes[f"hopper-{edit}.png"] == [edit]


def test_images_that_share_only_a_frame_are_no_copies(cli, save, shipped):
    def framed(tile):
        screen = Image.new("L", (256, 200))
        for top in range(2, 195, 14):
            ImageDraw.Draw(screen).text(
                (2, top), f"GAIN {top} DEPTH 4.0 FREQUENCY 9 MHz MI 1.2 TIS 0.4", 255
            )
        screen.paste(tile.resize((100, 100)), (78, 50))
        return screen

    for number, tile in enumerate(shipped.tiles[:9]):
        save(f"{'train' if number < 6 else 'test'}/{number}.png", framed(tile))
    save("test/copy.jpg", framed(shipped.tiles[2]).resize((200, 160)))
    report = cli("leakage", "train", "test", "--json").json
    assert matches(report) == {"copy.jpg": "2.png"}
    named = {one["name"] for one in report["images"]["not_compared"]}
    assert "7.png" in named and report["images"]["look_alikes"] == len(named)
    assert "near_duplicates" in gaps(report)


def test_versions_of_one_training_image_are_not_taken_for_a_template(cli, save, shipped):
    for edit, apply in EDITS.items():
        save(f"{'test' if edit == 'all.jpg' else 'train'}/{edit}", apply(shipped.scans["abdomen"]))
    assert cli("leakage", "train", "test", "--json").json["near_duplicates"] == 1


def test_a_narrow_window_of_a_ct_scan_is_found_in_either_direction(cli, save, shipped, tmp_path):
    scan = shipped.dicom / "J2K_pixelrep_mismatch.dcm"
    units = pydicom.dcmread(scan).pixel_array
    save("pictures/brain.jpg", Image.fromarray((np.clip(units / 80, 0, 1) * 255).astype(np.uint8)))
    (tmp_path / "scans").mkdir()
    shutil.copy(scan, tmp_path / "scans" / "IM")
    assert matches(cli("leakage", "scans", "pictures", "--json").json) == {"brain.jpg": "IM"}
    assert matches(cli("leakage", "pictures", "scans", "--json").json) == {"IM": "brain.jpg"}


def test_a_slice_is_traced_to_its_place_in_a_volume(cli, save, shipped, tmp_path):
    volume = np.asarray(nibabel.load(shipped.nifti / "example4d.nii.gz").dataobj)[..., 0]
    for folder, voxels in (("volumes", volume), ("turned", volume.transpose(2, 0, 1)[:, ::-1])):
        (tmp_path / folder).mkdir()
        nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), tmp_path / folder / "v.nii.gz")
    cut = np.rot90(volume[:, :, 11] / volume.max() * 255).astype(np.uint8)
    save("slices/cut.png", Image.fromarray(cut).resize((224, 224)))
    save("slices/other.png", shipped.scans["head"])
    [pair] = cli("leakage", "volumes", "slices", "--json").json["pairs"]
    assert (pair["test"], pair["train_slice"]) == ("cut.png", {"axis": 2, "index": 11})
    [pair] = cli("leakage", "slices", "turned", "--json").json["pairs"]
    assert (pair["train"], pair["test_slice"]) == ("cut.png", {"axis": 0, "index": 11})
    assert cli("leakage", "volumes", "turned", "--json").json["near_duplicates"] == 1


def test_masks_of_one_shape_are_not_copies_and_not_called_checked(cli, save):
    for side, box in (("train", (20, 30, 120, 150)), ("test", (90, 60, 200, 160))):
        ImageDraw.Draw(mask := Image.new("L", (256, 256))).ellipse(box, 255)
        save(f"{side}/mask.jpg", mask)
    report = cli("leakage", "train", "test", "--json").json
    assert (report["near_duplicates"], report["images"]["featureless"]) == (None, 2)


def test_unreadable_files_are_counted_and_named_and_never_pass(cli, save, shipped, write, tmp_path):
    whole = save("train/a.png", shipped.tiles[0]).read_bytes()
    save("test/b.png", shipped.tiles[1])
    (tmp_path / "test/cut.png").write_bytes(whole[:2000])
    (tmp_path / "test/link.png").symlink_to("nowhere")
    for name in ("train/empty.png", "test/empty.png", "test/._b.png", "test/labels.csv"):
        (tmp_path / name).touch()
    write("test/scan.mha", "another format")
    report = cli("leakage", "train", "test", "--json").json
    named = {one["name"] for one in report["images"]["not_compared"] if one["split"] == "test"}
    assert named == {"cut.png", "link.png", "empty.png", "scan.mha"}
    assert (report["images"]["unreadable"], report["images"]["test_compared"]) == (5, 1)
    assert [one["code"] for one in report["findings"]] == ["unreadable-images"]
    assert "near_duplicates" in gaps(report)
    printed = cli("leakage", "train", "test").stdout
    assert printed.startswith("Some images could not be compared") and "cut.png" in printed


def test_dicom_patients_are_subjects_and_their_identifiers_reach_no_output(
    cli, save, shipped, tmp_path
):
    study, tiles = "1.2.826.0.1.3680043.8.498.77123", shipped.tiles
    save("train/MRN-884213/1.dcm", tiles[0], PatientID="MRN-884213", PatientName="Zorbo^Quill")
    save(f"train/{study}", tiles[1], PatientID="MRN-551177", StudyInstanceUID=study)
    save("test/later.dcm", tiles[2], PatientID="MRN-884213")
    save("test/renamed.dcm", tiles[3], PatientID="B-770099", StudyInstanceUID=study)
    save("test/mrn_0551177.png", tiles[1])
    save("test/quill.dcm", tiles[0], PatientID="C-660088", PatientName="Zorbo^Quill")
    broken = save("test/scanD440022.dcm", tiles[4], PatientID="D440022")
    broken.write_bytes(broken.read_bytes()[:-5000])
    outcomes = [cli("leakage", "train", "test", *flag) for flag in (["--json"], [])]
    report = outcomes[0].json
    assert (report["shared_groups"], report["images"]["shared_studies"]) == (1, 1)
    assert (report["near_duplicates"], report["leaked_rows"]) == (2, 4)
    kept = b"".join(path.read_bytes() for path in tmp_path.glob(".cache/**/*") if path.is_file())
    said = "".join(one.stdout + one.stderr for one in outcomes).lower() + str(kept)
    for secret in ("884213", "551177", "3680043", "440022", "770099", "zorbo", "quill"):
        assert secret not in said


def test_folders_that_are_named_for_patients_are_not_shown_as_labels(cli, save, shipped):
    for side in ("train", "test"):
        for patient, tile in zip(("ZQ7001", "ZQ7002"), shipped.tiles, strict=False):
            save(f"{side}/{patient}/1.dcm", tile, PatientID=patient)
    outcome = cli("leakage", "train", "test", "--json")
    assert len(outcome.json["pairs"]) == 2 and "ZQ700" not in outcome.stdout


@pytest.mark.parametrize("patient", ["Anonymous", "000000", "SITE-EXPORT"])
def test_one_patient_id_for_everyone_is_no_shared_subject(cli, save, shipped, patient):
    for number, tile in enumerate(shipped.tiles[:6]):
        name = f"{'train' if number % 2 else 'test'}/{number}.dcm"
        save(name, tile, PatientID=patient, StudyInstanceUID=f"1.2.3.{number}")
    report = cli("leakage", "train", "test", "--json").json
    assert (report["shared_groups"], report["findings"]) == (None, [])
    assert "shared_groups" in gaps(report)


def test_labels_come_from_class_folders_or_a_column(cli, save, shipped, write):
    save("train/ill/a.png", shipped.tiles[0])
    save("train/well/b.png", shipped.tiles[1])
    save("test/well/c.jpg", shipped.tiles[0])
    save("test/well/d.jpg", shipped.tiles[1])
    write("lists/train.csv", "Image,y\ntrain/ill/a.png,1\ntrain\\well\\b.png,0\n")
    write("lists/test.csv", "image,y\ntest/well/c.jpg,0\n test/well/d.jpg,0.0\ngone.png,1\n")
    tables = ["lists/train.csv", "lists/test.csv", "--files", "image", "--label", "y"]
    for arguments in (["train", "test"], [*tables, "--folder", "."]):
        report = cli("leakage", *arguments, "--json").json
        assert [pair["labels_differ"] for pair in report["pairs"]] == [True, False]
        assert "label-conflict" in [one["code"] for one in report["findings"]]
    assert report["images"]["unreadable"] == 1
    refused = cli("leakage", *tables)
    assert refused.status == 2 and "--folder" in refused.stderr
    assert "--files" in cli("leakage", "train", "lists/test.csv").stderr


def test_a_name_that_is_not_utf8_is_still_compared(cli, save, shipped):
    save(os.fsdecode(b"train/r\xf6ntgen.png"), shipped.tiles[0])
    save("test/a.jpg", shipped.tiles[0])
    assert matches(cli("leakage", "train", "test", "--json").json) == {"a.jpg": "r\\xf6ntgen.png"}


def test_the_cache_goes_by_content_and_survives_damage(cli, save, shipped, tmp_path, monkeypatch):
    first = save("train/a.png", shipped.tiles[0])
    save("test/b.jpg", shipped.tiles[0])
    assert cli("leakage", "train", "test", "--json").json["near_duplicates"] == 1
    decoded, read = [], images.read_image
    monkeypatch.setattr(images, "read_image", lambda p, **k: decoded.append(p) or read(p, **k))
    first.rename(first.with_name("moved.png"))
    assert matches(cli("leakage", "train", "test", "--json").json) == {"b.jpg": "moved.png"}
    assert decoded == []
    for kept in tmp_path.glob(".cache/benchvet/images/*/*/*"):
        kept.write_bytes(kept.read_bytes()[:300])
    assert cli("leakage", "train", "test", "--json").json["near_duplicates"] == 1
    save("test/b.jpg", shipped.tiles[1])
    assert cli("leakage", "train", "test", "--json").json["near_duplicates"] == 0


def test_workers_give_the_same_result(cli, save, shipped, monkeypatch, tmp_path):
    from joblib import Parallel, delayed
    from joblib.externals.loky import get_reusable_executor

    for number, tile in enumerate(shipped.tiles[:6]):
        save(f"train/{number}.png", tile)
        save(f"test/{number}.jpg", shipped.tiles[number + 3])

    def compared():
        # Sums in float32 end in other digits when another number of threads makes them.
        printed = cli("leakage", "train", "test", "--json").stdout
        return json.loads(printed, parse_float=lambda text: pytest.approx(float(text), abs=1e-4))

    alone = cli("leakage", "train", "test", "--json").json
    shutil.rmtree(tmp_path / ".cache")
    monkeypatch.setattr(comparing, "_FEW", 0)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    with chdir(tmp_path / "train"):  # Workers are reused, and stay in the folder where they began.
        Parallel(n_jobs=2)(delayed(abs)(n) for n in range(4))
    try:
        assert compared() == alone
    finally:
        get_reusable_executor().shutdown()
    assert matches(alone) == {"0.jpg": "3.png", "1.jpg": "4.png", "2.jpg": "5.png"}


def test_a_missing_library_gives_the_install_command(cli, save, shipped, monkeypatch):
    save("train/a.png", shipped.tiles[0])
    monkeypatch.setattr(images, "find_spec", lambda name: None)
    refused = cli("leakage", "train", "train")
    assert refused.status == 2 and "pip install 'benchvet[images]'" in refused.stderr
