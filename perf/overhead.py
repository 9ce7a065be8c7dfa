"""What the harness adds to each run over a bare `docker run`, with the image cached.

Usage: containers/with-engine .venv/bin/python perf/overhead.py
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness.config.project import Project
from harness.intake.options import AuditOptions
from harness.intake.submission import submission_case
from harness.sources import answer

ROUNDS = 7
ROWS = 1000
RUNS = 2  # One seed and its repeat: the fewest runs over which an audit spreads its setup.
COMMAND = "sed '1s/,.*/,prediction/' $BENCHVET_INPUT/test.csv > $BENCHVET_OUTPUT/predictions.csv"
FILES = {
    "benchmarks.yaml": "benchmarks: {toy: {metric: accuracy, test: test.csv, label: y}}",
    "test.csv": "x,y\n" + "".join(f"{row},{row % 2}\n" for row in range(ROWS)),
    "entry/submission.yaml": f"name: entry\nbenchmark: toy\nrun: {COMMAND}",
}


def bare(folder: Path) -> float:
    settings = ["--env=BENCHVET_INPUT=/in", "--env=BENCHVET_OUTPUT=/tmp", f"--volume={folder}:/in"]
    image = os.environ["BENCHVET_BASE_IMAGE"]
    started = time.perf_counter()
    subprocess.run(
        ["docker", "run", "--rm", "--network=none", *settings, image, "sh", "-c", COMMAND],
        check=True,
    )
    return time.perf_counter() - started


def harnessed(folder: Path) -> float:
    """Everything from reading the benchmark to cleaning up, for each run."""
    started = time.perf_counter()
    project = Project.open(folder / "benchmarks.yaml")
    with submission_case(project, str(folder / "entry"), AuditOptions()) as case:
        assert len(answer(case, "docker").result.record.timings) == RUNS
    return (time.perf_counter() - started) / RUNS


def main() -> None:
    with tempfile.TemporaryDirectory() as made:
        folder = Path(made)
        (folder / "entry").mkdir()
        for name, content in FILES.items():
            (folder / name).write_text(content)
        harnessed(folder)
        pairs = [(bare(folder), harnessed(folder)) for _ in range(ROUNDS)]
    alone, within = map(statistics.median, zip(*pairs, strict=True))
    print(f"docker run {alone:.2f} s, harness {within:.2f} s a run (medians of {ROUNDS})")
    print(
        f"added {within - alone:.2f} s, ratio {within / alone:.1f}, load {os.getloadavg()[0]:.1f}"
    )


if __name__ == "__main__":
    main()
