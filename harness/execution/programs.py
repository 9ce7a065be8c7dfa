"""Runs generated code against a benchmark's tests.

Each item has a container of its own, which holds no other item's tests. Its samples share that
container only while they leave it as they found it.
"""

import json
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from audit.cells import extract, listed
from audit.metrics.predictions import Predictions
from harness.case import Case
from harness.config.program import Program
from harness.config.rebuild import MIB
from harness.errors import InputError
from harness.execution import supervisor
from harness.execution.fingerprint import sealed
from harness.execution.outputs import outputs_of
from harness.execution.preparation import lock_parts
from harness.execution.scorer import maintainers_fault
from harness.execution.supervisor import FAILED, LACKS, PASSED
from harness.hashing import digest
from harness.items.datasets import Dataset
from harness.items.programs import writers
from harness.runners.interface import Fault, Job, Recipe, Runner
from harness.runners.staging import Exclusions, stage
from harness.runners.supervision import interrupted
from harness.runners.workspace import Workspace, read_record, write_record

MOST_AT_ONCE = 8
_OWN_MEMORY = 64 * MIB
_SPARE_SECONDS = 30


class ProgramScorer:
    def __init__(self, program: Program, case: Case, runner: Runner, workspace: Workspace) -> None:
        self._program, self._case, self._runner, self._workspace = program, case, runner, workspace
        self._writers = {n: writers(program, data.table) for n, data in case.data.held_out.items()}
        self._building = threading.Lock()
        source, wanted = workspace.folder(), program.requirements
        shutil.copyfile(supervisor.__file__, source / "supervisor.py")
        if wanted and not wanted.is_file():
            raise InputError(wanted, "program.requirements: there is no such file.")
        if wanted:
            shutil.copyfile(wanted, source / wanted.name)
        longest = supervisor.SHIFT_SECONDS + supervisor.MOST_WAITING * program.timeout
        own = {"cpus": 1, "memory": program.memory + _OWN_MEMORY, "output": 16 * MIB}
        limits = case.benchmark.limits.model_copy(
            update={**own, "timeout": longest + _SPARE_SECONDS}
        )
        code = stage(source, workspace.folder(), Exclusions(), limits.code)
        self._recipe = Recipe(code, limits, wanted.name if wanted else None)
        with maintainers_fault("program"):
            self._lock = runner.lock(self._recipe)
        environment = lock_parts(runner, self._recipe, self._lock)
        self._terms = [environment, program.timeout, program.memory, limits.processes]
        tests = digest(
            {name: [write("") for write in all_] for name, all_ in self._writers.items()}
        )
        self.digest = digest([program.text, sealed(case, "tests", tests), self._terms])

    def score(self, dataset: Dataset, predictions: Predictions) -> Predictions:
        """The predictions with 1 for each sample that passed, and 0 for each that did not."""
        rule, write, tries = self._case.rule, self._writers[dataset.name], predictions.tries
        if not any(len(own) >= rule.k and any(own) for own in tries):
            return predictions  # Nothing in them can score.
        self._check_tests(dataset)

        def item(at: int) -> tuple[float | None, ...]:
            codes = extract(rule.prediction_pattern, tries[at])
            programs = [write[at](code) if code and code.strip() else None for code in codes]
            outcomes = self._outcomes(sorted(set(filter(None, programs))), self._contained)
            return tuple(
                float(outcomes.get(program or "") == PASSED) if sample.strip() else None
                for sample, program in zip(tries[at], programs, strict=True)
            )

        self._case.progress.step("Testing the samples", len(tries))
        scores = []
        with ThreadPoolExecutor(self._at_once) as pool:
            try:
                for found in pool.map(item, range(len(tries))):
                    scores.append(found)
                    self._case.progress.advance(1)
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt):
                    interrupted.set()
                pool.shutdown(cancel_futures=True)
                if threading.current_thread() is threading.main_thread():
                    interrupted.clear()
                raise
        return replace(predictions, sample_scores=tuple(scores))

    def _check_tests(self, dataset: Dataset) -> None:
        """Run every item with an empty sample, which is nobody's code, so a fault is the tests'."""
        programs = sorted({write("") or "" for write in self._writers[dataset.name]})
        self._case.progress.step("Trying the benchmark's tests")
        with maintainers_fault("program"):
            outcomes = set(self._outcomes(programs, self._run).values())
        if lacking := sorted(one.removeprefix(LACKS) for one in outcomes if one.startswith(LACKS)):
            problem = f"the tests import {listed(lacking)}. Add that to `program.requirements`."
        elif outcomes == {PASSED}:
            problem = (
                "an empty sample passes every item. The template should call the tests, outside "
                "any `if __name__ == '__main__'`, and they should raise an error when they fail."
            )
        else:
            return
        place = f"benchmarks.{self._case.submission.benchmark}.program"
        raise InputError(self._case.project.path, f"{place}: {problem}")

    def _outcomes(
        self, programs: Sequence[str], run: Callable[[Sequence[str]], list[str]]
    ) -> dict[str, str]:
        """Cached for the whole set, so that no sample can spoil another submission's result."""
        key = digest([self._recipe.code.digest, self._terms, programs])
        path = self._workspace.cache / "programs" / f"{key}.json"
        outcomes: list[str] = read_record(path)["outcomes"] if path.exists() else []
        if len(outcomes) < len(programs):
            while len(outcomes) < len(programs):
                outcomes += run(programs[len(outcomes) :])
            write_record(path, {"outcomes": outcomes})
        return dict(zip(programs, outcomes, strict=True))

    def _contained(self, programs: Sequence[str]) -> list[str]:
        """As `_run`. If the container is brought down, the first half is tried in a new one."""
        while True:
            try:
                return self._run(programs)
            except Fault:
                if len(programs) == 1:
                    return [FAILED]
                programs = programs[: len(programs) // 2]

    def _run(self, programs: Sequence[str]) -> list[str]:
        """The outcomes of the first programs, in one container: at least one, and mostly all."""
        with self._building:
            environment = self._environment
        task = self._program.model_dump(include={"timeout", "memory"})
        task |= {"programs": programs, "contained": self._runner.name != "local"}
        with TemporaryDirectory(dir=self._workspace.scratch) as folder:
            (inputs := Path(folder)).chmod(0o755)
            (inputs / "task.json").write_text(json.dumps(task))
            (inputs / "task.json").chmod(0o644)
            code, limits = self._recipe.code.folder, self._recipe.limits
            job = Job("exec python3 supervisor.py", code, inputs, limits, output=supervisor.OUTPUT)
            with outputs_of(self._runner, environment, job, self._workspace) as left:
                outcomes = left.table().text("outcome")
        if not 0 < len(outcomes) <= len(programs):
            raise Fault("invalid-output", f"{job.output} does not list the programs.")
        return outcomes

    @cached_property
    def _environment(self) -> str:
        with maintainers_fault("program"):
            return self._runner.build(self._recipe, self._lock)

    @cached_property
    def _at_once(self) -> int:
        machine = self._runner.hardware()
        fitting = (machine.memory or 0) // (2 * self._recipe.limits.memory)
        return max(min(machine.cpus or 1, fitting, MOST_AT_ONCE), 1)
