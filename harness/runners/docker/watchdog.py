"""Removes an audit's containers and volumes as soon as the audit is killed."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import harness
from harness.runners.docker.engine import Engine, connect

# Our end of the pipe closes however we die. Until then only a shell waits. It is not our child,
# nor in our process group, and its command line does not name us, so what kills us spares it.
_WAIT = 'exec 3<&0; (read _ <&3 || exec "$PYTHON" -P -m "$MODULE" "$LEASE") &'


@contextmanager
def watchdog(lease: Path) -> Iterator[None]:
    variables = {"PYTHON": sys.executable, "MODULE": __name__, "LEASE": str(lease)}
    with subprocess.Popen(
        ["/bin/sh", "-c", _WAIT],
        env=os.environ | variables | {"PYTHONPATH": str(Path(harness.__path__[0]).parent)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as waiting:
        try:
            waiting.wait()
            yield
        finally:
            with suppress(OSError):
                waiting.communicate(b"\n")


if __name__ == "__main__":
    with connect() as api:
        Engine(api, Path(sys.argv[1])).sweep()
