"""One audit: validate, reserve a look, run, record, check, judge the claims, withhold."""

from audit.findings import Notes
from audit.report.run import RunnerName
from harness.case import Case
from harness.checks import CHECKS
from harness.checks.interface import Record
from harness.claims import judge, validate_claims
from harness.ledger.consultation import awaits_report, entrants, reserve_look
from harness.publish.assembly import Audited, assemble
from harness.sources import answer, source_of
from harness.sources.rivals import baselines, consult, reimplementations


class Audit:
    def __init__(self, case: Case) -> None:
        """Whatever can refuse bad input is done here, so that it costs no look."""
        validate_claims(case)
        source_of(case).validate(case)
        self.case, self._offered = case, reimplementations(case)
        self._checks = {name: check(case) for name, check in CHECKS.items()}
        for check in self._checks.values():
            check.validate()

    def run(self, runner: RunnerName = "docker", auditor: str | None = None) -> Audited:
        # Code that is random would answer differently, and pay for the same audit twice.
        reuse = awaits_report(self.case)
        case, notes = self.case, Notes()
        rivals = notes.take(baselines(case, runner))
        with reserve_look(case) as look:
            given = answer(case, runner, reuse=reuse) if look.granted else None
            told = given and look.record_printed(
                given.result.record.printed, given.result.fingerprint
            )
            response = notes.take(given) if given and told else None
            receipt = look.record(response.answers, response.fingerprint) if response else None
        notes.take(look.notes.checked(None))
        independent = consult(self._offered, runner) if receipt else {}

        case.progress.step("Measuring")
        board = entrants(case.project, case.submission.benchmark, case.data) if receipt else []
        seedless = response is not None and response.record.seed_matters is False
        record = Record(
            receipt, board, rivals, response.files if response else {}, seedless, runner
        )
        checked = {name: check.run(record) for name, check in self._checks.items()}
        # By name, so that the order in which they ran leaves no trace.
        results = {name: notes.take(checked[name]) for name in sorted(checked)}
        claims = notes.take(judge(case, response, record, independent, tuple(notes.findings)))
        return assemble(
            case, auditor, response, receipt, notes.checked({**results, "claims": claims})
        )
