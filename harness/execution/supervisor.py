"""Runs programs one after another, each in a process of its own. It is copied into the sandbox.

It needs only the standard library. A program passes if it runs to its end, which its process
proves by sending back a random token. Neither its exit status nor its output counts.
"""

# The image's Python may be older than benchvet's.
from __future__ import annotations

import json
import os
import random
import resource
import select
import shutil
import signal
import sys
import tempfile
import time
import types
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

PASSED, FAILED, LACKS = "passed", "failed", "lacks "
OUTPUT = "outcomes.csv"
SHIFT_SECONDS = 60
"""No program is started after this long, which bounds the time of the whole job."""
MOST_WAITING = 5
"""However busy the machine is, a program ends at this many times its limit."""

_SHARED = ("/proc", "/tmp", "/dev/shm", "/dev/mqueue", "/benchvet/work", "/benchvet/output")


def main() -> None:
    task = json.loads(Path(os.environ["BENCHVET_INPUT"], "task.json").read_bytes())
    outcomes, began, clean = [], time.monotonic(), _traces(task)
    for program in task["programs"]:
        folder = tempfile.mkdtemp()
        outcomes.append(_outcome(program, folder, task))
        shutil.rmtree(folder, ignore_errors=True)
        # The rest then get a new container.
        if _traces(task) != clean or time.monotonic() - began > SHIFT_SECONDS:
            break
    rows = "".join(f"{number},{outcome}\n" for number, outcome in enumerate(outcomes))
    Path(os.environ["BENCHVET_OUTPUT"], OUTPUT).write_text("id,outcome\n" + rows)


def _traces(task: dict[str, Any]) -> list[object]:
    """The processes, files and shared memory that a program could leave for the next."""
    found: list[object] = []
    for place in map(Path, _SHARED if task["contained"] else ()):
        with suppress(OSError):
            found += [sorted(place.iterdir()), place.stat().st_mode]
    for kind in ("shm", "sem", "msg") if task["contained"] else ():
        with suppress(OSError):
            found.append(Path("/proc/sysvipc", kind).read_text())
    return found


def _outcome(program: str, folder: str, task: dict[str, Any]) -> str:
    """A parent stands between us and the program, so that killing it fails only that program."""
    reading, writing = os.pipe()
    if not (parent := os.fork()):
        try:
            os.setsid()
            os.write(writing, _watch(program, folder, task, writing).encode())
        finally:
            os._exit(0)
    os.close(writing)
    ready = select.select([reading], [], [], MOST_WAITING * task["timeout"] + 1)[0]
    outcome = os.read(reading, 200).decode(errors="replace") if ready else ""
    os.close(reading)
    for kill in (os.killpg, os.kill):
        with suppress(OSError):
            kill(parent, signal.SIGKILL)
    os.waitpid(parent, 0)
    return outcome or FAILED


def _watch(program: str, folder: str, task: dict[str, Any], upward: int) -> str:
    token, (reading, writing) = os.urandom(16).hex(), os.pipe()
    began, limit = time.monotonic(), task["timeout"]
    if not (child := os.fork()):
        os.close(upward)
        os.close(reading)
        _run(program, folder, task, writing, token)
    os.close(writing)
    while not (ready := select.select([reading], [], [], 0.05)[0]):
        elapsed = time.monotonic() - began
        if elapsed - _kept_waiting(child) > limit or elapsed > MOST_WAITING * limit:
            break
    said = os.read(reading, 100).decode(errors="replace") if ready else ""
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    if said == token:
        return PASSED
    return said if said.startswith(LACKS) and said[len(LACKS) :].isidentifier() else FAILED


def _kept_waiting(process: int) -> float:
    """Seconds for which others had the processor, so that a busy machine fails no program."""
    try:
        return int(Path(f"/proc/{process}/schedstat").read_text().split()[1]) / 1e9
    except (OSError, IndexError):
        return 0


def _run(program: str, folder: str, task: dict[str, Any], pipe: int, token: str) -> NoReturn:
    # Bound now, since the program may replace them.
    write, leave, proof = os.write, os._exit, token.encode()
    try:
        _confine(folder, task["memory"])
        # Not `__main__`, so that a sample's demonstration does not run.
        module = sys.modules["sample"] = types.ModuleType("sample")
        exec(compile(program, "<program>", "exec", dont_inherit=True), vars(module))
        write(pipe, proof)
    except ModuleNotFoundError as error:
        write(pipe, (LACKS + str(error.name).partition(".")[0]).encode())
    finally:
        leave(0)


def _confine(folder: str, memory: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    os.chdir(folder)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = folder
    limits = {resource.RLIMIT_DATA: memory, resource.RLIMIT_FSIZE: memory // 2}
    for kind, limit in {**limits, resource.RLIMIT_CORE: 0}.items():
        with suppress(ValueError, OSError):  # The limit is lower already.
            resource.setrlimit(kind, (limit, limit))
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    random.seed(0)


if __name__ == "__main__":
    main()
