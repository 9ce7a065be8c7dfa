"""The index of a bundle, a tar that also holds `code`, `environment`, `inputs` and `assets`."""

from typing import Annotated, Literal

from pydantic import Field

from audit.metrics.catalogue import MetricName
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.report.run import Manifest, RunnerName
from audit.values import Value
from harness.config.fields import Name
from harness.config.rebuild import Limits
from harness.config.repository import ScorePattern, Writes

INDEX = "bundle.json"


class BundledData(Value):
    """One data set, in the order of its opaque ids. The nth has its inputs in `inputs/n`."""

    name: Name
    fold: int | None = None
    """Counting from 1. A cross-validation has an entry for each fold, under one name."""
    opaque_ids: tuple[str, ...]
    ids: tuple[str, ...]
    labels: tuple[str, ...] | None
    """Only for a public benchmark."""
    predictions: dict[int, Predictions]
    """What the audit obtained, by seed."""
    rows: tuple[str, ...] = ()
    """The opaque ids in the order of the file, for `writes`."""
    printed: dict[int, str] = {}
    """By seed, in place of predictions, for `prints`."""


class AnswerColumns(Value):
    """What it takes to read predictions that have a column for each label or class."""

    metric: MetricName
    labels: tuple[str, ...]
    per_class: tuple[str, ...]
    classes: tuple[str, ...]

    @classmethod
    def of(cls, rule: Rule | None) -> "AnswerColumns | None":
        if rule is None or not (rule.labels or rule.per_class):
            return None
        return cls(**{name: getattr(rule, name) for name in cls.model_fields})

    @property
    def rule(self) -> Rule:
        return Rule(**self.model_dump())


class Bundle(Value):
    version: Literal[1, 2, 3] = 1
    """2 with `writes` or `prints`, 3 with `columns`, folds or masks: old releases would misread."""
    submission: str
    fingerprint: str
    runner: RunnerName
    command: str
    output: Annotated[str, Field(pattern=r"^[a-z]+(\.[a-z0-9]+)+$")] = "predictions.csv"
    with_files: bool = False
    """The run's predictions name masks, and the bundle's hold them."""
    writes: Writes | None = None
    prints: ScorePattern | None = None
    columns: AnswerColumns | None = None
    bounded: bool = False
    """Whether a printed score above 1 is a percentage."""
    limits: Limits
    gpus: str | None
    data: tuple[BundledData, ...]
    manifest: Manifest
