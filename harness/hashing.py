"""SHA-256 of files and of plain values, in hexadecimal."""

import hashlib
import json
from pathlib import Path
from typing import Any


def digest(content: Any) -> str:
    """The hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
