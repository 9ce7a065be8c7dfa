import json
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/project.tar.xz"))


@dataclass
class Release:
    folder: Path
    interface: dict
    results: dict


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    names = ("interface", "results")
    read = [json.loads((request.param / f"{name}.json").read_text()) for name in names]
    return Release(request.param, *read)


@pytest.fixture
def stored(release, cli, tmp_path):
    """What the release said of its project, which is now in the working folder."""
    with tarfile.open(release.folder / "project.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return release.results
