"""Records of looks that other tools kept: Kaggle, MLflow, Weights & Biases and plain tables."""

import math
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import pandas as pd

from harness.config.fields import suggestion
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.limits import open_text, peek, require_file
from harness.formats.table import Table, read_table

KAGGLE_PAGE = 20
WANDB_SAMPLE = 500
_NAMES = ("candidate", "submission", "name", "model", "run")
_TIMES = ("date", "time", "timestamp", "created", "start_time")


@dataclass(frozen=True)
class Sighting:
    """One look that another tool recorded."""

    candidate: str
    score: float | None
    time: datetime | None
    identity: tuple[object, ...]
    """The same in every export that holds this look."""
    team: str | None = None


@dataclass(frozen=True)
class History:
    source: Literal["kaggle", "mlflow", "wandb", "table"]
    sightings: list[Sighting]
    lossy: str | None = None
    """Why there were probably more looks than these, and how to get them all."""


def read_history(path: Path, metric: str | None = None, experiment: str | None = None) -> History:
    """`metric` names the test score where there are several. `experiment` is an MLflow id."""
    if path.is_dir():
        return _mlflow_folder(path, metric, experiment)
    require_file(path)
    if peek(path).startswith("SQLite format 3"):
        return _mlflow_store(path, metric, experiment)
    table = read_table(path)
    if _joined(table, "publicScore") and _joined(table, "fileName"):
        return _kaggle(table, metric)
    if table.find("run_id") and any(str(name).startswith("metrics.") for name in table.frame):
        return _mlflow_export(table, metric, experiment)
    if "_step" in table.frame:
        return _wandb(table, metric)
    return _plain(table, metric)


def _joined(table: Table, name: str) -> str | None:
    """The header that means `name`, whether or not its words are run together."""
    return table.find(name) or table.find(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))


def _kaggle(table: Table, metric: str | None) -> History:
    column = table.column(metric or _joined(table, "publicScore") or "")
    rows = zip(
        _texts(table, _joined(table, "fileName")),
        _scores(table, column),
        _times(table, "date"),
        strict=True,
    )
    # A submission that failed has no score, and showed nothing.
    sightings = [
        Sighting(
            name or "unnamed", score, time, (name, time and int(time.timestamp()), _rough(score))
        )
        for name, score, time in rows
        if score is not None
    ]
    cut = "Kaggle lists 20 submissions a page. Import the other pages too."
    return History("kaggle", sightings, cut if len(table) == KAGGLE_PAGE else None)


def _mlflow_export(table: Table, metric: str | None, experiment: str | None) -> History:
    keys = [name.removeprefix("metrics.") for name in table.frame if name.startswith("metrics.")]
    key = _choose(table.path, keys, metric and metric.removeprefix("metrics."))
    runs = table.text("run_id")
    rows = zip(
        runs,
        _texts(table, "tags.mlflow.runName"),
        _scores(table, f"metrics.{key}"),
        _times(table, "end_time"),
        table.text("experiment_id") if experiment else [None] * len(runs),
        strict=True,
    )
    sightings = [
        Sighting(name or run, score, time, (run, key, _rough(score)))
        for run, name, score, time, within in rows
        if score is not None and within == experiment
    ]
    lossy = "MLflow's CSV keeps only each run's last value. Import mlflow.db or mlruns for all."
    return History("mlflow", sightings, lossy)


def _mlflow_store(path: Path, metric: str | None, experiment: str | None) -> History:
    # Deleted runs stay in: their scores were seen all the same.
    query = """SELECT key, run_uuid, name, iif(is_nan, NULL, value), timestamp
        FROM metrics JOIN runs USING (run_uuid)
        WHERE ?1 IS NULL OR CAST(experiment_id AS TEXT) = ?1 ORDER BY timestamp, step"""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as store:
            return _mlflow(path, store.execute(query, [experiment]).fetchall(), metric)
    except sqlite3.DatabaseError as error:
        raise InputError(path, f"is not a readable MLflow store ({error}).") from None


def _mlflow_folder(path: Path, metric: str | None, experiment: str | None) -> History:
    points = []
    for pattern in ("metrics", "*/metrics", "*/*/metrics", ".trash/*/*/metrics"):
        for folder in sorted(path.glob(pattern)):
            run = folder.absolute().parent
            # A logged model's folder repeats the metrics of its run.
            if run.parent.name == "models" or experiment not in (None, run.parent.name):
                continue
            tag = run / "tags" / "mlflow.runName"
            name = peek(tag).strip() if tag.is_file() else None
            for file in filter(Path.is_file, sorted(folder.rglob("*"))):
                key = file.relative_to(folder).as_posix()
                points += [(key, run.name, name, *point) for point in _metric_file(file)]
    return _mlflow(path, points, metric)


