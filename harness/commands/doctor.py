"""What this machine can do, and how to mend what it cannot."""

import importlib.util
import shutil
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from audit.values import Value
from harness.config.project import FILE_NAME, Project
from harness.errors import InputError
from harness.items.datasets import load_splits
from harness.runners.docker.capacity import engine_facts

_EXTRAS = {
    "paraphrase": ("onnxruntime", "scan --paraphrase"),
    "cluster": ("distributed", "scan --scheduler"),
    "s3": ("s3fs", "corpora on S3"),
    "hub": ("huggingface_hub", "Hugging Face assets"),
    "images": ("faiss", "images and masks"),
    "math": ("math_verify", "math_match"),
}


class Ability(Value):
    name: str
    available: bool | None
    """Null where it could not be tried."""
    seen: str
    fix: str | None = None


class Diagnosis(Value):
    abilities: tuple[Ability, ...]


def diagnose(config: Path | None) -> Diagnosis:
    git = shutil.which("git")
    return Diagnosis(
        abilities=(
            *_containers(),
            _ability("git submissions", bool(git), git or "git is not on PATH.", "Install git."),
            _ability(
                "--runner local",
                _installed("venv"),
                "Needs Python's venv module.",
                "Install python3-venv.",
            ),
            *(
                _ability(use, _installed(module), f"Needs {module}.", f"Install benchvet[{extra}].")
                for extra, (module, use) in _EXTRAS.items()
            ),
            *_configuration(config),
        )
    )


def _ability(name: str, available: bool | None, seen: str, fix: str) -> Ability:
    return Ability(name=name, available=available, seen=seen, fix=None if available else fix)


def _installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def _containers() -> Iterator[Ability]:
    engine = engine_facts()
    if not engine.reachable:
        fix = "Logs and predictions are audited without one."
        yield _ability("containers", False, engine.problem or "No engine answers.", fix)
        return
    yield _ability("containers", True, f"{engine.version} on {engine.platform}", "")
    pull = "The first audit pulls it. Offline, set BENCHVET_BASE_IMAGE to an image that you have."
    yield _ability("base image", engine.base_image_present, engine.base_image, pull)
    if engine.limits_enforced is None:
        yield _ability("limits", None, engine.problem or "Not tried.", "Get the base image first.")
    for limit, enforced in (engine.limits_enforced or {}).items():
        fix = "Use a rootful engine, or delegate this cgroup controller to your user."
        yield _ability(f"{limit} limit", enforced, "Tried in a container.", fix)
    fix = "Install the docker client with its buildx plugin."
    yield _ability("BuildKit", engine.buildkit, "For Dockerfiles that use its syntax.", fix)


def _configuration(config: Path | None) -> Iterator[Ability]:
    if config is None and not Path(FILE_NAME).exists():
        return
    try:
        project = Project.open(config)
    except InputError as error:
        yield _ability(FILE_NAME, False, str(error), "Correct the file.")
        return
    is_demo = project.path.read_bytes() == files("harness.demo").joinpath(FILE_NAME).read_bytes()
    for name, benchmark in project.config.benchmarks.items():
        if is_demo and not benchmark.test.path.exists():
            fix = "`benchvet demo` writes its data in a workspace of its own."
            yield _ability(f"benchmark {name}", None, "It is the demo's.", fix)
            continue
        try:
            items = len(load_splits(benchmark).test)
        except InputError as error:
            yield _ability(f"benchmark {name}", False, str(error), "Correct the file or its keys.")
        else:
            yield _ability(f"benchmark {name}", True, f"{items:,} test items", "")
