"""Audits submissions, several at a time, and writes their reports."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from audit.report.model import Report
from audit.report.run import RunnerName
from harness.archive import store_report
from harness.case import Case
from harness.config.project import Project
from harness.config.submission import FILE_NAME
from harness.errors import HarnessError, InputError, ReportNotWrittenError
from harness.intake.locations import require_source
from harness.intake.options import AuditOptions
from harness.intake.runs import holds_results
from harness.intake.suite import open_cases
from harness.ledger.consultation import mark_reported
from harness.log_audits import Audits, Places, alone, audit_logs
from harness.pipeline import Audit
from harness.publish.assembly import Audited
from harness.publish.files import folder_names, write_report
from harness.runners.docker.capacity import audits_at_once
from harness.runners.supervision import interrupted
from harness.suite import SuiteCase, audit_suite

Outcome = Audits | InputError | HarnessError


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

    def audit(self, source: str, out: Path | None) -> Audits:
        if not (finished := holds_results(Path(source))):
            require_source(source)
        if out:
            # A folder that cannot be made should not cost a consultation.
            out.mkdir(parents=True, exist_ok=True)
        if finished:
            rerun = self.options.rerun and replace(self.options.rerun, logs=Path(source))
            return audit_logs(Path(source), replace(self.options, rerun=rerun), out, self._audit)
        if self.options.rerun:
            ignored = "--rerun and its limits are for logs. Code is always rerun, within its"
            self.options.progress.tell(f"{source}: {ignored} benchmark's `limits`.")
        with open_cases(Project.open(self.config), source, self.options) as given:
            return Audits([self._audit(given, alone(out))])

    def _audit(self, given: Case | SuiteCase, places: Places) -> Report:
        if isinstance(given, SuiteCase):
            cases, (audited, tasks) = given.cases, audit_suite(given, self.runner, self.auditor)
        else:
            cases, audited, tasks = [given], Audit(given).run(self.runner, self.auditor), {}
        self.options.progress.step("Writing the report")
        # The board will show these same pages.
        cache = None if self.full or cases[0].from_log else cases[0].project.cache
        try:
            for case, one in zip(cases, tasks.values() or [audited], strict=True):
                store_report(case, one.shareable)
            if tasks and not cases[0].from_log:
                store_report(cases[0], audited.shareable)
            for out, board in places.items():
                for name, task in zip(folder_names(tasks), tasks.values(), strict=True):
                    write_report(self._copy(task), out / "tasks" / name, self.key, cache)
                write_report(self._copy(audited), out, self.key, cache, board)
        except OSError as error:
            raise ReportNotWrittenError(error.errno, error.strerror, error.filename) from error
        for case in cases:
            mark_reported(case)
        return self._copy(audited)

    def _copy(self, audited: Audited) -> Report:
        return audited.full if self.full else audited.shareable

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
        # A log's rerun may take most of the machine.
        if self.runner == "local" or self.options.rerun:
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
    last = (Path(source.removesuffix(FILE_NAME) or ".").resolve().name for source in sources)
    return [(out or Path("reports")) / name for name in folder_names(last)]
