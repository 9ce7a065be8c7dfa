"""Writes files whole or not at all."""

import errno
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def write_together(files: Iterable[tuple[Path, bytes]], remove: Iterable[Path] = ()) -> None:
    """Nothing is replaced or removed until every file is on disk, so a full one changes nothing.

    A link is replaced, not followed: in a stranger's checkout it may point to a file of ours.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files:
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = path.with_name(f".benchvet-{secrets.token_hex(8)}")
            _write(drafts[path], content, path)
        for path in remove:
            if path not in drafts:
                path.unlink(missing_ok=True)
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _write(draft: Path, content: bytes, path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            # A network file system may report a full disk only now.
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
