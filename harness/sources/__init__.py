"""Where answers come from."""

from audit.findings import Checked, Notes
from audit.report.run import RunnerName
from harness.case import Case
from harness.execution.preparation import Preparation
from harness.execution.repository import RepositoryPreparation
from harness.execution.session import Session
from harness.models.preparation import ModelPreparation
from harness.sources import code, log, model, predictions, repository, rerun
from harness.sources.interface import Response, Source
from harness.sources.usable import without_unusable

SOURCES: tuple[Source, ...] = (rerun, log, model, repository, code, predictions)
"""The first that applies gives the answers."""


def source_of(case: Case) -> Source:
    return next(source for source in SOURCES if source.applies(case))


def answer(case: Case, runner: RunnerName, *, reuse: bool = False) -> Checked[Response]:
    notes = Notes()
    response = notes.take(source_of(case).answer(case, runner, reuse=reuse))
    return notes.checked(response if case.from_log else without_unusable(case, response, notes))


def prepare(session: Session) -> Preparation:
    """For commands that run a submission outside an audit."""
    kinds = ((model, ModelPreparation), (repository, RepositoryPreparation))
    kind = next((kind for source, kind in kinds if source.applies(session.case)), Preparation)
    return kind(session.case, session.runner, session.workspace)
