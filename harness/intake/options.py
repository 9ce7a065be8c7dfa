"""What the person running an audit adds to, or overrides in, a submission's own account."""

from dataclasses import dataclass, field

from audit.reuse.declared import MAX_COUNT
from harness.config.corpus import Corpus
from harness.errors import InputError
from harness.formats.logs import LogChoice
from harness.formats.results import Columns
from harness.progress import Progress
from harness.rerun.options import RerunOptions


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    team: str | None = None
    trained_on: tuple[Corpus, ...] = ()
    consultations: int | None = None
    """For logs, every look, this one included. For a submission, those outside the ledger."""
    final: bool = False
    """Also use the further data that is kept for final audits."""
    model: str | None = None
    """Which of several models in a log folder or results table to audit."""
    by_name: bool = False
    """`model` is itself the submission."""
    hf_token: bool = False
    send_private_items: bool = False
    rerun: RerunOptions | None = None
    """Set where a log is to be run again."""
    choice: LogChoice = field(default_factory=LogChoice)
    columns: Columns = field(default_factory=Columns)
    """What the columns of a results table hold."""
    progress: Progress = field(default_factory=Progress)

    def __post_init__(self) -> None:
        count = self.consultations
        if count is not None and not (0 <= count <= MAX_COUNT and count == int(count)):
            raise InputError("--consultations", f"should be a whole number, at most {MAX_COUNT:,}.")
