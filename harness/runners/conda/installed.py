"""What conda installed, under the names that pip knows: torch for pytorch."""

import json
from contextlib import suppress

from packaging.utils import canonicalize_name
from packaging.version import Version

from harness.config.rebuild import Limits
from harness.runners.interface import Fault, Job
from harness.runners.packages.target import Site
from harness.runners.workspace import Workspace

_LIST = 'python -m pip list --format=json --disable-pip-version-check >"$BENCHVET_OUTPUT/listed"'
_BROKEN = "The conda environment's pip does not work."


def installed_in(site: Site, workspace: Workspace, limits: Limits) -> dict[str, str]:
    def listed() -> dict[str, str]:
        empty, written = workspace.folder(), workspace.folder() / "listed"
        unhurried = limits.model_copy(update={"timeout": limits.build_timeout})
        versions: dict[str, str] = {}
        try:
            site.run((), Job(_LIST, empty, empty, unhurried, output="listed"), written)
            for row in json.loads(written.read_bytes()):
                with suppress(ValueError):  # No requirement could name it.
                    name = canonicalize_name(row["name"], validate=True)
                    versions[name] = str(Version(row["version"]))
        except Fault as fault:
            if fault.code in ("build-failed", "timeout"):
                raise
            raise Fault("build-failed", _BROKEN, fault.log) from None
        except (ValueError, KeyError, TypeError):
            raise Fault("build-failed", _BROKEN) from None
        return versions

    return dict(workspace.pinned("installed", site.identity, listed))
