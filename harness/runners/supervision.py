"""Watches a command: a deadline of our own, and a log that cannot grow."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from harness.runners.interface import Ending

LOG_BYTES = 16 * 1024
"""Kept from each end of a command's output."""

interrupted = threading.Event()
"""Set it on Ctrl-C, which reaches only the main thread, to stop the other threads' commands."""

# Our end of the pipe closes however we die, and then the whole process group is killed.
# Scripts often signal their own group to tidy up, which the waiting shell must outlive.
_TETHER = """exec 3<&0; trap '' HUP TERM; (read _ <&3; kill -9 0) >/dev/null 2>&1 &
trap - HUP TERM; exec "$@" </dev/null 3<&-"""


class CappedLog(threading.Thread):
    """Drains a stream, and keeps its start and its end."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        super().__init__(daemon=True)
        self._chunks = chunks
        self._kept = bytearray()
        self._dropped = 0
        self.start()

    def run(self) -> None:
        # A broken stream only ends the log. Whoever waits for the command learns the cause.
        with suppress(Exception):
            for chunk in self._chunks:
                self._kept += chunk
                excess = max(len(self._kept) - 2 * LOG_BYTES, 0)
                del self._kept[LOG_BYTES : LOG_BYTES + excess]
                self._dropped += excess

    def text(self) -> str:
        self.join(timeout=2)
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        return (self._kept[:LOG_BYTES] + gap + self._kept[LOG_BYTES:]).decode(errors="replace")


def await_status(status: Callable[[], int | None], log: CappedLog, seconds: float) -> int | None:
    """The command's exit status, or None once the time is up."""
    deadline = time.monotonic() + seconds
    while (ended := status()) is None and time.monotonic() < deadline:
        if interrupted.is_set():
            raise KeyboardInterrupt
        if log.is_alive():
            log.join(timeout=0.2)
        else:
            time.sleep(0.02)
    return ended


def supervise(
    command: Sequence[str | Path], seconds: float, cwd: Path, env: Mapping[str, str] | None = None
) -> Ending:
    """Run a program on this machine, and leave nothing of its process group behind."""
    started = time.monotonic()
    process = subprocess.Popen(
        ["/bin/sh", "-c", _TETHER, "sh", *command],
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    with process:
        assert process.stdout
        output = process.stdout
        log = CappedLog(iter(lambda: output.read(65536), b""))
        try:
            status = await_status(process.poll, log, seconds)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        killed = status == -signal.SIGKILL
        if status is not None and status < 0:
            status = 128 - status
        return Ending(status, time.monotonic() - started, log.text(), killed=killed)
