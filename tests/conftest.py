import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

pytest_plugins = ["tests.index_server", "tests.language_models"]

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """With BENCHVET_NO_SKIPS set, as CI sets it, a test that cannot run fails."""
    report = yield
    if report.skipped and os.environ.get("BENCHVET_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"may not be skipped here: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def data():
    """Real public data with known answers, kept beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the real data is not beside the checkout")
    return SHARED / "data"


@pytest.fixture(scope="session")
def engine():
    if os.environ.get("BENCHVET_ENGINE", "none") == "none":
        pytest.skip("no container engine: run under containers/with-engine")


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout.strip(), self.stderr
        return json.loads(self.stdout)


@pytest.fixture(scope="session")
def run_benchvet():
    """Run the real command in a process of its own."""

    def run(*arguments, cwd, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "harness", *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
        )
        assert "benchvet failed" not in done.stderr, done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Run the command's entry point in this process, which spares the imports, in `tmp_path`."""
    from harness.cli.app import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["benchvet", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        stdout, stderr = capfd.readouterr()
        assert "benchvet failed" not in stderr, stderr
        return Outcome(stopped.value.code or 0, stdout, stderr)

    return run
