"""Audits submissions, several at a time, and writes their reports."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from audit.report.model import Report
from audit.report.run import RunnerName
from harness import pipeline
from harness.archive import store_report
from harness.config.project import Project
from harness.config.submission import FILE_NAME
from harness.errors import HarnessError, InputError, ReportNotWrittenError
from harness.intake.logs import log_case
from harness.intake.options import AuditOptions
from harness.intake.runs import holds_results
from harness.intake.submission import submission_case
from harness.ledger.consultation import awaits_report, mark_reported
from harness.publish.files import write_report
from harness.runners.docker.capacity import audits_at_once
from harness.runners.supervision import interrupted

Outcome = Report | InputError | HarnessError


@dataclass(frozen=True, kw_only=True)
class Auditing:
    """How a set of audits is carried out."""

    config: Path | None = None
    runner: RunnerName = "docker"
    options: AuditOptions = field(default_factory=AuditOptions)
    auditor: str | None = None
    full: bool = False
    """Give the maintainer's copy, which withholds nothing."""
    key: Ed25519PrivateKey | None = None

    def audit(self, source: str, out: Path | None) -> Report:
        from_log = holds_results(Path(source))
        if out:
            # A folder that cannot be made should not cost a consultation.
            out.mkdir(parents=True, exist_ok=True)
        with (
            log_case(Path(source), self.options)
            if from_log
            else submission_case(Project.open(self.config), source, self.options)
        ) as case:
            # Code that is random would answer differently, and pay for the same audit twice.
            audited = pipeline.audit(case, self.runner, self.auditor, reuse=awaits_report(case))
            report = audited.full if self.full else audited.shareable
            try:
                if not from_log:
                    store_report(case.project, audited.shareable)
                if out:
                    self.options.progress.step("Writing the report")
                    write_report(report, out, self.key)
            except OSError as error:
                raise ReportNotWrittenError(error.errno, error.strerror, error.filename) from error
            mark_reported(case)
        return report

    def audit_all(self, jobs: Sequence[tuple[str, Path]], at_once: int | None) -> Iterator[Outcome]:
        """Outcomes in the order of the jobs. One that cannot be done does not stop the others."""
        if len(jobs) == 1 or (at_once := at_once or self._capacity()) == 1:
            yield from map(self._attempt, jobs)
            return
        with ThreadPoolExecutor(at_once) as pool:
            try:
                yield from pool.map(self._attempt, jobs)
            except BaseException:
                interrupted.set()
                pool.shutdown(cancel_futures=True)
                interrupted.clear()
                raise

    def _attempt(self, job: tuple[str, Path]) -> Outcome:
        try:
            return self.audit(*job)
        except (InputError, HarnessError) as error:
            return error

    def _capacity(self) -> int:
        """As many as the engine can give their full limits. Without an engine, one."""
        if self.runner == "local":
            return 1
        try:
            benchmarks = Project.open(self.config).config.benchmarks.values()
            return min(audits_at_once(benchmark.limits) for benchmark in benchmarks)
        except (InputError, HarnessError):
            return 1  # An audit that needs what is missing says so itself.


def report_folders(sources: Sequence[str], out: Path | None) -> list[Path]:
    """One audit writes in `out` itself. Several each get a folder named for their source."""
    if out and len(sources) == 1:
        return [out]
    names: list[str] = []
    for source in sources:
        last = Path(source.removesuffix(FILE_NAME) or ".").resolve().name
        base = name = re.sub(r"[^\w.-]+", "-", last).strip(".-")[:60] or "submission"
        copies = 1
        while name.casefold() in map(str.casefold, names):
            copies += 1
            name = f"{base}-{copies}"
        names.append(name)
    return [(out or Path("reports")) / name for name in names]
