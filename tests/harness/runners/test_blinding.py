"""What a run is shown, read from the files that are prepared for it."""

import csv
import json
import os
from contextlib import contextmanager

import pytest

from audit.findings import Notes
from harness.errors import InputError
from harness.execution.preparation import Preparation
from harness.execution.session import open_session


@contextmanager
def prepare(bench, source="entry"):
    with bench.case(source) as case, open_session(case, "local", Notes()) as session:
        yield Preparation(case, session.runner, session.workspace)


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def shown(bench, name="test"):
    with prepare(bench) as prepared:
        return rows(prepared.blinded["test"].folder / f"{name}.csv")


def test_rows_are_unlabelled_renamed_and_shuffled_alike_for_the_same_code(bench):
    bench.submit()
    real, first = rows(bench.root / "test.csv"), shown(bench)
    assert list(first[0]) == ["id", "patient", "age", "dose", "weight", "pulse", "height"]
    assert [row["dose"] for row in first] != [row["dose"] for row in real]
    assert sorted(row["dose"] for row in first) == sorted(row["dose"] for row in real)
    for column, distinct in (("id", 80), ("patient", 40)):
        assert len({row[column] for row in first} - {row[column] for row in real}) == distinct
    bench.submit(name="renamed", claim=0.99)
    assert shown(bench) == first
    bench.submit(before="# edited")
    assert not {row["id"] for row in shown(bench)} & {row["id"] for row in first}


def test_training_rows_keep_their_order_and_label(bench):
    bench.submit()
    expected = rows(bench.root / "train.csv")
    assert shown(bench, "train") == [{k: v for k, v in r.items() if k != "grade"} for r in expected]


def test_a_benchmark_can_keep_its_order_with_sealed_rows_in_their_places(bench):
    bench.configure(keep_order=True, reserve=0.25, id=None)
    bench.submit()
    real, given = rows(bench.root / "test.csv"), shown(bench)
    assert [row["dose"] for row in given] == [row["dose"] for row in real]
    assert not {row["id"] for row in given} & {row["id"] for row in real}


def test_json_keeps_its_types(bench):
    item = {"task": 7, "choices": ["é", 2], "weight": None, "label": "a"}
    bench.write({"test.jsonl": json.dumps(item)})
    bench.configure(test="test.jsonl", id="task", train=None, group=None, hidden=None)
    bench.submit()
    with prepare(bench) as prepared:
        blinded = prepared.blinded["test"]
        [opaque] = blinded.ids
        written = json.loads((blinded.folder / "test.jsonl").read_text())
    assert written == {"id": opaque, "task": opaque, "choices": ["é", 2], "weight": None}


def test_input_files_get_opaque_names(bench, runner_name):
    names = [f"{kind}/{kind}.{n}.txt" for kind in ("cat", "dog") for n in range(5)]
    table = "image,label\n" + "".join(f"{name},{name[:3]}\n" for name in names)
    bench.write({"pets.csv": table} | {f"entry/pets/{name}": name[:3] for name in names})
    files = {"column": "image", "folder": "entry/pets"}
    bench.configure(test="pets.csv", files=files, id=None, train=None, group=None, hidden=None)
    hidden = """
        assert not os.path.exists("pets")
        assert not any("cat" in row["image"] or "dog" in row["image"] for row in rows)
    """
    bench.submit('open(inputs + "/" + row["image"]).read()', hidden)
    assert bench.accuracy(bench.rerun(runner_name)) == 1
    assert bench.codes == set()
    (bench.root / "entry/pets" / names[0]).unlink()
    with pytest.raises(InputError, match=r"cat\.0\.txt, which is not a file"):
        bench.rerun()


def test_code_kept_beside_its_data_is_staged_without_it(bench):
    labelled = (bench.root / "test.csv").read_bytes()
    bench.configure(further={"other": {"data": "other.csv", "kind": "replication"}})
    extra = {
        ".git/objects/x": "history",
        "backup/renamed.dat": b"\xef\xbb\xbf" + labelled.replace(b"\n", b"\r\n"),
        "mine.csv": "id,prediction\nt0,1\n",
        "out/report.json": '{"schema_version": 1}',
        "env/pyvenv.cfg": "",
        "lib/model.py": "",
    }
    folder = bench.submit(at=".", files=extra, predictions="mine.csv")
    for link, target in {"a": "test.csv", "b": "..", "c": "lib", "d": "predict.py"}.items():
        (folder / link).symlink_to(target)
    os.mkfifo(folder / "pipe")
    with prepare(bench, ".") as prepared:
        copied = prepared.code.folder
        found = {str(path.relative_to(copied)) for path in copied.rglob("*") if not path.is_dir()}
    assert found == {
        *("benchmarks.yaml", "submission.yaml", "train.csv"),
        *("predict.py", "d", "lib/model.py", "c/model.py"),
    }
    assert prepared.code.left_out["backup/renamed.dat"] == "held-out data"


def test_a_folder_over_the_limit_is_refused(bench):
    bench.configure(limits={"code": "1k"})
    bench.submit(files={"weights": bytes(2000)})
    with pytest.raises(InputError, match="over the limit of 1 KiB"):
        bench.rerun()
