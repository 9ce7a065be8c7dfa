"""Everything that a run needs, where the code has its own paths for its data and its results."""

from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.report.run import Manifest, TestLabels
from harness.case import Case
from harness.config.fields import DataFile
from harness.execution.expected import Expected, expected, shipped_copy
from harness.execution.fingerprint import extended
from harness.execution.outputs import Outputs
from harness.execution.preparation import Blinded, Preparation
from harness.execution.printed import CONTROL
from harness.execution.repository_terms import check_terms, labels_are_theirs, reads_of
from harness.execution.runs import OTHER_PLACEHOLDERS
from harness.execution.script import PRINTED, UNREAD, around
from harness.execution.written import output_name, read_written
from harness.formats.masks import SUFFIXES
from harness.formats.table import Table
from harness.hashing import digest, file_digest
from harness.items.blinding import asked_sets, link_tree
from harness.items.datasets import Dataset
from harness.items.own_columns import as_seen, given_ids, id_columns, renamed, with_placeholders
from harness.runners.interface import Fault, Job, Runner
from harness.runners.staging import copy_plain
from harness.runners.workspace import Workspace


class RepositoryPreparation(Preparation):
    def __init__(self, case: Case, runner: Runner, workspace: Workspace) -> None:
        self._reads = reads = reads_of(case)
        check_terms(case, reads)
        benchmark, data, writes = case.benchmark, case.data, case.submission.writes
        label = labels_are_theirs(case)
        self._test = [
            expected(case, read, data.test.table, benchmark.test, label=label)
            for read in (reads.test if reads else ())
        ]
        self._train = [
            expected(case, read, data.training.table, benchmark.training, label=True)
            for read in (reads.train if reads else ())
            if data.training and benchmark.training
        ]
        if not (writes or case.submission.prints or id_columns(benchmark, data.test.table)):
            self._test = list(map(_with_ids, self._test))
        replaced = dict.fromkeys(reads.paths if reads else (), "replaced by the benchmark's data")
        replaced |= {writes.path: "the output of an earlier run"} if writes else {}
        left_out = {case.folder.resolve() / path: why for path, why in replaced.items()}
        left_out |= {path.resolve(): why for path, why in left_out.items()}
        super().__init__(case, runner, workspace, left_out)

    @property
    def labels(self) -> TestLabels:
        if self.case.submission.prints:
            return "given"
        names = set(map(self.case.data.test.table.column, self.case.benchmark.label_columns))
        return "placeholders" if any(names & set(f.columns) for f in self._test) else "absent"

    @cached_property
    def blinded(self) -> dict[str, Blinded]:
        case, shared = self.case, self.workspace.folder()
        if train := case.data.train:
            seen = self.blinder().labelled(train, shared)
            self.blinder().write(seen, shared / "train")
            table = as_seen(case.benchmark, train, seen)
            self._place(self._train, table, shared, case.benchmark.train)
        make = self._with_labels if case.submission.prints else self._without_labels
        test = case.data.test
        asked = {"test": test, CONTROL: test} if case.submission.prints else asked_sets(case.data)
        if self.labels == "placeholders" and not case.benchmark.folds:
            asked = {**asked, OTHER_PLACEHOLDERS: asked["test"]}
        sets = {}
        for name, dataset in asked.items():
            link_tree(shared, folder := self.workspace.folder())
            sets[name] = make(name, dataset, folder)
        return sets

    def job(self, data: str, seed: int) -> Job:
        job, writes = super().job(data, seed), self.case.submission.writes
        output = output_name(writes) if writes else job.output
        output = PRINTED if self.case.submission.prints else output
        command = around(
            job.command,
            {file.path: self._name(file) for file in self._test + self._train},
            [file.path for file in self._test],
            self._reads.files if self._reads else None,
            writes.path if writes else None,
            output,
            masks=self._reads.label_files if self._reads else None,
            beside=SUFFIXES if job.with_files else (),
        )
        return replace(job, command=command, output=output)

    def read(self, left: Outputs, data: str, notes: Notes, rule: Rule | None) -> Predictions:
        if (writes := self.case.submission.writes) is None:
            return super().read(left, data, notes, rule)
        return read_written(
            left, writes, self.blinded[data].ids, self.blinded[data].rows, notes, rule
        )

    def explained(self, fault: Fault) -> Fault:
        reason, writes = fault.reason, self.case.submission.writes
        if self._test and fault.code == "run-failed" and UNREAD in fault.log:
            reason = f"The command never read {self._test[0].path}. Check the path under `reads`."
        elif self._test and fault.code == "run-failed" and self.labels == "absent":
            reason += " Its test file had no label column. `label: true` adds one of placeholders."
        elif writes:
            name = output_name(writes)
            reason = reason.replace(f"$BENCHVET_OUTPUT/{name}", name).replace(name, writes.path)
        return Fault(fault.code, reason, fault.log)

    def describe_code(self, manifest: Manifest) -> Manifest:
        """The layout may follow a file that is no part of the code, so it is spelt out."""
        keys = self.case.submission.model_dump(
            mode="json", include={"reads", "writes", "prints"}, exclude_defaults=True
        )
        laid_out = [(asdict(file), file in self._test) for file in self._test + self._train]
        config: dict[str, JsonValue] = manifest.config | keys | {"layout": digest(laid_out)}
        parts = {"config": digest([config, manifest.declared])}
        return extended(super().describe_code(manifest), parts, config=config)

    def _without_labels(self, name: str, dataset: Dataset, folder: Path) -> Blinded:
        blinder, train = self.blinder(dataset.labels), self.case.data.train
        ids, order = given_ids(blinder, dataset, train), blinder.order(dataset)
        seen = blinder.unlabelled(dataset, ids, folder)
        blinder.write(seen.iloc[order], folder / "test")
        table, rows = renamed(blinder, dataset, train, seen), [ids[row] for row in order]
        first = int(name == OTHER_PLACEHOLDERS)
        table = with_placeholders(
            table, self.case.benchmark.label_columns, self.case.data.test, train, first
        )
        if not table.find("id"):
            table = replace(table, frame=table.frame.assign(id=rows))
        self._place(self._test, table, folder)
        return Blinded(folder, ids, rows)

    def _with_labels(self, name: str, dataset: Dataset, folder: Path) -> Blinded:
        benchmark, source = (
            self.case.benchmark,
            None if name == CONTROL else self.case.benchmark.test,
        )
        if name == CONTROL:
            table = with_placeholders(
                dataset.table, benchmark.label_columns, dataset, self.case.data.train
            )
            dataset = replace(dataset, table=table)
        seen = self.blinder().labelled(dataset, folder)
        self.blinder().write(seen, folder / "test")
        self._place(self._test, as_seen(benchmark, dataset, seen), folder, source)
        return Blinded(folder, list(dataset.ids))

    def _place(
        self, files: list[Expected], table: Table, folder: Path, source: DataFile | None = None
    ) -> None:
        """`source` is the benchmark's file, if the run may see all of it."""
        for file in files:
            if source and self._is_whole(file, table, source):
                copy_plain(source.path, folder / self._name(file))
            else:
                file.write(table, folder / self._name(file))

    def _is_whole(self, file: Expected, table: Table, source: DataFile) -> bool:
        """Whether the repository's own copy is the data as it stands, byte for byte."""
        case, benchmark = self.case, self.case.benchmark
        reads = self._reads.test + self._reads.train if self._reads else ()
        as_shipped = any(r.path == file.path and r.model_fields_set == {"path"} for r in reads)
        # A rehearsal's rows are all from the training file.
        parted = source.where or case.data.test.table.path != benchmark.test.path
        if parted or benchmark.hidden or benchmark.files or benchmark.label_files or not as_shipped:
            return False
        copy = shipped_copy(case, file.path)
        return table.path == source.path and bool(
            copy and file_digest(copy) == file_digest(source.path)
        )

    def _name(self, file: Expected) -> str:
        return f"{(self._test + self._train).index(file)}-{Path(file.path).name}"


def _with_ids(file: Expected) -> Expected:
    """For code that writes `predictions.csv`, which needs them."""
    header = file.style.header and ("id", *file.style.header)
    return replace(file, columns=("id", *file.columns), style=replace(file.style, header=header))
