"""The environment in which lm-eval runs. None of it is installed beside benchvet."""

from collections.abc import Mapping
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.config.rebuild import Limits
from harness.runners.interface import Recipe
from harness.runners.staging import Exclusions, stage
from harness.runners.workspace import Workspace

REQUIREMENTS = "requirements.txt"

_HERE = Path(__file__).parent
_NEEDED, _PINNED = _HERE / "requirements.in", _HERE / REQUIREMENTS


def engine_recipe(
    script: Path, workspace: Workspace, limits: Limits, versions: Mapping[str, str] = {}
) -> Recipe:
    """lm-eval's environment, with `script` in the working folder. A runner builds it only once."""
    folder = workspace.folder()
    (folder / script.name).write_bytes(script.read_bytes())
    (folder / REQUIREMENTS).write_text("\n".join(requirements(versions)) + "\n")
    code = stage(folder, workspace.folder(), Exclusions(), limits.code)
    return Recipe(code, limits, REQUIREMENTS, standalone=("lm-eval",))


def requirements(versions: Mapping[str, str] = {}) -> list[str]:
    """The shipped pins, unless other `versions` are asked for, which those pins may not suit."""
    asked = {str(canonicalize_name(name)): f"=={version}" for name, version in versions.items()}
    pinned = _read(_PINNED)
    chosen = pinned if asked.items() <= pinned.items() else _read(_NEEDED) | asked
    return [str(Requirement(name + version)) for name, version in sorted(chosen.items())]


def _read(path: Path) -> dict[str, str]:
    lines = (line for line in path.read_text().splitlines() if not line.startswith("#"))
    return {canonicalize_name(one.name): str(one.specifier) for one in map(Requirement, lines)}
