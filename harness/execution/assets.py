"""Fetches and hashes the weights that a submission needs, before its run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from audit.report.run import MountedAsset
from harness.config.rebuild import Asset, size_text
from harness.execution.hub import stage_model
from harness.hashing import digest
from harness.runners.interface import Fault
from harness.runners.staging import Exclusions, Staged, stage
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
    mounted, own, room = [], [], max_bytes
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
            revision, staged = stage_model(asset, workspace, room)
            staged.folder.rename(folder / name)
        if (room := room - staged.size) < 0:
            raise Fault("build-failed", f"assets: together they exceed {size_text(max_bytes)}.")
        source = asset.path.name if asset.path else f"huggingface:{asset.huggingface}"
        hashed = digest(staged.files)
        mounted.append(
            MountedAsset(
                name=name, source=source, revision=revision, sha256=hashed, size=staged.size
            )
        )
    return Assets(folder, tuple(mounted), tuple(own))
