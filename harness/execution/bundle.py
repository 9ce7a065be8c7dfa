"""The index of a bundle, a tar that also holds `code`, `environment`, `inputs` and `assets`."""

from typing import Literal

from audit.metrics.predictions import Predictions
from audit.report.run import Manifest, RunnerName
from audit.values import Value
from harness.config.fields import Name
from harness.config.rebuild import Limits

INDEX = "bundle.json"


class BundledData(Value):
    """One data set, in the order of its opaque ids. The nth has its inputs in `inputs/n`."""

    name: Name
    opaque_ids: tuple[str, ...]
    ids: tuple[str, ...]
    labels: tuple[str, ...] | None
    """Only for a public benchmark."""
    predictions: dict[int, Predictions]
    """What the audit obtained, by seed."""


class Bundle(Value):
    version: Literal[1] = 1
    submission: str
    fingerprint: str
    runner: RunnerName
    command: str
    output: Literal["predictions.csv", "predictions.jsonl"] = "predictions.csv"
    limits: Limits
    gpus: str | None
    data: tuple[BundledData, ...]
    manifest: Manifest
