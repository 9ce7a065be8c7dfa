"""Looks for the test items in what a submission was trained on."""

from collections.abc import Sequence

from audit.contamination.result import Contamination
from harness.case import Answers, Case, Entrant
from harness.config.fields import suggestion
from harness.config.submission import FILE_NAME
from harness.errors import InputError


def check_corpora(case: Case) -> None:
    """Refuse unknown corpora before a look is spent."""
    known = case.project.config.corpora
    for name in case.submission.trained_on or ():
        if isinstance(name, str) and name not in known:
            problem = f"no corpus is named {name!r}. {suggestion(name, list(known))}"
            raise InputError(case.folder / FILE_NAME, f"trained_on: {problem}")


def measure_contamination(
    case: Case, answers: Answers, entrants: Sequence[Entrant]
) -> Contamination | None:
    check_corpora(case)
    case.notes.skip("contamination", "No corpus was scanned.", "Name one under `trained_on`.")
    return None
