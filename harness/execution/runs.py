"""Runs a prepared submission on every data set, with every seed."""

from dataclasses import dataclass, field, replace

from audit.data import Answers
from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.report.run import Failure, Timing
from audit.runs.assess import note_failure
from audit.runs.differences import count_differences
from harness.execution.outputs import outputs_of
from harness.execution.preparation import Preparation
from harness.items.blinding import asked_sets, part_reserve
from harness.runners.interface import Fault

OTHER_PLACEHOLDERS = ""
"""The test set with each placeholder for a label changed. No further data can have this name."""


@dataclass
class Runs:
    """What the runs have given so far."""

    prepared: Preparation
    notes: Notes
    timings: list[Timing] = field(default_factory=list)
    log: str = ""
    called: str | None = None
    """What a cross-validation calls the data that these runs know as `test`."""
    fold: int | None = None

    def answer(self, data: str, seed: int, *, repeat: bool = False) -> Predictions | Failure:
        prepared, benchmark = self.prepared, self.prepared.case.benchmark
        job, rule = prepared.job(data, seed), benchmark.reading_rule(prepared.case.rule)
        name = self.called or data
        try:
            with outputs_of(prepared.runner, prepared.environment, job, prepared.workspace) as left:
                took = round(left.ending.seconds, 2)
                self.timings.append(
                    Timing(data=name, fold=self.fold, seed=seed, repeat=repeat, seconds=took)
                )
                self.log = self.log or left.ending.log
                return prepared.read(left, data, self.notes, rule)
        except Fault as fault:
            return self.failed(fault, name, seed)

    def failed(self, fault: Fault, data: str | None = None, seed: int | None = None) -> Failure:
        fault = self.prepared.explained(fault)
        self.log = fault.log.replace(str(self.prepared.workspace.cache), "…")
        failure = Failure(
            code=fault.code, reason=fault.reason, data=data, fold=self.fold, seed=seed
        )
        prints = bool(self.prepared.case.submission.prints)
        note_failure(failure, self.log, self.notes, prints=prints)
        return failure

    def facts(self) -> dict[str, object]:
        seconds = self.prepared.build_seconds
        return {"build_seconds": seconds, "timings": tuple(self.timings), "log": self.log}

    @property
    def rests_on_one_seed(self) -> bool:
        """Whether a comparison does."""
        submission, benchmark = self.prepared.case.submission, self.prepared.case.benchmark
        return submission.trains and bool(benchmark.baselines) and len(submission.seeds) == 1

    def seed_matters(self, first: Predictions, seed: int) -> bool | None:
        """Code may refuse a seed that it did not list."""
        return self._answers_change(first, "test", seed - 1 if seed else 1)

    def _answers_change(self, first: Predictions, data: str, seed: int) -> bool | None:
        """In one more run on the test items, which is never scored. None if it fails."""
        trial = replace(self, notes=Notes(), called=self.called or "test")
        other = trial.answer(data, seed, repeat=True)
        return None if isinstance(other, Failure) else count_differences(first, other) > 0

    def answer_all(self) -> tuple[Answers, dict[str, object]]:
        """Every data set with every seed, and the test set once more with the first.

        With the answers come the keys of the run's record.
        """
        case = self.prepared.case
        seeds, names = case.submission.seeds, list(asked_sets(case.data))
        plan = [(name, seed, False) for name in names for seed in seeds]
        plan.insert(len(seeds), ("test", seeds[0], True))
        case.progress.step("Running the submission", len(plan))
        given: dict[tuple[str, int, bool], Predictions] = {}
        failures: dict[str, Failure] = {}
        for name, seed, repeat in plan:
            if failures.keys().isdisjoint(("test", name)):
                outcome = self.answer(name, seed, repeat=repeat)
                if isinstance(outcome, Failure):
                    failures[name] = outcome
                else:
                    given[name, seed, repeat] = outcome
            case.progress.advance(1)
        facts: dict[str, object] = {
            "failure": failures.get("test"),
            "further_failures": tuple(found for name, found in failures.items() if name != "test"),
            **self.facts(),
        }
        if "test" in failures:
            return {}, facts
        by_seed = [
            part_reserve(case.data, {n: given[n, seed, False] for n in names if n not in failures})
            for seed in seeds
        ]
        again = part_reserve(case.data, {"test": given["test", seeds[0], True]})["test"]
        changed = count_differences(by_seed[0]["test"], again)
        facts |= {"repeat_identical": not changed, "repeat_differences": changed}
        first = given["test", seeds[0], False]
        if self.rests_on_one_seed and not changed:
            facts["seed_matters"] = self.seed_matters(first, seeds[0])
        if self.prepared.labels == "placeholders" and not changed:
            facts["placeholders_matter"] = self._answers_change(first, OTHER_PLACEHOLDERS, seeds[0])
        facts["timings"] = tuple(self.timings)
        answers = {name: tuple(one[name] for one in by_seed) for name in by_seed[0]}
        return answers, facts
