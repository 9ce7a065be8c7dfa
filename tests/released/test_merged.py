"""Benchmarks that release 1.0.0 took for one, and attempts to shed its counts by renaming."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import yaml

from harness.config.project import Project
from harness.ledger import store
from harness.ledger.summary import summarise

pytestmark = [
    pytest.mark.usefixtures("stored"),
    pytest.mark.parametrize("release", [Path(__file__).parent / "1.0.0"], indirect=True, ids=[""]),
]
LEDGER = ".benchvet/state/ledger.sqlite"


def looks(name):
    return summarise(Project.open(), name, None, 0).data[0].consultations


def rename_benchmark(old, new):
    config = yaml.safe_load(Path("benchmarks.yaml").read_text())
    keys = config["benchmarks"].pop(old)
    config["benchmarks"] |= {new: keys} if new else {}
    Path("benchmarks.yaml").write_text(yaml.safe_dump(config))


def rename_images(kind):
    rows = pd.read_csv(f"{kind}.csv")
    for image in rows.image:
        Path(kind, image).rename(Path(kind, f"new-{image}"))
    rows.assign(image="new-" + rows.image).to_csv(f"{kind}.csv", index=False)


def test_new_looks_go_to_one_task_only(cli):
    cli("ledger", "record", "flu", "--team", "lab-a", "--looks", 5)
    cli("ledger", "record", "moles", "--team", "lab-a", "--looks", 2)
    assert list(map(looks, ("flu", "covid", "cats", "moles"))) == [6, 1, 1, 3]


def test_they_stay_apart_when_one_is_retired():
    assert (looks("flu"), looks("cats")) == (1, 1)
    rename_benchmark("flu", None)
    rename_benchmark("cats", None)
    assert (looks("covid"), looks("moles")) == (1, 1)


@pytest.mark.parametrize("name", ["flu", "covid", "cats", "moles"])
def test_a_renamed_benchmark_keeps_its_look(name):
    rename_benchmark(name, "renamed")
    assert looks("renamed") == 1


@pytest.mark.parametrize("kind", ["cats", "moles"])
def test_images_renamed_before_the_upgrade_keep_their_look(kind):
    rename_images(kind)
    assert (looks("cats"), looks("moles")) == (1, 1)


def test_images_renamed_after_the_upgrade_keep_their_answers_too(cli, stored):
    looks("cats")
    rename_images("cats")
    report = cli("audit", "submissions/cats", "--json").json
    assert report["reuse"]["consultations"] == 1
    [entry] = cli("board", "cats", "--out", "site", "--json").json["entries"]
    assert entry["score"] == pytest.approx(stored["audits"]["cats"]["score"])


def test_new_images_under_the_old_names_start_a_new_count():
    assert looks("cats") == 1
    for image in Path("cats").iterdir():
        image.write_text(f"P2 1 1 255\n{image.stem}\n")
    assert looks("cats") == 0


def test_a_stored_declaration_of_any_size_opens(cli):
    with closing(sqlite3.connect(LEDGER)) as link, link:
        [(sent,)] = link.execute("SELECT submission FROM entrants WHERE candidate = 'first'")
        absurd = json.dumps(json.loads(sent) | {"consultations": 10**20})
        link.execute("UPDATE entrants SET submission = ? WHERE candidate = 'first'", [absurd])
    assert len(cli("board", "clinic", "--out", "site", "--json").json["entries"]) == 3


def test_a_read_only_copy_can_be_shown_and_verified(cli, monkeypatch):
    connect, before = sqlite3.connect, Path(LEDGER).read_bytes()
    # File modes do not stop root.
    monkeypatch.setattr(
        store.sqlite3,
        "connect",
        lambda path, **keys: connect(f"file:{path}?mode=ro", uri=True, **keys),
    )
    assert looks("covid") == 1
    assert cli("ledger", "verify", "report").status == 0
    assert Path(LEDGER).read_bytes() == before
