"""What a new user gets: a fresh environment, outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_wheel_installs_and_its_demo_tells_the_story(tmp_path, engine):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    pip = (sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-compile")
    run(*pip, *tmp_path.glob("*.whl"), cwd=tmp_path)
    printed = run("env/bin/benchvet", "demo", "--out", "out", "--json", cwd=tmp_path)

    reports = {report["submission"]["name"]: report for report in json.loads(printed)}
    codes = {name: {f["code"] for f in report["findings"]} for name, report in reports.items()}
    verdicts = {name: r["claims"]["reproduction"]["status"] for name, r in reports.items()}
    assert all(report["run"]["isolated"] for report in reports.values())
    assert (verdicts["honest"], codes["honest"]) == ("supported", set())
    assert verdicts["overclaimed"] == "not_supported" and "score-mismatch" in codes["overclaimed"]
    lucky = reports["best-of-many"]["reuse"]
    assert lucky["consultations"] == 100 and lucky["estimate"] < lucky["reported"]
    assert verdicts["memoriser"] == "supported" and "contaminated" in codes["memoriser"]
    assert reports["memoriser"]["contamination"]["effect"]["shown"]
    folded = reports["split-by-window"]
    assert verdicts["split-by-window"] == "supported"
    assert folded["regrouped"]["score"]["value"] < folded["score"]["value"] - 0.05
    assert all((tmp_path / "out" / name / "report.html").exists() for name in reports)


def test_the_demo_runs_without_an_engine_and_says_so(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    done = cli("demo", "--out", "out", "--json")
    assert done.status == 0 and "--runner local" in done.stderr
    honest = done.json[0]
    assert honest["claims"]["reproduction"]["status"] == "supported"
    assert [finding["code"] for finding in honest["findings"]] == ["not-isolated"]


def test_help_imports_nothing_heavy(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "harness", "--help"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and "audit" in done.stdout
    assert not imported & {"numpy", "pandas", "pydantic", "docker", "matplotlib", "yaml"}
