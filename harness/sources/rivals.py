"""Obtains the answers of other models: baselines, and independent implementations."""

from dataclasses import replace
from pathlib import Path

from audit.findings import Notes
from audit.report.run import RunnerName
from harness.case import Case, Entrant
from harness.config.evidence import Reimplementation
from harness.config.submission import FILE_NAME, Submission, read_submission
from harness.items.datasets import Splits
from harness.ledger.consultation import reserve_look
from harness.ledger.entry import timestamp
from harness.sources.code import Obtained, rerun


def baselines(case: Case, runner: RunnerName) -> dict[str, Entrant]:
    """The maintainer's comparators. They are fixed, so they are nobody's consultation."""
    found = {}
    for name, path in case.benchmark.baselines.items():
        rival = rival_case(case, name, path)
        obtained = rerun(rival, runner, reuse=True)
        if failure := obtained.record.failure:
            case.notes.skip(
                f"score.comparisons.{name}",
                f"The baseline gave no predictions: {failure.reason}",
                "Mend the baseline. This is no fault of the submission.",
            )
            continue
        found[name] = _entrant(replace(rival, team="baseline"), obtained)
    return found


def rival_case(case: Case, name: str, path: Path) -> Case:
    """The same benchmark with another submission, whose findings are its own."""
    benchmark = case.submission.benchmark
    if (path / FILE_NAME).is_file():
        rival = read_submission(path).model_copy(update={"name": name, "benchmark": benchmark})
        return replace(case, submission=rival, folder=path, notes=Notes())
    rival = Submission(name=name, benchmark=benchmark, predictions={"test": path})
    return replace(case, submission=rival, folder=path.parent, notes=Notes())


def reimplementations(case: Case, runner: RunnerName) -> dict[str, Entrant]:
    """Independent code that the submission offers. Its score is shown, so each is a look."""
    found = {}
    for offer in case.submission.evidence:
        if not isinstance(offer, Reimplementation):
            continue
        other = rival_case(case, offer.name, offer.submission)
        other = replace(other, data=Splits(case.data.test, case.data.train))
        with reserve_look(other) as look:
            obtained = rerun(other, runner) if look.granted else None
            if obtained and look.record(obtained.answers, obtained.fingerprint):
                found[offer.name] = _entrant(other, obtained)
    return found


def _entrant(case: Case, obtained: Obtained) -> Entrant:
    return Entrant(case.submission.name, case.team, timestamp(), obtained.answers, case.submission)
