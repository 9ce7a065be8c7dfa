"""SHA-256 of files and of plain values, in hexadecimal."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import audit


def digest(content: Any) -> str:
    """The hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(libraries: tuple[str, ...]) -> str:
    """Of `audit` and these libraries, so that corrected code inherits nothing from a cache."""
    files = sorted(Path(audit.__file__).parent.rglob("*.*"))
    parts = [
        file_digest(path) for path in files if path.is_file() and path.parent.name != "__pycache__"
    ]
    for name in libraries:
        with suppress(PackageNotFoundError):
            parts.append(version(name))
    return digest(parts)
