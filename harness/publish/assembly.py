"""Puts an audit's results into a report, and makes the copy that may be shared."""

from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from audit.findings import Checked, under_policy
from audit.report.advice import with_fitting_advice
from audit.report.closing import concluded
from audit.report.model import Report, in_report_order
from audit.report.pseudonyms import renamed
from audit.report.withhold import shareable
from harness.case import Case
from harness.items.images.patients import pseudonyms
from harness.ledger.consultation import Receipt
from harness.publish import facts
from harness.sources.interface import Response


@dataclass(frozen=True)
class Audited:
    """One audit, for its two kinds of reader."""

    shareable: Report
    full: Report
    """The maintainer's copy, which withholds nothing."""


def assemble(
    case: Case,
    auditor: str | None,
    response: Response | None,
    receipt: Receipt | None,
    results: Checked[dict[str, Any]],
) -> Audited:
    own_code = response is not None and response.record.runner == "local"
    report = Report(
        benchvet_version=version("benchvet"),
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        audience="maintainer",
        auditor=facts.auditor_facts(case, auditor, own_code=own_code),
        submission=facts.submission_facts(case),
        benchmark=facts.benchmark_facts(case),
        inputs=facts.input_files(case),
        fingerprint=response and response.fingerprint,
        run=response and response.record,
        manifest=response and response.manifest,
        ledger=receipt.chain if receipt and not case.from_log else None,
        findings=results.findings,
        not_checked=in_report_order(results.not_checked),
        **{name: result for name, result in results.result.items() if result is not None},
    )
    report = renamed(report, pseudonyms(case.benchmark, case.data))
    shown = receipt.shown if receipt else None
    return Audited(_concluded(case, shareable(report, shown)), _concluded(case, report))


def _concluded(case: Case, report: Report) -> Report:
    """Each copy closes on what it shows itself, so that the closing gives nothing away."""
    findings = under_policy(report.findings, case.benchmark.severity, case.benchmark.waive)
    return concluded(with_fitting_advice(report.model_copy(update={"findings": findings})))
