"""A report as JUnit XML. It fails exactly when the audit does, and only a pass looks like one."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from audit.report.model import Report
from audit.report.outline import WORDS, gaps
from audit.report.text import printable


def junit(report: Report) -> str:
    name = printable(f"{report.benchmark.name}.{report.submission.name}")
    suite = Element("testsuite", name=name, timestamp=report.created[:19])
    seen = Counter[str]()

    def case(kind: str, title: str, outcome: str | None, message: str, more: str = "") -> None:
        # CI services keep one result for each name, so a repeat could hide a failure.
        seen[title] += 1
        unique = title if seen[title] == 1 else f"{title} ({seen[title]})"
        test = SubElement(suite, "testcase", classname=f"{name}.{kind}", name=printable(unique))
        if outcome is None:
            SubElement(test, "system-out").text = printable(message)
        else:
            SubElement(test, outcome, message=printable(message)).text = printable(more) or None

    for claim, verdict in report.claims:
        outcome = None if verdict.status == "supported" else "skipped"
        case("claims", claim, outcome, f"{WORDS['statuses'][verdict.status]}: {verdict.reason}")
    for finding in report.findings:
        level = f"Waived ({finding.waived})" if finding.waived else finding.severity.capitalize()
        outcome = "failure" if finding.fails else "skipped"
        advice = f"{finding.why}\n{finding.action}"
        case("findings", finding.code, outcome, f"{level}: {finding.seen}", advice)
    if report.incomplete:
        case("checks", "contamination", "error", "Part of a corpus could not be read.")
    for gap in gaps(report):
        state = "Withheld" if gap.withheld else "Not checked"
        case("checks", gap.key, "skipped", f"{state}: {gap.reason}", gap.supply)

    totals = {"tests": str(len(suite))} | {
        total: str(len(suite.findall(f"testcase/{outcome}")))
        for total, outcome in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped"))
    }
    suite.attrib.update(totals)
    suites = Element("testsuites", {"name": "benchvet", **totals})
    suites.append(suite)
    indent(suites)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(suites, encoding="unicode") + "\n"
