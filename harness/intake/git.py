"""Git, used so that a stranger's hooks, filters and settings never run."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from harness.errors import HarnessError, InputError

FETCH_SECONDS = 1800
_TRANSPORTS = "https:http:ssh:git:file"
_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def check_out(url: str, commit: str, into: Path) -> None:
    """Fetch one commit into a new repository, whose settings are therefore our own."""
    if not shutil.which("git"):
        raise HarnessError("git is not installed. Install it, or audit a folder or an archive.")
    _git(into, "init", "--template=")
    # The user's own settings apply to fetching, since they hold credentials and proxies.
    fetch = ("fetch", "--no-tags", "--no-recurse-submodules")
    if _git(into, *fetch, "--depth=1", "--", url, commit, settings={}).returncode:
        # An abbreviated commit cannot be asked for by name.
        refs = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
        fetched = _git(into, *fetch, "--", url, *refs, settings={})
        if fetched.returncode:
            cause = fetched.stderr.strip().partition("\n")[0]
            raise InputError(url, f"could not be fetched ({cause}). Check the URL and your access.")
    if _git(into, "checkout", "--detach", f"{commit}^{{commit}}").returncode:
        raise InputError(url, f"has no commit {commit}. Push it, or name another.")


def revision(folder: Path, used: Collection[str]) -> tuple[str | None, bool | None]:
    """The folder's commit, and whether it has changes or any of `used` is untracked."""
    with _borrowed(folder) as found:
        if found is None:
            return None, None
        commit, prefix, borrowed = found
        _git(folder, "read-tree", commit, settings=borrowed)
        options = ("--porcelain", "-z", "--untracked-files=all", "--ignore-submodules=all")
        status = _git(folder, "status", *options, ".", settings=borrowed)
    if status.returncode:
        return commit, None
    return commit, any(
        not change.startswith("??") or change[3:].removeprefix(prefix) in used
        for change in filter(None, status.stdout.split("\0"))
    )


def commit_date(folder: Path) -> date | None:
    """In UTC. Null too for a folder that only lies in some repository, with no file tracked."""
    with _borrowed(folder) as found:
        if found is None or not _git(folder, "ls-tree", found[0], settings=found[2]).stdout:
            return None
        # Not `git log`, which looks for the parents that a shallow clone lacks.
        commit = _git(folder, "cat-file", "commit", found[0], settings=found[2]).stdout
    stamp = re.search(r"^committer .* (\d{1,10}) [+-]\d+$", commit, re.M)
    return datetime.fromtimestamp(int(stamp[1]), UTC).date() if stamp else None


@contextmanager
def _borrowed(folder: Path) -> Iterator[tuple[str, str, dict[str, str]] | None]:
    """The commit, the folder's path in it, and settings for a blank repository with its objects.

    `git status` runs commands that a repository's settings name, so only its objects are used.
    """
    where = ("--git-common-dir", "--show-cdup", "--show-prefix", "HEAD")
    found = _git(folder, "rev-parse", *where) if shutil.which("git") else None
    if found is None or found.returncode or len(lines := found.stdout.splitlines()) != 4:
        yield None
        return
    repository, top, prefix, commit = lines
    with tempfile.TemporaryDirectory() as blank:
        _git(Path(blank), "init", "--bare", "--template=")
        Path(blank, "HEAD").write_text(commit)
        borrowed = _NO_SETTINGS | {
            "GIT_DIR": blank,
            "GIT_WORK_TREE": str((folder / top).resolve()),
            "GIT_OBJECT_DIRECTORY": str((folder / repository / "objects").resolve()),
        }
        yield commit, prefix, borrowed


def _git(
    folder: Path, *arguments: str, settings: dict[str, str] = _NO_SETTINGS
) -> subprocess.CompletedProcess[str]:
    # Inside a git hook these would point every command at the caller's own repository.
    located = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    inherited = {name: value for name, value in os.environ.items() if name not in located}
    guards = {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": _TRANSPORTS}
    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=inherited | guards | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=FETCH_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise HarnessError(f"git {arguments[0]} did not end in {FETCH_SECONDS} s.") from None
