"""The case of an evaluation log, which has no `benchmarks.yaml` and no `submission.yaml`.

Its ledger lasts for one audit. The scores were seen when the log was made, so what counts is the
other runs in the folder and the looks that the author declares.
"""

import csv
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from audit.findings import Notes
from audit.scoring.predictions import Predictions
from harness.case import Case
from harness.config.benchmark import Benchmark, Benchmarks
from harness.config.project import Project, user_cache
from harness.config.submission import Claim, Submission
from harness.datasets import Dataset, Splits
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.logs import EvalLog, is_log, read_logs
from harness.formats.logs.checks import check_extent, check_headline, check_prompts
from harness.formats.table import Table
from harness.intake.terms import Terms
from harness.stages.consultation import reserve_look

TEAM = "authors"
# Tools keep their totals in single precision, or round them.
_HEADLINE_DECIMALS = 4


class _Scratch(Project):
    @property
    def cache(self) -> Path:
        return user_cache()


def holds_results(path: Path) -> bool:
    """Whether this is a log or a folder of them, and not a submission."""
    return is_log(path)


@contextmanager
def log_case(path: Path, terms: Terms) -> Iterator[Case]:
    runs = read_logs(path, terms.choice, Notes())
    log = _audited(path, runs, terms.model)
    if not log.higher_is_better:
        raise InputError(
            path,
            f"lower is better for {log.metric}, which an audit of logs cannot judge. Choose "
            "another --metric, or use `benchvet saturation`, `compare`, `reuse` and `scan`.",
        )
    others = [run for run in runs if run is not log and set(run.ids) == set(log.ids)]
    with tempfile.TemporaryDirectory(prefix="benchvet-") as scratch:
        case = _case(Path(scratch), log, terms, recorded=len(others) + 1)
        for check in (check_headline, check_extent, check_prompts):
            check(log, case.notes)
        for other in others:
            _record(case, other, log.ids)
        yield case


def _audited(path: Path, runs: Sequence[EvalLog], model: str | None) -> EvalLog:
    """The named model's latest run. With none named, the best of the fullest runs."""
    if model is None:
        return max(runs, key=lambda run: (len(run.items), run.value))
    if named := [run for run in runs if run.model == model]:
        return named[-1]
    models = listed(list(dict.fromkeys(run.model for run in runs)), 30)
    raise InputError(path, f"--model: it holds no {model!r}, only {models}.")


def _case(scratch: Path, log: EvalLog, terms: Terms, recorded: int) -> Case:
    name, has_text = log.task[:200] or "benchmark", any(log.texts)
    benchmark = Benchmark.model_validate(
        {
            "metric": "mean_score",
            "test": log.path,
            "label": "target",
            "text": ["text"] if has_text else [],
            "visibility": "public",
            "about": {"source": f"{log.source} log", "metric": log.metric},
        }
    )
    frame = pd.DataFrame({"id": log.ids, "text": log.texts, "target": log.targets})
    inputs = ("text",) if has_text else ()
    items = Dataset("test", Table(log.path, frame), log.ids, log.targets, None, inputs)

    scores = scratch / "predictions.csv"
    with scores.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "prediction"), *zip(log.ids, log.scores, strict=True)])
    headline = None if log.headline is None else f"{log.headline:.{_HEADLINE_DECIMALS}f}"
    submission = Submission(
        name=log.model[:200] or "model",
        benchmark=name,
        claim=Claim(score=headline),
        predictions={"test": scores},
        trained_on=terms.trained_on or None,
        consultations=terms.consultations and max(terms.consultations - recorded, 0),
        about=dict(log.terms),
    )
    project = _Scratch(scratch / "benchmarks.yaml", Benchmarks(benchmarks={name: benchmark}))
    return Case(
        project=project,
        benchmark=benchmark,
        data=Splits(items),
        submission=submission,
        folder=scratch,
        team=terms.team or TEAM,
        progress=terms.progress,
        from_log=True,
    )


def _record(case: Case, run: EvalLog, order: Sequence[str]) -> None:
    """Another run on the same items is another of the authors' looks."""
    scores = {item.id: None if item.score is None else str(item.score) for item in run.items}
    answers = Predictions(tuple(scores[key] for key in order))
    declared = {"name": run.model[:200], "claim": Claim(), "trained_on": None, "about": run.terms}
    rival = replace(case, submission=case.submission.model_copy(update=declared), notes=Notes())
    with reserve_look(rival) as look:
        look.record({"test": (answers,)}, answers.digest)
