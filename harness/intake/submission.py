"""The case of a submission to a configured benchmark."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness.case import Case
from harness.config.project import Project
from harness.config.submission import FILE_NAME, Submission, read_submission
from harness.intake.locations import open_submission
from harness.intake.model import terms_of
from harness.intake.options import AuditOptions
from harness.items.datasets import load_splits
from harness.ledger.reserve import set_aside
from harness.models.questions import validate_prompt


@contextmanager
def submission_case(project: Project, source: str, options: AuditOptions) -> Iterator[Case]:
    with open_submission(source) as folder:
        yield case_of(project, folder, read_submission(folder), options)


def case_of(project: Project, folder: Path, submission: Submission, options: AuditOptions) -> Case:
    benchmark = project.benchmark(submission.benchmark, asked_by=folder / FILE_NAME)
    data = set_aside(project, submission.benchmark, load_splits(benchmark))
    further = {
        name: dataset
        for name, dataset in data.further.items()
        if options.final or not benchmark.further[name].final_only
    }
    added: dict[str, object] = {}
    if options.trained_on:
        added["trained_on"] = (*(submission.trained_on or ()), *options.trained_on)
    if submission.model and benchmark.prompt:
        added["about"] = submission.about | terms_of(submission.model, benchmark.prompt)
    if options.consultations is not None:
        added["consultations"] = options.consultations
    case = Case(
        project=project,
        benchmark=benchmark,
        data=replace(data, further=further),
        submission=submission.model_copy(update=added),
        folder=folder,
        team=options.team or submission.team or submission.name,
        progress=options.progress,
        choice=options.choice,
        hf_token=options.hf_token,
        by_name=options.by_name,
        send_private_items=options.send_private_items,
    )
    if submission.model:
        validate_prompt(case)
    return case
