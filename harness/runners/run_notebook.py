"""A script for a run's own Python: executes a notebook, and prints what its cells put out."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError


class Client(NotebookClient):  # type: ignore[misc]
    def output(self, outputs: Any, message: Any, *rest: Any) -> Any:
        content = message["content"]
        if "text" in content:
            print(content["text"], end="", flush=True)
        elif "text/plain" in content.get("data", {}):
            print(content["data"]["text/plain"], flush=True)
        return super().output(outputs, message, *rest)


path = Path(sys.argv[1]).resolve()
notebook = nbformat.read(str(path), as_version=4)
os.chdir(path.parent)
os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"
try:
    # The kernel that it names is one of its author's machine. A kernel echoes its cells' output.
    Client(notebook, kernel_name="python3", timeout=None, startup_timeout=600).execute(
        stdout=subprocess.DEVNULL
    )
except (CellExecutionError, DeadKernelError) as error:
    sys.exit(re.sub(r"\x1b\[[\d;]*m", "", str(error)))
