"""Runs a benchmark's own scorer, in an environment apart from the submission's."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest

from audit.cells import Texts
from audit.metrics.predictions import Predictions
from harness.config.benchmark import Benchmark
from harness.config.rebuild import Scorer
from harness.errors import HarnessError, InputError
from harness.execution.outputs import outputs_of
from harness.execution.preparation import lock_parts, staged_name
from harness.hashing import digest
from harness.items.datasets import Dataset
from harness.runners.interface import Fault, Job, Recipe, Runner
from harness.runners.staging import Exclusions, stage
from harness.runners.workspace import Workspace

OUTPUT = "scores.csv"
Scores = tuple[float | None, ...]


class OwnScorer:
    def __init__(
        self, scorer: Scorer, benchmark: Benchmark, runner: Runner, workspace: Workspace
    ) -> None:
        self._scorer, self._runner, self._workspace = scorer, runner, workspace
        self._label, self._sampled = benchmark.label_columns, bool(benchmark.rule().samples)
        self._scored: dict[tuple[str, str], Predictions] = {}
        if not scorer.path.is_dir():
            raise InputError(scorer.path, "scorer.path: there is no such folder.")
        limits = scorer.limits or benchmark.limits
        code = stage(scorer.path, workspace.folder(), Exclusions(), limits.code)
        with maintainers_fault("scorer"):
            requirements = staged_name(scorer.requirements, scorer.path, code)
            dockerfile = staged_name(scorer.dockerfile, scorer.path, code)
            self._recipe = Recipe(code, limits, requirements, dockerfile)
            self._lock = runner.lock(self._recipe)
        self.digest = digest(
            [code.digest, scorer.run, lock_parts(runner, self._recipe, self._lock)]
        )

    def score(self, dataset: Dataset, predictions: Predictions) -> Predictions:
        """The predictions with a score for each item that was answered."""
        key = dataset.name, predictions.digest
        if key not in self._scored:
            self._scored[key] = (
                replace(predictions, sample_scores=self._score_samples(dataset, predictions))
                if self._sampled
                else replace(predictions, item_scores=self._score_items(dataset, predictions))
            )
        return self._scored[key]

    def _score_items(self, dataset: Dataset, predictions: Predictions) -> Scores:
        with maintainers_fault("scorer"):
            scores = self._run(dataset, predictions) if any(predictions.values) else {}
        return tuple(scores.get(item) for item in dataset.ids)

    def _score_samples(self, dataset: Dataset, predictions: Predictions) -> tuple[Scores, ...]:
        """One run for every item's first sample, and so on, so that ids stay unique in each."""
        tries = predictions.tries
        rounds = [
            self._score_items(dataset, Predictions(tuple(sample or None for sample in samples)))
            for samples in zip_longest(*tries)
        ]
        return tuple(tuple(one[at] for one in rounds[: len(own)]) for at, own in enumerate(tries))

    @cached_property
    def _environment(self) -> str:
        return self._runner.build(self._recipe, self._lock)

    def _run(self, dataset: Dataset, predictions: Predictions) -> dict[str, float]:
        inputs = self._workspace.folder()
        items = _items(dataset, predictions, self._label)
        lines = (json.dumps(item, default=str) + "\n" for item in items.values())
        (inputs / "items.jsonl").write_text("".join(lines))
        (inputs / "items.jsonl").chmod(0o644)
        recipe = self._recipe
        job = Job(self._scorer.run, recipe.code.folder, inputs, recipe.limits, output=OUTPUT)
        with outputs_of(self._runner, self._environment, job, self._workspace) as left:
            table = left.table()
            ids, scores = table.text("id"), table.numbers("score").tolist()
        if sorted(ids) != sorted(items) or not all(map(math.isfinite, scores)):
            raise Fault("invalid-output", f"{OUTPUT} should give one number for every item.")
        return dict(zip(ids, scores, strict=True))


def _items(
    dataset: Dataset, given: Predictions, label: tuple[str, ...]
) -> dict[str, dict[str, object]]:
    """Each answered row. A column that only shares a name with one of our keys gets a prefix."""
    frame = dataset.table.frame
    ours: dict[str, Texts] = {"id": dataset.ids, "prediction": given.values}
    ours["probability"] = given.probabilities or (None,) * len(dataset)
    if list(map(dataset.table.column, label)) != ["label"]:
        ours["label"] = dataset.labels
    taken = {
        name for name in frame if name in ours and dataset.table.text(name) != list(ours[name])
    }
    cells = frame.astype(object).where(frame.notna(), None)
    rows = cells.rename(columns={name: f"input_{name}" for name in taken}).to_dict("records")
    return {
        dataset.ids[at]: row | {key: column[at] for key, column in ours.items()}
        for at, row in enumerate(rows)
        if given.values[at] is not None
    }


@contextmanager
def maintainers_fault(part: str) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise HarnessError(
            f"the benchmark's {part} failed, so nothing was scored. {fault.reason}\n{fault.log}"
        ) from None
