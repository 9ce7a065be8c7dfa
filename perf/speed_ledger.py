"""Times an audit's use of the ledger, in CPU seconds, against the same audit on an empty one.

python perf/speed_ledger.py [--entries 100000] [--submissions 300] [--items 14000]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from audit.metrics.predictions import Predictions
from harness.case import Case
from harness.checks.interface import Record
from harness.checks.reuse import ReuseCheck
from harness.config.project import Project
from harness.config.submission import Submission
from harness.ledger.consultation import entrants, registered_plan, reserve_look
from harness.ledger.entry import Entry
from harness.ledger.outside import recording
from harness.ledger.reserve import sealed_splits
from harness.ledger.store import open_ledger
from harness.ledger.verification import verify

CONFIG = "benchmarks: {b: {metric: accuracy, test: test.csv, label: y, budget: 1000000}}"


def new_case(folder, items, rng):
    rows = (f"{rng.random()},{rng.integers(2)}\n" for _ in range(items))
    Path(folder, "test.csv").write_text("x,y\n" + "".join(rows))
    Path(folder, "benchmarks.yaml").write_text(CONFIG)
    project = Project.open(Path(folder, "benchmarks.yaml"))
    submission = Submission(name="model", benchmark="b", run="true")
    data = sealed_splits(project, "b")
    return Case(project, project.benchmark("b"), data, submission, Path(folder), "team-0")


def look(case, rng):
    labels = np.array(case.data.test.labels, dtype=int)
    guess = np.where(rng.random(len(labels)) < 0.8, labels, 1 - labels)
    answers = {"test": (Predictions(tuple(map(str, guess.tolist()))),)}
    with reserve_look(case) as reserved:
        return reserved.record(answers, "")


def timed(case, rng):
    clock = [time.process_time()]
    receipt = look(case, rng)
    registered_plan(case.project, "b", case.data, case.team)
    clock.append(time.process_time())
    board = entrants(case.project, "b", case.data)
    clock.append(time.process_time())
    ReuseCheck(case).run(Record(receipt, board))
    return np.diff([*clock, time.process_time()])


def show(title, seconds, empty):
    parts = "reserve and record {:.2f}, read answers {:.2f}, count and adjust {:.2f}"
    ratio = seconds.sum() / empty.sum()
    print(f"{title}: {seconds.sum():.2f} s, {ratio:.0f} times empty ({parts.format(*seconds)})")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--submissions", type=int, default=300)
    parser.add_argument("--items", type=int, default=14_000)
    options, rng = parser.parse_args(), np.random.default_rng(0)

    with tempfile.TemporaryDirectory() as folder:
        case = new_case(folder, 2000, rng)
        empty = timed(case, rng)
        with recording(case.project, "b", "test") as (ledger, lineage):
            shared = {"kind": "look", "items": lineage.today.name, "source": "python", "looks": 1}
            ledger.append(
                Entry(**shared, team=f"team-{n % 50}", candidate=f"c{n}", score=score, figures=1)
                for n, score in enumerate(rng.normal(0.8, 0.01, options.entries))
            )
        show(f"{options.entries:,} entries", timed(case, rng), empty)
        with open_ledger(case.project) as ledger:
            start = time.process_time()
            assert verify(ledger, []).intact
            print(f"verifying them: {time.process_time() - start:.2f} s")

    with tempfile.TemporaryDirectory() as folder:
        case = new_case(folder, options.items, rng)
        empty = timed(case, rng)
        for _ in range(options.submissions):
            look(case, rng)
        title = f"{options.submissions:,} submissions of {options.items:,} items"
        show(f"{title}, none cached", timed(case, rng), empty)
        show(title, timed(case, rng), empty)


if __name__ == "__main__":
    main()
