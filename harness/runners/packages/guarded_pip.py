"""A script: pip, resolving for another Python and unable to start a program.

Usage: guarded_pip.py MARKERS_AS_JSON PIP_ARGUMENT...
"""

import importlib
import json
import runpy
import sys


def _refuse_programs(event: str, _: object) -> None:
    # `--only-binary` does not cover a wheel that depends on source code by its URL.
    if event == "subprocess.Popen":
        raise PermissionError("benchvet builds no source code on the host")


def main() -> None:
    target = json.loads(sys.argv.pop(1))
    # pip's --platform and --python-version choose wheels, but leave markers to the host's values.
    markers = importlib.import_module("pip._vendor.packaging.markers")
    vars(markers)["default_environment"] = target.copy
    sys.addaudithook(_refuse_programs)
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
