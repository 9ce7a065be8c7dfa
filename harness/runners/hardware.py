"""Describes for the manifest what a run was given: the processor, the GPUs and the limits."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

from audit.report.run import Limit
from harness.config.rebuild import Limits


def processor_name() -> str | None:
    described = Path("/proc/cpuinfo")
    model = described.exists() and re.search(r"model name\s*: (.+)", described.read_text())
    return model[1] if model else platform.processor() or None


def gpu_names() -> tuple[str, ...]:
    if not shutil.which("nvidia-smi"):
        return ()
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True)
    return () if listing.returncode else tuple(listing.stdout.splitlines())


def describe_limits(requested: Limits, **confirmed: float | None) -> tuple[Limit, ...]:
    """The harness keeps the time and output limits itself. A runner confirms the others."""
    kept = {"output": requested.output, "timeout": requested.timeout} | confirmed
    return tuple(
        Limit(name=name, requested=getattr(requested, name), confirmed=kept.get(name))
        for name in ("memory", "cpus", "processes", "output", "timeout")
    )
