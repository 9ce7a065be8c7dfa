"""Where results are kept between commands."""

import os
from pathlib import Path


def user_cache() -> Path:
    """The cache of commands that have no `benchmarks.yaml`."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "benchvet"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
