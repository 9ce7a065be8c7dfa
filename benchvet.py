"""The public Python API of benchvet. Nothing else in the distribution is promised to last."""

import sys
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType


def _load(spec: ModuleSpec) -> ModuleType:
    module = module_from_spec(spec)
    assert spec.loader is not None
    spec.loader.exec_module(module)
    return module


def _unhide(name: str) -> None:
    """Import our package even if the user's `audit.py` or `harness.py` comes first on the path.

    Only one module can have the name, so ours hands on the attributes that it lacks to theirs.
    """
    ours = PathFinder.find_spec(name, [str(Path(__file__).parent)])
    imported, first = sys.modules.get(name), find_spec(name)
    if not (ours and ours.origin and first):
        return
    if first.origin and Path(first.origin).resolve() == Path(ours.origin).resolve():
        return
    package = sys.modules[name] = _load(ours)
    # Not before it is wanted: it may be the very script that is running.
    theirs = cache(lambda: imported or _load(first))

    def attribute(wanted: str) -> object:
        if wanted.startswith("__") or PathFinder.find_spec(wanted, ours.submodule_search_locations):
            raise AttributeError(wanted)
        return getattr(theirs(), wanted)

    vars(package)["__getattr__"] = attribute
    package.__path__ = [*package.__path__, *(first.submodule_search_locations or ())]


_unhide("audit")
_unhide("harness")

from audit.report.model import Report  # noqa: E402
from harness.api import audit, read_report  # noqa: E402
from harness.errors import HarnessError, InputError  # noqa: E402
from harness.ledger.tracking import BudgetExceededError, Tracker  # noqa: E402

# A worker process that is sent a Tracker then imports this module first.
Tracker.__module__ = __name__

__all__ = [
    "BudgetExceededError",
    "HarnessError",
    "InputError",
    "Report",
    "Tracker",
    "audit",
    "read_report",
]
