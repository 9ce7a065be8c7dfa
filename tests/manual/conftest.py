"""The manual's commands, run as a reader would run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def shell(tmp_path):
    def run(script, cwd=tmp_path, status=0, **variables):
        folders = [tmp_path / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        env = {
            **os.environ,
            "PATH": os.pathsep.join(map(str, folders)),
            "XDG_CACHE_HOME": str(tmp_path / ".cache"),
            **{f"GIT_{who}_NAME": "tester" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "tester@localhost" for who in ("AUTHOR", "COMMITTER")},
            **variables,
        }
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == status, script + done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def follow(shell, tmp_path):
    """Run the code under a heading. A block whose first line names a file is saved as that file."""

    def run(page, heading, cwd=tmp_path, **variables):
        section = (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
        printed = ""
        for language, code in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
            if named := re.match(r"# (\S+\.\w+)\n", code):
                (cwd / named[1]).parent.mkdir(exist_ok=True)
                (cwd / named[1]).write_text(code)
            elif language == "console":
                printed += shell("\n".join(re.findall(r"^\$ (.*)", code, re.M)), cwd, **variables)
            else:
                script = code if language == "sh" else f"python - <<'END'\n{code}END"
                printed += shell(script, cwd, **variables)
        return printed

    return run
