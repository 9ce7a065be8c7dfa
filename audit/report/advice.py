"""Next steps that work for the way an audit was started.

Checks word their advice for a `benchmarks.yaml` and a `submission.yaml`. A log has neither.
"""

import tomllib
from importlib.resources import files

from audit.findings import CATALOGUE, Finding
from audit.report.model import Report
from audit.values import NotChecked

_ADVICE = tomllib.loads(files("audit.report").joinpath("advice.toml").read_text("utf-8"))


def with_fitting_advice(report: Report) -> Report:
    if (instead := _ADVICE.get(report.submission.given_as)) is None:
        return report

    def action(finding: Finding) -> Finding:
        # A variant of a finding was chosen for its own case.
        usual = finding.action == CATALOGUE[finding.code].action
        text = instead["findings"].get(finding.code) if usual else None
        return finding.model_copy(update={"action": text}) if text else finding

    def supply(gap: NotChecked) -> NotChecked:
        # Advice that gives a flag or a command of its own needs no file.
        if "`--" in gap.supply or "`benchvet scan" in gap.supply:
            return gap
        keys = (gap.check.rsplit(".", cut)[0] for cut in range(gap.check.count(".") + 1))
        text = next((instead["checks"][key] for key in keys if key in instead["checks"]), None)
        return gap.model_copy(update={"supply": text}) if text else gap

    return report.model_copy(
        update={
            "findings": tuple(map(action, report.findings)),
            "not_checked": tuple(map(supply, report.not_checked)),
        }
    )
