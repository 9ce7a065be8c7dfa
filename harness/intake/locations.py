"""Turns a folder, an archive or a git URL at a commit into a folder."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from harness.config.submission import FILE_NAME
from harness.errors import InputError
from harness.intake.archives import unpack
from harness.intake.git import check_out

_AT_COMMIT = re.compile(r"(?:git\+)?(?P<url>.+)@(?P<commit>[0-9a-fA-F]{7,40})")
_REMOTE = re.compile(r"[a-z+]+://|[\w.-]+@[\w.-]+:")


def require_source(source: str) -> None:
    """Before any config is read, since a mistyped folder of logs would need none."""
    path = Path(source)
    if path.is_dir() and not (path / FILE_NAME).exists():
        raise InputError(
            source,
            f"holds neither evaluation logs nor a {FILE_NAME}. "
            f"If it is a repository, `benchvet init {source}` drafts one.",
        )
    if not (path.exists() or _AT_COMMIT.fullmatch(source) or _REMOTE.match(source)):
        beside = [one.name for one in path.parent.glob("*")]
        close = get_close_matches(path.name, beside, n=1)
        hint = f" Did you mean {path.with_name(close[0])}?" if close else ""
        raise InputError(source, f"there is no such folder or file.{hint}")


@contextmanager
def open_submission(source: str) -> Iterator[Path]:
    """The folder that holds `submission.yaml`. One that had to be made is removed afterwards."""
    path = Path(source)
    if path.is_dir() or (path.name == FILE_NAME and path.is_file()):
        yield (path if path.is_dir() else path.parent).absolute()
        return
    with tempfile.TemporaryDirectory(prefix="benchvet-") as made:
        folder = Path(made)
        if path.is_file():
            unpack(path, folder)
        elif pinned := _AT_COMMIT.fullmatch(source):
            url = pinned["url"]
            check_out(
                url if _REMOTE.match(url) else str(Path(url).absolute()), pinned["commit"], folder
            )
        elif _REMOTE.match(source):
            raise InputError(source, "a branch can move. Name a commit, as in URL@1a2b3c4.")
        else:
            raise InputError(source, "there is no such folder or archive.")
        try:
            yield _top(folder, source)
        except InputError as error:
            # The temporary folder's name would tell the user nothing.
            if not str(error.source).startswith(made):
                raise
            raise InputError(source + str(error.source).removeprefix(made), error.problem) from None


def _top(folder: Path, source: str) -> Path:
    """Archives often wrap everything in one folder."""
    if (folder / FILE_NAME).exists():
        return folder
    inner = [found.parent for found in folder.glob(f"*/{FILE_NAME}")]
    if len(inner) != 1 or inner[0].is_symlink():
        raise InputError(source, f"should hold one {FILE_NAME}, at its top or in one folder.")
    return inner[0]
