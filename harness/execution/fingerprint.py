"""The named parts of a fingerprint. Changing what any holds needs a new `fingerprint_version`."""

from collections.abc import Mapping

from pydantic import JsonValue

from audit.report.run import Manifest
from harness.case import Case
from harness.hashing import digest
from harness.items.datasets import Dataset

DECLARED = (
    *("prompt", "prompts", "decoding", "retrieval", "api", "model", "model_version", "model_date"),
    *("api_model", "scorer_version", "firmware", "device_firmware"),
)
"""The keys of `about` that belong in the manifest."""
_SCORING = {"metric", "positive", "threshold", "score_by", "extract", "group"}
_CLINICAL = {"uncertain", "event", "events", "specificity"}


def fingerprint(manifest: Manifest) -> str:
    return digest([manifest.fingerprint_version, manifest.parts])


def describe_case(case: Case, scorer_digest: str | None = None) -> Manifest:
    """The manifest of everything but the code and its environment."""
    benchmark, submission = case.benchmark, case.submission
    sets = case.data.held_out | ({"train": case.data.train} if case.data.train else {})
    declared = {
        key: about[key]
        for about in (benchmark.about, submission.about)
        for key in DECLARED
        if key in about
    }
    if benchmark.scorer and benchmark.scorer.version:
        declared["scorer_version"] = benchmark.scorer.version
    config: dict[str, JsonValue] = benchmark.model_dump(mode="json", include=_SCORING)
    # Only where they are set, so that a benchmark without them keeps its fingerprint.
    config |= benchmark.model_dump(mode="json", include=_CLINICAL, exclude_defaults=True)
    if benchmark.label_files:
        config |= benchmark.model_dump(mode="json", include={"masks"})
    if (rule := benchmark.rule()).samples:
        config |= {"samples": rule.samples, "k": rule.k}
    if submission.rerunnable:
        config |= benchmark.limits.model_dump(include={"memory", "cpus", "timeout", "processes"})
        config |= {"run": submission.run, "keep_order": benchmark.keep_order}
    if benchmark.folds and (folding := case.data.folding):
        dealt = digest([folding.names(folding.folds), folding.names(folding.regrouped)])
        keys = benchmark.folds.model_dump(mode="json", exclude_defaults=True)
        config |= {"folds": keys, "rows_of_folds": sealed(case, "folds", dealt)}
    labels = digest({name: dataset.labels for name, dataset in sets.items()})
    parts = {
        "inputs": digest({name: _inputs(dataset) for name, dataset in sets.items()}),
        "labels": sealed(case, "labels", labels),
        "config": digest([config, declared]),
    }
    if scorer_digest:
        parts["scorer"] = scorer_digest
    return Manifest(parts=parts, config=config, declared=declared)


def extended(manifest: Manifest, parts: Mapping[str, str], **facts: object) -> Manifest:
    return manifest.model_copy(update={"parts": {**manifest.parts, **parts}, **facts})


def sealed(case: Case, purpose: str, hashed: str) -> str:
    """Keyed for a private benchmark. A public one gives the same value on every machine."""
    if case.benchmark.visibility == "private":
        return case.project.keyed_hash(purpose, hashed.encode())
    return digest([purpose, hashed])


def _inputs(dataset: Dataset) -> str:
    columns = [(name, digest(dataset.table.text(name))) for name in dataset.input_columns]
    external = (name for name, kind in dataset.kinds.items() if kind.external)
    contents = [content or None for name in external for content in dataset.identify(name)]
    return digest([dataset.ids, dataset.groups, dataset.table.is_json, columns, contents])
