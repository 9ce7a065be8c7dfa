"""The public Python API of benchvet. Nothing else in the distribution is promised to last."""

from audit.report.model import Report
from harness.api import audit, read_report
from harness.errors import HarnessError, InputError
from harness.ledger.tracking import BudgetExceededError, Tracker

__all__ = [
    "BudgetExceededError",
    "HarnessError",
    "InputError",
    "Report",
    "Tracker",
    "audit",
    "read_report",
]
