"""Guesses what a repository's script needs installed."""

import sys
from pathlib import Path, PurePosixPath

from harness.commands.drafting.entry import Entry
from harness.commands.drafting.scripts import read_text

DRAFTED = "benchvet-requirements.txt"
_FILES = (
    "uv.lock",
    "poetry.lock",
    "pylock.toml",
    "requirements.txt",
    "environment.yml",
    "environment.yaml",
    "pyproject.toml",
    "Dockerfile",
)
_PACKAGES = {
    "Bio": "biopython",
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "imblearn": "imbalanced-learn",
    "mpl_toolkits": "matplotlib",
    "pylab": "matplotlib",
    "pyximport": "cython",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}
_READERS = {"read_excel": "openpyxl", "read_parquet": "pyarrow", "read_feather": "pyarrow"}


def find_environment(root: Path, files: list[str], entry: Entry) -> str | None:
    """The most exact of the files nearest to the script."""
    for folder in PurePosixPath(entry.script.path).parents or [PurePosixPath()]:
        for path in (str(folder / name) for name in _FILES):
            is_bare = path.endswith("pyproject.toml") and path in files
            if path in files and not (is_bare and "dependencies" not in read_text(root / path)):
                return path
    return None


def imported_packages(files: list[str], entry: Entry) -> list[str]:
    code = (PurePosixPath(name) for name in files if name.endswith((".py", ".pyx")))
    own = {part for path in code for part in (*path.parent.parts, path.stem)}
    names = {name.partition(".")[0] for module in entry.modules for name in module.imports}
    packages = {_PACKAGES.get(name, name) for name in names - own - sys.stdlib_module_names}
    calls = {name for module in entry.modules for name, _ in module.calls}
    return sorted(packages | {_READERS[name] for name in calls & _READERS.keys()})
