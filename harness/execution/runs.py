"""Runs a prepared submission, reads what it wrote, and compares sets of answers."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from audit.cells import number
from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.report.run import Failure, RunRecord, Timing
from harness.case import Answers
from harness.errors import InputError
from harness.execution.preparation import Preparation
from harness.formats.predictions import align
from harness.formats.table import read_table
from harness.items.blinding import asked_sets, part_reserve
from harness.runners.interface import Fault


@dataclass
class Runs:
    """What the runs have given so far."""

    prepared: Preparation
    timings: list[Timing] = field(default_factory=list)
    log: str = ""

    def answer(self, data: str, seed: int, *, repeat: bool = False) -> Predictions | Failure:
        prepared = self.prepared
        job = prepared.job(data, seed)
        written = prepared.workspace.folder() / job.output
        try:
            ending = prepared.runner.run(prepared.environment, job, written)
            seconds = round(ending.seconds, 2)
            self.timings.append(Timing(data=data, seed=seed, repeat=repeat, seconds=seconds))
            self.log = self.log or ending.log
            case = prepared.case
            rule = None if case.benchmark.scorer else case.benchmark.rule()
            return read_output(written, prepared.blinded[data].ids, case.notes, rule)
        except Fault as fault:
            return self.failed(fault, data, seed)
        finally:
            written.unlink(missing_ok=True)

    def failed(self, fault: Fault, data: str | None = None, seed: int | None = None) -> Failure:
        self.log = fault.log.replace(str(self.prepared.workspace.cache), "…")
        where = f" It was answering {data} with seed {seed}." if data else ""
        detail = "\n".join(self.log.strip().splitlines()[-20:])[-2000:]
        self.prepared.case.notes.flag(fault.code, fault.reason + where, detail=detail or None)
        return Failure(code=fault.code, reason=fault.reason, data=data, seed=seed)


def answer_all(runs: Runs, record: RunRecord) -> tuple[Answers, RunRecord]:
    """Every data set with every seed, and the test set once more with the first."""
    case = runs.prepared.case
    seeds, names = case.submission.seeds, list(asked_sets(case.data))
    plan = [(name, seed, False) for name in names for seed in seeds]
    plan.insert(len(seeds), ("test", seeds[0], True))
    case.progress.step("Running the submission", len(plan))
    given: dict[tuple[str, int, bool], Predictions] = {}
    failures: dict[str, Failure] = {}
    for name, seed, repeat in plan:
        if failures.keys().isdisjoint(("test", name)):
            outcome = runs.answer(name, seed, repeat=repeat)
            if isinstance(outcome, Failure):
                failures[name] = outcome
            else:
                given[name, seed, repeat] = outcome
        case.progress.advance(1)
    facts = {
        "failure": failures.get("test"),
        "further_failures": tuple(found for name, found in failures.items() if name != "test"),
        "build_seconds": runs.prepared.build_seconds,
        "timings": tuple(runs.timings),
        "log": runs.log,
    }
    if "test" in failures:
        return {}, record.model_copy(update=facts)
    by_seed = [
        part_reserve(case.data, {n: given[n, seed, False] for n in names if n not in failures})
        for seed in seeds
    ]
    again = part_reserve(case.data, {"test": given["test", seeds[0], True]})["test"]
    if changed := count_differences(by_seed[0]["test"], again):
        seen = f"A second run with seed {seeds[0]} changed {changed:,} test predictions."
        case.notes.flag("nondeterministic", seen)
    facts |= {"repeat_identical": not changed, "repeat_differences": changed}
    answers = {name: tuple(one[name] for one in by_seed) for name in by_seed[0]}
    return answers, record.model_copy(update=facts)


def read_output(
    path: Path, ids: Sequence[str], notes: Notes, rule: Rule | None = None
) -> Predictions:
    try:
        return align(read_table(path), ids, notes, rule)
    except InputError as error:
        # The problem may quote the file, and so whatever the run chose to copy into it.
        reason = f"{path.name} is not a table of this data set's ids and predictions."
        raise Fault("invalid-output", reason, f"{path.name}: {error.problem}") from None


def count_differences(first: Predictions, second: Predictions, *, as_written: bool = False) -> int:
    """Items answered differently. With `as_written`, `first` may have been rounded."""
    columns = [(first.values, second.values)]
    if first.probabilities and second.probabilities:
        columns.append((first.probabilities, second.probabilities))
    return len(
        {
            row
            for ours, theirs in columns
            for row, (a, b) in enumerate(zip(ours, theirs, strict=True))
            if a != b and not _same_answer(a, b, as_written)
        }
    )


def _same_answer(a: str | None, b: str | None, as_written: bool) -> bool:
    if a is None or b is None:
        return False
    rounded = as_written and re.fullmatch(r"-?\d*\.(\d{2,})", a.strip())
    slack = 0.5 * 10.0 ** -len(rounded[1]) if rounded else 0
    # Threads may add the same numbers in another order, which changes only the last bits.
    return a.strip() == b.strip() or math.isclose(
        number(a), number(b), rel_tol=1e-12, abs_tol=slack + 1e-15
    )
