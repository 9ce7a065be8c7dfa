"""Turns a `run` that names a notebook into a command."""

import json
import posixpath
import re
import shlex
from pathlib import Path

from harness.runners.interface import read_build_file, refusal
from harness.runners.staging import Staged

TOOLS = ("ipykernel", "nbclient")
MAX_BYTES = 256 * 1024**2

_SCRIPT = Path(__file__).with_name("run_notebook.py")
_ONE_PATH = re.compile(r"""(\S+\.ipynb)|"([^"]+\.ipynb)"|'([^']+\.ipynb)'""")
_TASK = re.compile(r"""(export BENCHVET_TASK=(?:[^\s'";]|'[^']*'|"'")+; )?(.*)""", re.DOTALL)


def with_task(run: str, task: str) -> str:
    """A `run`, command or notebook, that is told which task of a suite it answers."""
    return f"export BENCHVET_TASK={shlex.quote(task)}; {run}"


def notebook_of(run: str, code: Staged) -> str | None:
    """Null for a command, also one that ends in a notebook's name."""
    run = _TASK.sub(r"\2", run, count=1)
    written = _ONE_PATH.fullmatch(run.strip())
    name = posixpath.normpath(written[written.lastindex or 0] if written else run.strip())
    return name if written or (name.endswith(".ipynb") and name in code.files) else None


def tools_for(run: str, code: Staged) -> tuple[str, ...]:
    """The packages that running it takes. A notebook that cannot be run is refused here."""
    if (name := notebook_of(run, code)) is None:
        return ()
    if name not in code.files:
        raise refusal(name, "there is no such notebook in the submission")
    try:
        notebook = json.loads(read_build_file(code.folder, name, MAX_BYTES))
        language = notebook["metadata"].get("kernelspec", {}).get("language", "python").lower()
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise refusal(name, "is not a Jupyter notebook") from None
    if not language.startswith("python"):
        raise refusal(name, "is not in Python. Give `run` the command that executes it")
    return TOOLS


def command_of(run: str, code: Staged) -> str:
    """The script is in the command, so that a bundle holds it and the code stays as it came."""
    if (name := notebook_of(run, code)) is None:
        return run
    # With -I, a module of the submission's cannot stand in for one that nbclient imports.
    command = shlex.join(["python3", "-I", "-c", _SCRIPT.read_text("utf-8"), name])
    return _TASK.sub(r"\1", run, count=1) + command
