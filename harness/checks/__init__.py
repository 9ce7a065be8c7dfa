"""A thin adapter for each check: it gathers the inputs and calls `audit`.

Each is the module that bears the check's name, and its `CHECK`.
"""

from importlib import import_module

from audit.report.model import CHECK_NAMES
from harness.checks.interface import Check

CHECKS: dict[str, type[Check[object]]] = {
    name: import_module(f"{__name__}.{name}").CHECK for name in CHECK_NAMES
}
