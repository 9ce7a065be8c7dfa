"""One audit: reserve a look, run, score, record, measure, judge the claims, withhold."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from audit.claims.summary import unjudged
from audit.claims.wording import reason
from audit.findings import under_policy
from audit.report.closing import closing
from audit.report.model import Report
from audit.report.run import RunnerName
from audit.report.withhold import shareable
from harness.case import Case
from harness.stages import facts
from harness.stages.claims import check_claim, judge
from harness.stages.consultation import Receipt, entrants, reserve_look
from harness.stages.contamination import check_corpora, measure_contamination
from harness.stages.evidence import measure_transfers
from harness.stages.field import measure_field
from harness.stages.leakage import measure_leakage
from harness.stages.plan import apply_plan, registered_plan
from harness.stages.rerun import Obtained, rerun
from harness.stages.reuse import measure_reuse
from harness.stages.rivals import baselines, reimplementations
from harness.stages.saturation import measure_saturation
from harness.stages.scoring import check_labels, measure_score


@dataclass(frozen=True)
class Audited:
    """One audit, for its two kinds of reader."""

    shareable: Report
    full: Report
    """The maintainer's copy, which withholds nothing."""


def audit(case: Case, runner: RunnerName = "docker", auditor: str | None = None) -> Audited:
    check_claim(case)
    check_labels(case)
    check_corpora(case)
    rivals = baselines(case, runner)

    with reserve_look(case) as look:
        obtained = rerun(case, runner) if look.granted else None
        receipt = obtained and look.record(obtained.answers, obtained.fingerprint)
    # Only what is on record is measured, so no figure can escape the ledger.
    answers = receipt.answers if receipt else {}
    independent = reimplementations(case, runner) if receipt else {}
    board = entrants(case.project, case.submission.benchmark, case.data) if receipt else []

    case.progress.step("Measuring")
    measures = {
        "score": receipt and measure_score(case, answers, rivals),
        "reuse": receipt and measure_reuse(case, receipt, board),
        "saturation": receipt and measure_saturation(case, board),
        "plan": receipt and apply_plan(case, answers, rivals),
        "transfers": measure_transfers(case, board),
        "leakage": measure_leakage(case, answers),
        "field": measure_field(case, registered_plan(case)),
        "contamination": measure_contamination(case, answers, board),
    }

    if obtained and (receipt or obtained.record.failure):
        looks = receipt.consultations if receipt else {}
        claims = judge(case, replace(obtained, answers=answers), looks, rivals, independent)
    else:
        claims = unjudged("not_assessed", reason("refused"))

    report = _report(case, auditor, obtained, receipt, claims=claims, **measures)
    shown = receipt.shown if receipt else None
    return Audited(_concluded(case, shareable(report, shown)), _concluded(case, report))


def _report(
    case: Case, auditor: str | None, run: Obtained | None, receipt: Receipt | None, **results: Any
) -> Report:
    if receipt is None:
        for check in ("score", "reuse", "saturation"):
            case.notes.skip(check, "Nothing was scored.", "See the findings.")
    return Report(
        benchvet_version=version("benchvet"),
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        audience="maintainer",
        auditor=facts.auditor_facts(
            case, auditor, own_code=bool(run and run.record.runner == "local")
        ),
        submission=facts.submission_facts(case),
        benchmark=facts.benchmark_facts(case),
        inputs=facts.input_files(case),
        fingerprint=run and run.fingerprint,
        run=run and run.record,
        manifest=run and run.manifest,
        ledger=receipt.chain if receipt and not case.from_log else None,
        findings=tuple(case.notes.findings),
        not_checked=tuple(case.notes.not_checked),
        **results,
    )


def _concluded(case: Case, report: Report) -> Report:
    findings = under_policy(report.findings, case.benchmark.severity, case.benchmark.waive)
    report = report.model_copy(update={"findings": findings})
    return report.model_copy(update={"closing": closing(report)})
