"""Fetches and hashes the weights that a submission needs, before its run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from audit.report.run import MountedAsset
from harness.config.rebuild import Asset, size_text
from harness.errors import HarnessError
from harness.hashing import digest, file_digest
from harness.runners.interface import Fault
from harness.runners.staging import Exclusions, Staged, copy_plain, stage
from harness.runners.workspace import Workspace


@dataclass(frozen=True)
class Assets:
    folder: Path | None = None
    """Holds each asset under its name."""
    mounted: tuple[MountedAsset, ...] = ()
    own: tuple[Staged, ...] = ()
    """Those that came from the submission's folder."""


def gather_assets(
    wanted: Mapping[str, Asset], workspace: Workspace, exclusions: Exclusions, max_bytes: int
) -> Assets:
    if not wanted:
        return Assets()
    folder = workspace.folder()
    mounted, own = [], []
    for name, asset in sorted(wanted.items()):
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise Fault("build-failed", f"assets: {name!r} should be a plain file name.")
        revision = None
        if asset.path:
            staged = stage(asset.path, workspace.folder(), exclusions, max_bytes)
            if not staged.files:
                why = next(iter(staged.left_out.values()), "empty")
                raise Fault("build-failed", f"assets: {name} cannot be mounted, as it is {why}.")
            # A single file is mounted as that file, not as a folder that holds it.
            whole = staged.folder if asset.path.is_dir() else next(staged.folder.iterdir())
            whole.rename(folder / name)
            inside = {
                f"{name}/{path}" if asset.path.is_dir() else name: hashed
                for path, hashed in staged.files.items()
            }
            own.append(replace(staged, folder=folder, files=inside))
        else:
            revision, staged = _from_hub(asset, workspace, max_bytes)
            staged.folder.rename(folder / name)
        source = asset.path.name if asset.path else f"huggingface:{asset.huggingface}"
        hashed = digest(staged.files)
        mounted.append(
            MountedAsset(
                name=name, source=source, revision=revision, sha256=hashed, size=staged.size
            )
        )
    return Assets(folder, tuple(mounted), tuple(own))


def _from_hub(asset: Asset, workspace: Workspace, max_bytes: int) -> tuple[str, Staged]:
    asked = [asset.huggingface, asset.revision or "main"]
    fetched: list[Path] = []

    def resolve() -> str:
        fetched.append(_download(asset, asset.revision))
        return fetched[0].name

    commit = workspace.pinned("model", asked, resolve)
    snapshot = fetched[0] if fetched else _download(asset, commit)
    from huggingface_hub.utils import filter_repo_objects  # type: ignore[attr-defined]

    # The cache is shared, and may hold more of this model than was asked for.
    found = (str(path.relative_to(snapshot)) for path in snapshot.rglob("*") if path.is_file())
    names = sorted(filter_repo_objects(found, allow_patterns=list(asset.include) or None))
    size = sum((snapshot / name).stat().st_size for name in names)
    if not names or size > max_bytes:
        problem = f"is over the limit of {size_text(max_bytes)}" if names else "has no such files"
        raise Fault("build-failed", f"assets: {asset.huggingface} {problem}. Check `include`.")
    folder = workspace.folder()
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        copy_plain(snapshot / name, folder / name)
    for inner in folder.glob("**/"):
        inner.chmod(0o755)
    return commit, Staged(folder, {name: file_digest(folder / name) for name in names}, size, {})


def _download(asset: Asset, revision: str | None) -> Path:
    try:
        from huggingface_hub import errors, snapshot_download
    except ImportError:
        raise HarnessError("a Hugging Face asset needs `pip install benchvet[hub]`.") from None
    try:
        # With the maintainer's token, a stranger could have private models mounted.
        return Path(
            snapshot_download(
                str(asset.huggingface),
                revision=revision,
                allow_patterns=list(asset.include) or None,
                token=False,
            )
        )
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError):
        problem = f"there is no public model {asset.huggingface} at {revision or 'main'}"
        raise Fault("build-failed", f"assets: {problem}.") from None
    except Exception as error:  # The library lets its HTTP client's errors through.
        raise HarnessError(f"{asset.huggingface} could not be fetched ({error}).") from None
