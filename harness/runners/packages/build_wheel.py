"""A script for a container, with any Python from 3.6: builds one source archive, by PEP 517.

Its output is a line of JSON. That names further build requirements, or the wheel that follows it.
"""

import importlib
import json
import os
import shutil
import subprocess
import sys
from functools import reduce
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SETTINGS = json.loads((HERE / "build.json").read_text())


def call(hook: str, *arguments: str) -> None:
    sys.path[:1] = [str(Path(path).resolve()) for path in SETTINGS["backend-path"]]
    module, _, inner = SETTINGS["build-backend"].partition(":")
    backend: Any = reduce(getattr, filter(None, inner.split(".")), importlib.import_module(module))
    answer: Any = getattr(backend, hook, list)(*arguments)
    (HERE / "answer.json").write_text(json.dumps(answer))


def ask(source: Path, *hook: str) -> Any:
    """Each hook has a process of its own, as backends expect."""
    status = subprocess.call([sys.executable, str(HERE / Path(__file__).name), *hook], cwd=source)
    if status:
        sys.exit(status if status > 0 else 128 - status)
    return json.loads((HERE / "answer.json").read_text())


def main() -> None:
    # A fixed time in the wheel, so that two builds give the same bytes where they can.
    os.environ["SOURCE_DATE_EPOCH"] = "315532800"
    unpacked = HERE / "source"
    shutil.unpack_archive(f"{os.environ['BENCHVET_INPUT']}/{SETTINGS['archive']}", str(unpacked))
    inside = list(unpacked.iterdir())
    source = inside[0] if len(inside) == 1 and inside[0].is_dir() else unpacked
    given = SETTINGS["given"]
    asked = [] if given is None else ask(source, "get_requires_for_build_wheel")
    with Path(os.environ["BENCHVET_OUTPUT"], "built").open("wb") as output:
        more = [line for line in asked if line not in given]
        if more:
            output.write(json.dumps({"requires": more}).encode() + b"\n")
            return
        name = ask(source, "build_wheel", str(HERE))
        output.write(json.dumps({"wheel": name}).encode() + b"\n")
        with (HERE / name).open("rb") as wheel:
            shutil.copyfileobj(wheel, output)


if __name__ == "__main__":
    call(*sys.argv[1:]) if sys.argv[1:] else main()