def _metric_file(path: Path) -> list[tuple[float, int]]:
    with open_text(path) as lines:
        rows = [line.split() for line in lines if line.strip()]
    try:
        return [(float(row[1]), int(row[0])) for row in rows]
    except (ValueError, IndexError):
        raise InputError(path, "is not an MLflow metric: lines of `time value step`.") from None


def _mlflow(
    path: Path, points: Sequence[tuple[str, str, str | None, float | None, int]], metric: str | None
) -> History:
    if not points:
        raise InputError(path, "holds no MLflow metrics. Check the path and any --experiment.")
    wanted = _choose(path, {point[0] for point in points}, metric)
    try:
        sightings = [
            Sighting(
                name or run,
                score,
                datetime.fromtimestamp(time / 1000, UTC) if time else None,
                (run, key, _rough(score)),
            )
            for key, run, name, score, time in points
            if key == wanted and score is not None and math.isfinite(score)
        ]
    except (ValueError, OverflowError, TypeError):
        raise InputError(path, f"{wanted} has a value or time that is not valid.") from None
    return History("mlflow", sightings)


def _wandb(table: Table, metric: str | None) -> History:
    key = _choose(table.path, [name for name in table.frame if not name.startswith("_")], metric)
    steps, clock = _scores(table, "_step"), _times(table, "_timestamp")
    sightings = [
        Sighting(
            f"step {step or 0:.0f}",
            score,
            time,
            (step, time and round(time.timestamp()), key, _rough(score)),
        )
        for step, time, score in zip(steps, clock, _scores(table, key), strict=True)
        if score is not None
    ]
    sampled = "`history()` samples 500 steps. Export `scan_history()` for all of them."
    return History("wandb", sightings, sampled if len(table) == WANDB_SAMPLE else None)


def _plain(table: Table, metric: str | None) -> History:
    if table.find("item"):
        raise InputError(table.path, "has a row for each item. Give one row for each evaluation.")
    name = next(filter(None, map(table.find, _NAMES)), None)
    time = next(filter(None, map(table.find, _TIMES)), None)
    others = [column for column in table.frame if column not in (name, time, table.find("team"))]
    column = table.column(metric) if metric else table.find("score")
    if column is None and (others or name is None):
        column = _choose(table.path, others, None)
    names = _texts(table, name)
    if any(names) and None in names:
        raise InputError(
            table.path,
            f"data row {names.index(None) + 1} has no {name}. Name it, or remove it if it is no "
            "evaluation, as a total is not.",
        )
    rows = zip(
        names,
        _scores(table, column) if column else [None] * len(table),
        _times(table, time),
        _texts(table, "team"),
        strict=True,
    )
    sightings = [
        Sighting(candidate or "unnamed", score, when, (team, candidate, when, _rough(score)), team)
        for candidate, score, when, team in rows
    ]
    return History("table", sightings)


def _choose(path: Path, keys: Iterable[str], metric: str | None) -> str:
    known = sorted(keys)
    if metric is not None:
        if metric not in known:
            raise InputError(path, f"--metric: there is no {metric!r}. {suggestion(metric, known)}")
        return metric
    tests = [key for key in known if re.search(r"(?i)(?<![a-z])test", key)] or known
    if len(tests) != 1:
        raise InputError(path, f"name the test score with --metric. It has: {listed(known, 30)}.")
    return tests[0]


def _rough(score: float | None) -> str:
    """Exports differ in the last digits."""
    return "" if score is None else f"{score:.9g}"


def _scores(table: Table, column: str) -> list[float | None]:
    return [None if math.isnan(score) else score for score in table.numbers(column).tolist()]


def _texts(table: Table, column: str | None) -> Sequence[str | None]:
    if column is None or table.find(column) is None:
        return [None] * len(table)
    return [cell.strip() or None for cell in table.text(column)]


def _times(table: Table, column: str | None) -> Sequence[datetime | None]:
    if column is None or table.find(column) is None:
        return [None] * len(table)
    return [None if pd.isna(t) else t.to_pydatetime(warn=False) for t in table.dates(column)]
