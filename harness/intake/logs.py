"""The case of a finished run, which has no `benchmarks.yaml` and no `submission.yaml`.

Its ledger lasts for one audit. The scores were seen when the log was made, so what counts is the
other runs beside it and the looks that the author declares.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from audit.findings import Notes
from harness.case import Case
from harness.config.benchmark import Benchmark
from harness.config.benchmarks_file import Benchmarks
from harness.config.project import FILE_NAME, Project, user_cache
from harness.config.submission import Claim, Submission
from harness.formats.logs import EvalLog
from harness.formats.table import Table
from harness.intake.options import AuditOptions
from harness.intake.runs import Run
from harness.items.datasets import Dataset, Splits
from harness.ledger.consultation import reserve_look

# Tools keep their totals in single precision, or round them.
_HEADLINE_DECIMALS = 4


class _Scratch(Project):
    @property
    def cache(self) -> Path:
        return user_cache()


@contextmanager
def run_case(
    run: Run, others: Sequence[Run], options: AuditOptions, notes: Notes
) -> Iterator[Case]:
    benchmark, data = _benchmark(run)
    with tempfile.TemporaryDirectory(prefix="benchvet-") as scratch:
        folder = Path(scratch)
        recorded = 1 + sum(other.team == run.team for other in others)
        submission = _submission(run.log, options, recorded)
        config = Benchmarks(benchmarks={submission.benchmark: benchmark})
        case = Case(
            project=_Scratch(folder / FILE_NAME, config),
            benchmark=benchmark,
            data=Splits(data),
            submission=submission,
            folder=folder,
            team=run.team,
            progress=options.progress,
            log=notes.checked(run.log),
            rerun=options.rerun,
            send_private_items=options.send_private_items,
        )
        for other in others:
            _record(case, other)
        yield case


def _benchmark(run: Run) -> tuple[Benchmark, Dataset]:
    log = run.log
    texts = _text_columns(log) if any(log.texts) else {}
    inputs = tuple(texts)
    about = {"source": log.source, "metric": log.metric, "subtasks": ", ".join(log.subtasks)}
    benchmark = Benchmark.model_validate(
        {
            "metric": log.rule.metric,
            "test": log.path,
            "label": "target",
            "group": run.groups and "group",
            "text": inputs,
            "visibility": "public",
            "about": {key: value for key, value in about.items() if value},
        }
    )
    cells = {"id": log.ids, **texts, "target": log.labels, "group": run.groups}
    table = Table(log.path, pd.DataFrame(cells))
    return benchmark, Dataset("test", table, log.ids, log.labels, run.groups, inputs)


def _text_columns(log: EvalLog) -> dict[str, list[Any]]:
    """Each field and the choices, apart, so that one can be found without the others."""
    fields = zip_longest(*(item.fields for item in log.items), fillvalue="")
    columns: dict[str, list[Any]] = {f"text{n or ''}": list(f) for n, f in enumerate(fields)}
    return columns | ({"choices": list(map(list, log.choices))} if any(log.choices) else {})


def _submission(log: EvalLog, options: AuditOptions, recorded: int) -> Submission:
    headline = None if log.headline is None else f"{log.headline:.{_HEADLINE_DECIMALS}f}"
    return Submission(
        name=log.model[:200] or "model",
        benchmark=log.task[:200] or "benchmark",
        claim=Claim(score=headline),
        predictions={"test": log.path},
        trained_on=options.trained_on or None,
        consultations=options.consultations and max(options.consultations - recorded, 0),
        about=dict(log.terms),
    )


def _record(case: Case, run: Run) -> None:
    answers = run.log.predictions(case.data.test.ids)
    other = Submission(
        name=run.log.model[:200] or "model",
        benchmark=case.submission.benchmark,
        predictions={"test": run.log.path},
        about=dict(run.log.terms),
    )
    with reserve_look(replace(case, submission=other, team=run.team)) as look:
        look.record({"test": (answers,)}, answers.digest)
