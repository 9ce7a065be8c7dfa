import json
from pathlib import Path

import pytest

QUESTIONS = [
    {"question": f"What do you get by adding {n} to itself?", "answer": 2 * n} for n in range(40)
]
FILES = {
    "test.csv": ("x;Label\n" + "".join(f"{n},5;{'ab'[n % 2]}\n" for n in range(40)), "accuracy"),
    "test.tsv": ("x\ttarget\n" + "".join(f"{n % 7}\t{n}.25\n" for n in range(40)), "rmse"),
    "test.jsonl": ("".join(json.dumps(row) + "\n" for row in QUESTIONS), "numeric_match"),
}


@pytest.mark.parametrize("name", FILES)
def test_what_init_writes_can_be_audited(cli, tmp_path, name):
    content, metric = FILES[name]
    (tmp_path / name).write_text(content)
    assert cli("init").status == 0
    done = cli("audit", "submissions/example", "--runner", "local", "--json")
    assert done.status == 0, done.stdout
    assert (done.json["score"]["metric"], done.json["score"]["n"]) == (metric, 40)
    assert done.json["score"]["missing"] == 0


def test_init_asks_for_what_it_cannot_guess_and_overwrites_nothing(cli, tmp_path):
    (tmp_path / "rows.csv").write_text("age,sick\n40,0\n50,1\n")
    asked = cli("init", "rows.csv")
    assert asked.status == 2 and "--label" in asked.stderr and "age, sick" in asked.stderr
    (tmp_path / "benchmarks.yaml").write_text("mine")
    assert cli("init", "rows.csv", "--label", "sick").status == 2
    assert (tmp_path / "benchmarks.yaml").read_text() == "mine"
    assert not (tmp_path / "submissions").exists()


def abilities(cli):
    return {ability["name"]: ability for ability in cli("doctor", "--json").json["abilities"]}


def test_doctor_says_how_to_mend_what_is_missing(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    (tmp_path / "benchmarks.yaml").write_text(
        "benchmarks: {b: {metric: mae, test: t.csv, label: y}}"
    )
    found = abilities(cli)
    assert (
        found["containers"]["available"] is False and "DOCKER_HOST" in found["containers"]["seen"]
    )
    assert found["benchmark b"]["available"] is False and "t.csv" in found["benchmark b"]["seen"]


def test_doctor_finds_no_fault_with_the_benchmarks_of_a_fresh_checkout(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    (tmp_path / "benchmarks.yaml").write_bytes(
        (Path(__file__).parents[3] / "benchmarks.yaml").read_bytes()
    )
    found = [ability for name, ability in abilities(cli).items() if name.startswith("benchmark")]
    assert [(a["available"], "benchvet demo" in a["fix"]) for a in found] == [(None, True)] * 3


def test_doctor_tries_the_engines_limits(cli, engine):
    found = abilities(cli)
    assert found["containers"]["available"] and found["memory limit"]["available"]
