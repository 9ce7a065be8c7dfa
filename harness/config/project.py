"""A `benchmarks.yaml` with the folders kept beside it."""

import hashlib
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.config.benchmark import Benchmark
from harness.config.benchmarks_file import Benchmarks
from harness.config.document import read_document
from harness.config.fields import suggestion
from harness.config.user_cache import user_cache as user_cache
from harness.errors import InputError

FILE_NAME = "benchmarks.yaml"


@dataclass(frozen=True)
class Project:
    path: Path
    config: Benchmarks

    @classmethod
    def open(cls, path: Path | None = None) -> "Project":
        """Read the given file, or the one in the working folder."""
        path = path or Path(FILE_NAME)
        if not path.is_file():
            raise InputError(
                path, "there is no such file. Name it with --config, or run `benchvet init`."
            )
        return cls(path.absolute(), read_document(path, Benchmarks))

    @property
    def state(self) -> Path:
        """What cannot be made again: the ledger, results, pins and secrets."""
        return self._folder("state")

    @property
    def cache(self) -> Path:
        """What can be made again, keyed by content."""
        return self._folder("cache")

    def benchmark(self, name: str, asked_by: Path | None = None) -> Benchmark:
        known = self.config.benchmarks
        if suite := self.config.suites.get(name):
            problem = f"{name!r} is a suite. Name one of its tasks: {', '.join(suite.benchmarks)}."
            raise InputError(asked_by or self.path, f"benchmark: {problem}")
        if name not in known:
            problem = (
                f"no benchmark is named {name!r}. {suggestion(name, [*known, *self.config.suites])}"
            )
            raise InputError(asked_by or self.path, f"benchmark: {problem}")
        return known[name]

    def keyed_hash(self, purpose: str, content: bytes) -> str:
        """A hash that nobody can recompute from a guess without this project's secret."""
        message = purpose.encode() + b"\0" + content
        return hmac.new(self._secret, message, hashlib.sha256).hexdigest()

    @cached_property
    def _secret(self) -> bytes:
        path = self.state / "secret"
        if not path.exists():
            # Linking a finished file lets exactly one of several first audits set the secret.
            with tempfile.NamedTemporaryFile("w", dir=self.state) as draft:
                print(secrets.token_hex(32), file=draft, flush=True)
                with suppress(FileExistsError):
                    os.link(draft.name, path)
        return path.read_bytes().strip()

    def _folder(self, name: str) -> Path:
        home = self.path.parent / ".benchvet"
        if not home.exists():
            home.mkdir(mode=0o700, exist_ok=True)
            (home / ".gitignore").write_text("*\n")
        (home / name).mkdir(exist_ok=True)
        return home / name
