import json
import shutil
from pathlib import Path

import pytest

WRITTEN = Path(__file__).with_name("tool_logs")


@pytest.fixture
def logs(tmp_path):
    """A copy of logs that the tools wrote, after `totals` and `rows` have edited them in place."""

    def copy(name, totals=None, rows=None, *, to=None, task=False):
        folder = tmp_path / (to or name)
        shutil.copytree(WRITTEN / name, folder)
        if task:
            shutil.copytree(WRITTEN / "task", folder / "task")
        for path in folder.glob("*.json") if totals else ():
            totals(content := json.loads(path.read_text()))
            path.write_text(json.dumps(content))
        for path in folder.glob("samples_*") if rows else ():
            rows(lines := list(map(json.loads, path.read_text().splitlines())))
            path.write_text("\n".join(map(json.dumps, lines)))
        return folder

    return copy
