"""A limit on the size of files fails a write partway, as a full disk does."""

import resource
from contextlib import contextmanager
from pathlib import Path

import pytest

import benchvet
from harness import batch

RANDOM = """import csv, os, random
with open(os.environ["BENCHVET_INPUT"] + "/test.csv") as test:
    lines = [f"{row['id']},{random.choice(['okapi', 'tapir'])}" for row in csv.DictReader(test)]
with open(os.environ["BENCHVET_OUTPUT"] + "/predictions.csv", "w") as out:
    print("id,prediction", *lines, sep="\\n", file=out)
"""


@contextmanager
def room(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def full_at_the_report(monkeypatch):
    """The disk is full once, after the look is on record."""
    write = batch.write_report

    def failing(*arguments):
        monkeypatch.setattr(batch, "write_report", write)
        with room(5000):
            write(*arguments)

    monkeypatch.setattr(batch, "write_report", failing)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_an_earlier_report_is_left_whole(cli, project, full_at_the_report):
    before = contents("out/s0")
    done = cli("audit", "s1", "--out", "out/s0")
    assert done.status == 3 and "report.html" in done.stderr
    assert contents("out/s0") == before


def test_the_audit_is_repeated_at_no_cost_even_if_its_code_is_random(
    cli, project, full_at_the_report
):
    project(budget=1)
    Path("dice").mkdir()
    Path("dice/dice.py").write_text(RANDOM)
    Path("dice/submission.yaml").write_text("{name: dice, benchmark: zoo, run: python dice.py}")
    with pytest.raises(benchvet.HarnessError, match="counts as no further evaluation"):
        benchvet.audit("dice", runner="local", out="new")
    assert contents("new") == {}
    report = benchvet.audit("dice", runner="local", out="new")
    [data] = cli("ledger", "show", "--team", "dice", "--json").json["data"]
    assert [(look["looks"], look["score"]) for look in data["latest"]] == [(1, report.score.value)]
    assert report.run.reused
    assert "nondeterministic" in [finding.code for finding in report.findings]
    # Once it has had its report, it is run again, and other predictions are another look.
    assert benchvet.audit("dice", runner="local").score is None


@pytest.mark.parametrize(
    "command", ["board zoo --out kept", "ledger export --out kept/ledger.jsonl"]
)
def test_an_earlier_site_or_export_is_left_whole(cli, project, command):
    assert cli(*command.split()).status == 0
    before = contents("kept")
    with room(500):
        assert cli(*command.split()).status == 3
    assert contents("kept") == before
