"""Hands the unlabelled items to a team whose model cannot be rerun, and records that."""

from pathlib import Path

import pandas as pd

from audit.findings import Finding, Notes, under_policy
from audit.label_leaks.assess import note_giveaways
from audit.reuse.result import ChainHead
from audit.values import Value
from harness.config.project import Project
from harness.errors import InputError
from harness.hashing import digest
from harness.items.blinding import Blinder, asked_sets, visible_columns
from harness.items.datasets import Dataset, each_label
from harness.ledger.entry import Entry
from harness.ledger.outside import recording
from harness.ledger.reserve import sealed_splits


class Exposure(Value):
    benchmark: str
    data: str
    team: str
    n: int
    path: str | None = None
    """Null when nothing was written, because an input gives the label away."""
    folds: str | None = None
    """Of a cross-validation: the file that gives each id's fold."""
    folds_withheld: bool = False
    """The benchmark is private, and its folds were balanced by label."""
    ledger: ChainHead | None = None
    findings: tuple[Finding, ...] = ()


def export_inputs(project: Project, name: str, data: str, team: str, folder: Path) -> Exposure:
    """The items keep the benchmark's own ids, which a file of predictions must use."""
    benchmark, splits = project.benchmark(name), sealed_splits(project, name)
    asked = asked_sets(splits)
    if data not in asked:
        raise InputError("--data", f"{name} has no data named {data!r}. Known: {', '.join(asked)}.")
    dataset, as_json = asked[data], asked[data].table.is_json
    path = folder / ("test.jsonl" if as_json else "test.csv")
    folding, folds = splits.folding if data == "test" else None, folder / "folds.csv"
    private = benchmark.visibility == "private" or benchmark.feedback != "full"
    # Dealing by label follows a known order, from which the labels can be worked out again.
    withheld = bool(private and folding and folding.by_label)
    folding = None if withheld else folding
    for taken in filter(Path.exists, [path, folds] if folding else [path]):
        raise InputError(
            taken, "already exists, and may be the labelled file. Choose another --out."
        )
    notes = Notes()
    for one in each_label(benchmark, dataset):
        note_giveaways(one, visible_columns(benchmark, dataset), benchmark.extract.label, notes)
    findings = under_policy(notes.findings, benchmark.severity, benchmark.waive)
    unsent = Exposure(benchmark=name, data=data, team=team, n=len(dataset), findings=findings)
    if any(finding.fails for finding in findings):
        return unsent
    folder.mkdir(parents=True, exist_ok=True)
    # The record comes first, so that no crash leaves items handed out and unrecorded.
    head = record_exposure(project, name, dataset, team)
    key = project.keyed_hash("inputs", digest([name, team]).encode())
    Blinder(benchmark, key, as_json).write_test(dataset, folder, own_ids=True)
    if folding:
        table = pd.DataFrame({"id": folding.whole.ids, "fold": folding.names(folding.folds)})
        if private and benchmark.folds and benchmark.folds.by:
            # A fold may bear its subject's name, which test.csv hides. So may the order of names.
            shuffled = sorted(set(table.fold), key=lambda fold: digest([key, fold]))
            table["fold"] = table.fold.map({fold: n for n, fold in enumerate(shuffled, 1)})
        table.to_csv(folds, index=False, lineterminator="\n")
    sent = {"path": str(path), "folds": str(folds) if folding else None, "ledger": head}
    return unsent.model_copy(update={**sent, "folds_withheld": withheld})


def record_exposure(project: Project, name: str, dataset: Dataset, team: str) -> ChainHead:
    with recording(project, name, dataset.name) as (ledger, lineage):
        detail = {"note": f"{len(dataset):,} items were exported."}
        items = lineage.today.name
        ledger.append([Entry(kind="look", items=items, team=team, source="inputs", detail=detail)])
        return ledger.head()
