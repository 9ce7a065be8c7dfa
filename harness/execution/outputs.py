"""The folder that a run leaves. Everything that a run wrote is read through here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from harness.errors import InputError
from harness.formats.masks import with_masks
from harness.formats.predictions import align
from harness.formats.table import Table, read_table
from harness.runners.interface import Ending, Fault, Job, Runner
from harness.runners.workspace import Workspace


@dataclass(frozen=True)
class Outputs:
    folder: Path
    name: str
    """Of the table, which has a row for each item."""
    ending: Ending
    with_files: bool = False
    """Its answers are the paths of masks in the folder."""

    def table(self) -> Table:
        return read_table(self.folder / self.name)

    def predictions(
        self, ids: Sequence[str], notes: Notes, rule: Rule | None = None
    ) -> Predictions:
        return self.loaded(align(self.table(), ids, notes, rule))

    def loaded(self, given: Predictions) -> Predictions:
        """With the content of the files that the answers name."""
        if not self.with_files:
            return given
        try:
            return with_masks(given, self.folder / self.name, self.folder)
        except InputError as error:
            reason = "The run's predictions should be the paths of masks that it left beside them."
            raise Fault("invalid-output", reason, f"{self.name}: {error.problem}") from None


@contextmanager
def outputs_of(
    runner: Runner, environment: str, job: Job, workspace: Workspace
) -> Iterator[Outputs]:
    """Run the job. What cannot be read from its outputs is its fault, and no bad input."""
    with TemporaryDirectory(dir=workspace.folder()) as folder:
        ending = runner.run(environment, job, Path(folder, job.output))
        try:
            yield Outputs(Path(folder), job.output, ending, job.with_files)
        except InputError as error:
            # The problem may quote the file, and so whatever the run chose to copy into it.
            reason = (
                f"{job.output} is not a table of this data set's ids and {Path(job.output).stem}."
            )
            raise Fault("invalid-output", reason, f"{job.output}: {error.problem}") from None
