"""Git, used so that a stranger's hooks, filters and settings never run."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Collection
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
    if not shutil.which("git"):
        return None, None
    found = _git(folder, "rev-parse", "--git-common-dir", "--show-cdup", "--show-prefix", "HEAD")
    lines = found.stdout.splitlines()
    if found.returncode or len(lines) != 4:
        return None, None
    repository, top, prefix, commit = lines
    # `git status` runs commands that a repository's settings name, so only its objects are used.
    with tempfile.TemporaryDirectory() as blank:
        _git(Path(blank), "init", "--bare", "--template=")
        Path(blank, "HEAD").write_text(commit)
        borrowed = _NO_SETTINGS | {
            "GIT_DIR": blank,
            "GIT_WORK_TREE": str((folder / top).resolve()),
            "GIT_OBJECT_DIRECTORY": str((folder / repository / "objects").resolve()),
        }
        _git(folder, "read-tree", commit, settings=borrowed)
        options = ("--porcelain", "-z", "--untracked-files=all", "--ignore-submodules=all")
        status = _git(folder, "status", *options, ".", settings=borrowed)
    if status.returncode:
        return commit, None
    return commit, any(
        not change.startswith("??") or change[3:].removeprefix(prefix) in used
        for change in filter(None, status.stdout.split("\0"))
    )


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
