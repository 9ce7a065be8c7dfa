"""Turns a benchmark's rows into the finished texts that lm-eval is given."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from audit.metrics.catalogue import METRICS
from harness.case import Case
from harness.config.benchmark import Benchmark
from harness.config.prompt import Prompt
from harness.errors import InputError
from harness.items.choices import read_choices
from harness.items.datasets import Dataset
from harness.items.templates import fill

Question = dict[str, Any]


def prompt_of(case: Case) -> Prompt:
    """The benchmark's prompt, if a model can be audited with it."""
    benchmark, train = case.benchmark, case.data.training
    if folding := case.data.folding:
        train = folding.rows(min((fold.train for fold in folding.folds), key=sum), "train")
    prompt, metric = benchmark.prompt, METRICS[benchmark.metric]
    if prompt is None:
        problem = (
            "prompt: a submission that is only a model needs this, to say how to ask it. "
            'Add one like {text: "Q: {{ question }}\\nA:"}.'
        )
    elif metric.reads in ("probability", "risk"):
        problem = f"metric: {metric.title} needs probabilities, and a model gives only answers."
    elif case.rule.samples == "pass_at_k" and benchmark.k > 1:
        problem = f"k: pass@{benchmark.k} needs samples, and a model gives one greedy answer."
    elif prompt.shots > len(train or ()):
        problem = f"prompt.shots: examples come from `train`, which has {len(train or ())} rows."
    else:
        return prompt
    raise InputError(case.project.path, f"benchmarks.{case.submission.benchmark}.{problem}")


def validate_prompt(case: Case) -> None:
    """A slip in a suite's last task should not come to light after hours on the others."""
    prompt, train = prompt_of(case), case.data.training
    for dataset in case.data.held_out.values():
        questions(case.benchmark, prompt, dataset)
    if train and prompt.shots:
        examples(case.benchmark, prompt, train)


def questions(benchmark: Benchmark, prompt: Prompt, dataset: Dataset) -> list[Question]:
    """They hold nothing that depends on which item has which label."""
    asked: list[Question] = [{"text": text} for text in _texts(prompt, dataset)]
    if prompt.choices:
        for one, choices in zip(
            asked, read_choices(benchmark, dataset, dataset.table), strict=True
        ):
            one |= {"choices": choices.texts, "names": choices.names}
    return asked


def examples(benchmark: Benchmark, prompt: Prompt, train: Dataset) -> list[Question]:
    """Every training row, in order, since lm-eval draws its examples by position."""
    table, texts = train.table, _texts(prompt, train)
    if prompt.choices:
        pairs = zip(texts, read_choices(benchmark, train, table), strict=True)
        return [{"text": text, "choices": one.texts, "target": one.right} for text, one in pairs]
    if prompt.target:
        targets = fill(prompt.target, table, tuple(table.frame), "prompt.target")
    else:
        targets = table.text(benchmark.label_name)
    return [{"text": text, "target": target} for text, target in zip(texts, targets, strict=True)]


def write_lines(path: Path, rows: Iterable[object]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    path.chmod(0o644)


def _texts(prompt: Prompt, dataset: Dataset) -> list[str]:
    table = dataset.table
    texts = fill(prompt.text, table, dataset.input_columns, "prompt.text")
    if "" in texts:
        row = table.frame.index[texts.index("")] + 1
        raise InputError(table.path, f"prompt.text: it is empty for data row {row}.")
    return texts
