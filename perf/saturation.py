"""Speed of `benchvet saturation`, and the error rates of its rank sets and verdict.

python perf/saturation.py speed [RESULTS...]
python perf/saturation.py coverage [--replicates N]

The large board and every simulated one are synthetic.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import special

from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score
from audit.saturation.assess import assess
from audit.saturation.results import Entry, Results

# Name, true scores, items, the share of an item's difficulty that all submissions feel, group size.
DESIGNS = [
    ("2 equal", np.full(2, 0.8), 200, 0.5, 1),
    ("20 equal", np.full(20, 0.8), 200, 0.5, 1),
    ("20 equal, independent errors", np.full(20, 0.8), 2000, 0.0, 1),
    ("20 equal, near the ceiling", np.full(20, 0.97), 200, 0.5, 1),
    ("20 a hair apart", 0.8 + np.arange(20) * 1e-4, 2000, 0.9, 1),
    ("20 equal, 30 groups", np.full(20, 0.8), 600, 0.5, 20),
    ("5 equal, 10 groups", np.full(5, 0.8), 200, 0.5, 20),
    ("3 a hair apart", 0.8 + np.arange(3) * 1e-4, 2000, 0.5, 1),
    ("100 a hair apart, independent errors", 0.8 + np.arange(100) * 1e-5, 500, 0.0, 1),
    ("100 equal, on few items", np.full(100, 0.88), 50, 0.0, 1),
    ("20 from 0.70 to 0.80", np.linspace(0.7, 0.8, 20), 2000, 0.5, 1),
    ("unsaturated: 20 from 0.30 to 0.70", np.linspace(0.3, 0.7, 20), 1000, 0.5, 1),
    ("unsaturated: 20 from 0.10 to 0.45", np.linspace(0.1, 0.45, 20), 200, 0.5, 1),
    ("unsaturated: 10 from 0.40 to 0.85", np.linspace(0.4, 0.85, 10), 500, 0.5, 1),
]


def simulate(truth, items, shared, group_size, generator):
    """Right or wrong, by a probit model. Half of all variation is common to a group."""

    def noise(rows):
        own = generator.standard_normal((rows, items))
        if group_size == 1:
            return own
        common = generator.standard_normal((rows, items // group_size)).repeat(group_size, axis=1)
        return (own + common) / 2**0.5

    difficulty = shared**0.5 * noise(1) + (1 - shared) ** 0.5 * noise(len(truth))
    return (difficulty < special.ndtri(truth)[:, None]).astype(float)


def coverage(replicates):
    generator = np.random.default_rng(0)
    print(f"{'design':36}{'items':>6}{'covered':>9}{'best kept':>11}{'size':>7}{'saturated':>11}")
    for name, truth, items, shared, group_size in DESIGNS:
        # Equal submissions are given an order in advance, as if by an unmeasurably small gap.
        ranks = len(truth) - truth.argsort(kind="stable").argsort()
        outcomes = []
        for _ in range(replicates):
            cells = simulate(truth, items, shared, group_size, generator)
            results = Results(
                entries=tuple(Entry(str(at)) for at in range(len(truth))),
                scores=cells.mean(axis=1),
                n_items=items,
                items=tuple(map(str, range(items))),
                item_scores=cells,
                groups=tuple(str(item // group_size) for item in range(items)),
            )
            found = assess(results, Notes())
            held = {
                ranks[s.position]: s.rank_range[0] <= ranks[s.position] <= s.rank_range[1]
                for s in found.standings
            }
            size, saturated = len(found.could_be_best), bool(found.verdict.saturated)
            outcomes.append((all(held.values()), held[1], size, saturated))
        covered, kept, size, saturated = np.mean(outcomes, axis=0)
        print(f"{name:36}{items:>6}{covered:>9.1%}{kept:>11.1%}{size:>7.1f}{saturated:>11.1%}")


def auroc_coverage(replicates, submissions=10, items=200):
    """Equal submissions, taken to rank in the order given."""
    generator, labels = np.random.default_rng(0), np.arange(items) % 2
    texts, entries = tuple(map(str, labels)), tuple(Entry(str(at)) for at in range(submissions))
    covered = []
    for _ in range(replicates):
        risks = 1.7 * labels + generator.normal(size=items)
        risks = risks + generator.normal(size=(submissions, items))
        runs = [score(Rule("auroc"), texts, Predictions(tuple(map(str, row)))) for row in risks]
        scores = np.array([run.value for run in runs])
        results = Results(entries, scores, items, runs=tuple((run,) for run in runs))
        standings = assess(results, Notes()).standings
        covered.append(all(s.rank_range[0] <= s.position + 1 <= s.rank_range[1] for s in standings))
    print(f"{f'{submissions} equal, AUROC 0.80':36}{items:>6}{np.mean(covered):>9.1%}")


def write_large_boards(folder, submissions=1000, items=14_000):
    truth = np.linspace(0.3, 0.9, submissions)
    cells = simulate(truth, items, 0.5, 1, np.random.default_rng(0)).astype(int)
    names = [f"20250101_synthetic_system_{at:04}" for at in range(submissions)]
    ids = [f"synthetic__item-{at:05}" for at in range(items)]
    with (folder / "long.csv").open("w") as long, (folder / "wide.csv").open("w") as wide:
        long.write("submission,item,score\n")
        wide.write(",".join(["submission", *ids]) + "\n")
        for name, row in zip(names, cells.tolist(), strict=True):
            long.writelines(f"{name},{key},{cell}\n" for key, cell in zip(ids, row, strict=True))
            wide.write(",".join([name, *map(str, row)]) + "\n")
    return [folder / "long.csv", folder / "wide.csv"]


def cost(*arguments):
    """Processor seconds and peak megabytes of one Python process."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def speed(given):
    print(f"{'board':28}{'CPU s':>7}{'peak MB':>9}{'× pandas.read_csv':>19}")
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode compiled, so one run goes first to compile it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = folder
        cost("-c", "import harness.cli.app, harness.formats.results, audit.saturation.assess")
        for path in [*given, *write_large_boards(Path(folder))]:
            seconds, memory = cost("-m", "harness", "saturation", str(path), "--json")
            reading, _ = cost("-c", "import pandas, sys; pandas.read_csv(sys.argv[1])", str(path))
            print(f"{path.name:28}{seconds:>7.1f}{memory:>9.0f}{seconds / reading:>19.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["speed", "coverage"])
    parser.add_argument("results", nargs="*", type=Path)
    parser.add_argument("--replicates", type=int, default=400)
    options = parser.parse_args()
    if options.measure == "speed":
        speed(options.results)
    else:
        coverage(options.replicates)
        auroc_coverage(options.replicates)
