"""Times a large board, and one more audit on it against the same audit on a board of 10.

python perf/speed_board.py [--submissions 1000] [--tasks 20] [--items 500] [--keep DIR]

Times are CPU seconds of the real commands. The suite's first board draws every page. The single
task's finds its pages drawn, as its audits would leave them, and a few are drawn to time one.
"Less start-up" is a further audit in a process that has already imported everything.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

import benchvet
from audit.metrics.predictions import Predictions
from harness.archive import store_report, stored_reports
from harness.config.project import Project
from harness.config.submission import Submission
from harness.intake.options import AuditOptions
from harness.intake.submission import submission_case
from harness.ledger import answers
from harness.ledger.cache import FILE_NAME
from harness.ledger.entry import Entry, timestamp
from harness.ledger.outside import recording
from harness.publish.pages import keep_page, report_page

SMALL = 10
CHOICES = np.array(list("ABCD"))


class Workspace:
    """A suite of multiple-choice tasks. Its synthetic models score from about 0.25 to 0.8."""

    def __init__(self, folder, tasks, items):
        self.folder, self.rng = folder, np.random.default_rng(0)
        self.config = folder / "benchmarks.yaml"
        self.tasks = [f"task{n}" for n in range(tasks)]
        self.labels = {task: self.rng.integers(4, size=items) for task in self.tasks}
        self.hardness = {task: self.rng.normal(0, 1.5, items) for task in self.tasks}

    def answer(self, task, ability):
        labels = self.labels[task]
        right = self.rng.logistic(size=len(labels)) < ability - self.hardness[task]
        return CHOICES[(labels + ~right * self.rng.integers(1, 4, len(labels))) % 4].tolist()

    def fill(self, count):
        """As `count` audits over two years would leave it, by teams of ten submissions each."""
        self.folder.mkdir(parents=True)
        for task, labels in self.labels.items():
            rows = (f"{task} question {n},{CHOICES[label]}\n" for n, label in enumerate(labels))
            (self.folder / f"{task}.csv").write_text("question,y\n" + "".join(rows))
        keys = {t: {"metric": "accuracy", "test": f"{t}.csv", "label": "y"} for t in self.tasks}
        suites = {"suite": {"benchmarks": self.tasks}}
        self.config.write_text(json.dumps({"benchmarks": keys, "suites": suites}))
        # Two real audits complete the count, and lend their reports to the rest.
        abilities = self.rng.uniform(-1.5, 2, count - 2)
        scores = {task: self._record(task, abilities) for task in self.tasks}
        for name in ("suite", self.tasks[0]):
            self._report(name, scores)

    def _record(self, task, abilities):
        start, scores = datetime.now(UTC) - timedelta(days=730), []
        with recording(Project.open(self.config), task, "test") as (ledger, lineage):
            for n, ability in enumerate(abilities):
                given, when = (
                    self.answer(task, ability),
                    start + timedelta(700 * n / len(abilities)),
                )
                scores.append(float(np.mean(CHOICES[self.labels[task]] == given)))
                keys, runs = lineage.keys[lineage.today.name], (Predictions(tuple(given)),)
                packed = answers.pack(keys, runs, scores_follow=False)
                team, entered = f"team-{n // 10}", Submission(name=f"m{n}", benchmark=task, run="x")
                look = Entry(
                    kind="look",
                    time=timestamp(when),
                    items=lineage.today.name,
                    team=team,
                    candidate=entered.name,
                    source="audit",
                    revealed="score",
                    feedback="full",
                    looks=1,
                    figures=1,
                    score=scores[-1],
                    key=packed.digest,
                )
                ledger.append([look])
                address = answers.store(ledger, lineage, packed)
                answers.file_entrant(ledger, team, entered, look.time, {"test": address})
        return scores

    def _report(self, benchmark, scores):
        def scoring(part, value):
            return part.model_copy(update={"score": part.score.model_copy(update={"value": value})})

        real = benchvet.audit(self.submit(benchmark), config=self.config)
        project, source = Project.open(self.config), str(self.submit(self.tasks[0]))
        page = report_page(real, None)
        with submission_case(project, source, AuditOptions()) as case:
            for n in range(len(scores[self.tasks[0]])):
                who = real.submission.model_copy(
                    update={"name": f"m{n}", "team": f"team-{n // 10}"}
                )
                tasks = tuple(scoring(task, scores[task.name][n]) for task in real.tasks)
                value = np.mean([scores[task.name][n] for task in tasks] or scores[benchmark][n])
                report = real.model_copy(update={"submission": who, "tasks": tasks})
                store_report(case, report := scoring(report, float(value)))
                if benchmark != "suite":
                    keep_page(report, page, project.cache)

    def submit(self, benchmark):
        folder = Path(tempfile.mkdtemp(dir=self.folder, prefix="new-"))
        tasks = {t: t for t in self.tasks} if benchmark == "suite" else {"test": benchmark}
        for task in tasks.values():
            rows = (f"{n},{given}\n" for n, given in enumerate(self.answer(task, 1.5)))
            (folder / f"{task}.csv").write_text("id,prediction\n" + "".join(rows))
        files = {key: f"{task}.csv" for key, task in tasks.items()}
        keys = {"name": folder.name, "team": "team-0", "benchmark": benchmark, "predictions": files}
        (folder / "submission.yaml").write_text(json.dumps(keys))
        return folder

    def command(self, *words):
        def used():
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

        start, command = used(), [sys.executable, "-m", "harness", *words, "--out", "out"]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        return used() - start

    def audit(self, benchmark):
        return self.command("audit", self.submit(benchmark))

    def audit_here(self, benchmark):
        source, start = self.submit(benchmark), time.process_time()
        benchvet.audit(source, config=self.config, out=self.folder / "out")
        return time.process_time() - start

    def forget(self):
        (Project.open(self.config).cache / FILE_NAME).unlink()


def measure(small, large, repeats):
    reports = stored_reports(Project.open(large.config), large.tasks[0])[:5]
    start = time.process_time()
    for report in reports:
        report_page(report, None)
    print(f"Drawing one task's page: {(time.process_time() - start) / len(reports):.2f} s")
    for title, name in ((f"{len(large.tasks)} tasks", "suite"), ("one task", large.tasks[0])):
        large.forget()
        first, again = (large.command("board", name) for _ in range(2))
        print(
            f"Board, {title}: {first:.1f} s with no score cached, {again:.1f} s again", flush=True
        )
        small.audit_here(name)
        for way, audit in (("whole", Workspace.audit), ("less start-up", Workspace.audit_here)):
            times = [[audit(each, name) for each in (small, large)] for _ in range(repeats)]
            few, many = np.median(times, axis=0)
            print(
                f"Audit, {title}, {way}: {many:.2f} s against {few:.2f} s, ratio {many / few:.2f}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--submissions", type=int, default=1000)
    parser.add_argument("--tasks", type=int, default=20)
    parser.add_argument("--items", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave both boards")
    options = parser.parse_args()
    with ExitStack() as stack:
        home = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        small, large = (
            Workspace(home.absolute() / name, options.tasks, options.items)
            for name in ("small", "large")
        )
        small.fill(SMALL)
        large.fill(options.submissions)
        measure(small, large, options.repeats)


if __name__ == "__main__":
    main()
