"""One audit: reserve a look, run, score and record, measure, judge the claims, withhold."""

from collections.abc import Mapping
from typing import Any

from audit.report.run import RunnerName
from harness.case import Case, Entrant
from harness.checks.claims import check_claim, judge
from harness.checks.contamination import check_corpora, measure_contamination
from harness.checks.field import measure_field
from harness.checks.leakage import measure_leakage
from harness.checks.plan import apply_plan, registered_plan
from harness.checks.reuse import measure_reuse
from harness.checks.saturation import measure_saturation
from harness.checks.score import check_labels, measure_score
from harness.checks.transfers import measure_transfers
from harness.ledger.consultation import Receipt, entrants, reserve_look
from harness.publish.assembly import Audited, assemble, withhold
from harness.sources.code import rerun
from harness.sources.rivals import baselines, reimplementations


def audit(case: Case, runner: RunnerName = "docker", auditor: str | None = None) -> Audited:
    # Whatever can refuse bad input comes first, so that it costs no look.
    check_claim(case)
    check_labels(case)
    check_corpora(case)
    field = measure_field(case, registered_plan(case))
    rivals = baselines(case, runner)

    with reserve_look(case) as look:
        run = rerun(case, runner) if look.granted else None
        receipt = look.record(run.answers, run.fingerprint) if run else None

    independent = reimplementations(case, runner) if receipt else {}
    measures = _measure(case, receipt, rivals)
    claims = judge(case, run, receipt, rivals, independent)
    report = assemble(case, auditor, run, receipt, claims=claims, field=field, **measures)
    return withhold(case, report, receipt)


def _measure(case: Case, receipt: Receipt | None, rivals: Mapping[str, Entrant]) -> dict[str, Any]:
    """Only what is on record is measured, so no figure can escape the ledger."""
    case.progress.step("Measuring")
    answers = receipt.answers if receipt else {}
    board = entrants(case.project, case.submission.benchmark, case.data) if receipt else []
    return {
        "score": receipt and measure_score(case, answers, rivals),
        "reuse": receipt and measure_reuse(case, receipt, board),
        "saturation": receipt and measure_saturation(case, board),
        "plan": receipt and apply_plan(case, answers, rivals),
        "transfers": measure_transfers(case, board),
        "leakage": measure_leakage(case, answers),
        "contamination": measure_contamination(case, answers, board),
    }
