"""The answers of other models: baselines, and independent implementations."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from audit.data import Answers
from audit.findings import Checked, Notes
from audit.report.run import RunnerName
from harness.case import Case, Entrant
from harness.config.evidence import Reimplementation
from harness.config.submission import FILE_NAME, Submission, read_submission
from harness.errors import InputError
from harness.ledger.consultation import reserve_look
from harness.ledger.entry import timestamp
from harness.sources import answer
from harness.sources.predictions import read_submitted


def baselines(case: Case, runner: RunnerName) -> Checked[dict[str, Entrant]]:
    """The maintainer's comparators. They are fixed, so they are nobody's consultation."""
    notes, found = Notes(), {}
    for name, path in case.benchmark.baselines.items():
        rival = _rival(case, name, path)
        response = answer(rival, runner, reuse=True).result
        if failure := response.record.failure:
            notes.skip(
                f"score.comparisons.{name}",
                f"The baseline gave no predictions: {failure.reason}",
                "Mend the baseline. This is no fault of the submission.",
            )
        else:
            found[name] = Entrant(
                name,
                "baseline",
                timestamp(),
                response.answers,
                rival.submission,
                response.record.seed_matters is False,
            )
    return notes.checked(found)


def reimplementations(case: Case) -> list[Case]:
    """Independent code that the submission offers, once its files are known to be there."""
    offers = (offer for offer in case.submission.evidence if isinstance(offer, Reimplementation))
    data = replace(case.data, further={}, reserve=None)
    others = [replace(_rival(case, offer.name, offer.submission), data=data) for offer in offers]
    for other in others:
        read_submitted(other, Notes())
    return others


def consult(others: Sequence[Case], runner: RunnerName) -> dict[str, Answers]:
    """Their scores are shown, so each is a look."""
    found = {}
    for other in others:
        with reserve_look(other) as look:
            response = answer(other, runner).result if look.granted else None
            if response and look.record(response.answers, response.fingerprint):
                found[other.submission.name] = response.answers
    return found


def _rival(case: Case, name: str, path: Path) -> Case:
    """The same benchmark with another submission, whose findings are its own."""
    benchmark = case.submission.benchmark
    if (path / FILE_NAME).is_file():
        rival = read_submission(path).model_copy(update={"name": name, "benchmark": benchmark})
        if rival.prints:
            raise InputError(path / FILE_NAME, "prints: a comparison needs answers. Use `writes`.")
        return replace(case, submission=rival, folder=path)
    rival = Submission(name=name, benchmark=benchmark, predictions={"test": path})
    return replace(case, submission=rival, folder=path.parent)
