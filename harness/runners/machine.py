"""Names this machine's processor and GPUs for the manifest."""

import platform
import re
import shutil
import subprocess
from pathlib import Path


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
