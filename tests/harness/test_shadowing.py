"""A user's files may be named as benchvet's own packages are."""

import subprocess
import sys

AUDIT = """
import benchvet
from joblib import Parallel, delayed
from sklearn.dummy import DummyClassifier

print("started")
assert benchvet.audit("results.csv").score.value == 0.5
tracker = benchvet.Tracker("toy", team="lab")
model = DummyClassifier().fit([[1], [2]], [0, 1])
assert Parallel(2)([delayed(tracker.scorer())(model, [[1], [2]], [0, 1])]) == [0.5]
assert tracker.consultations == 1

from harness import MINE
print(MINE)
"""


def run(folder, script, **files):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_script_named_audit_runs_once_and_keeps_its_own_harness(tmp_path):
    (tmp_path / "results.csv").write_text("submission,item,score\na,1,0\na,2,1\n")
    (tmp_path / "test.csv").write_text("x,y\n1,0\n2,1\n")
    (tmp_path / "benchmarks.yaml").write_text(
        "benchmarks: {toy: {metric: accuracy, test: test.csv, label: y}}"
    )
    assert run(tmp_path, "audit.py", audit=AUDIT, harness="MINE = 7") == ["started", "7"]


def test_a_module_or_package_of_the_users_may_be_what_imports_benchvet(tmp_path):
    (tmp_path / "harness").mkdir()
    (tmp_path / "harness" / "__init__.py").touch()
    (tmp_path / "harness" / "mine.py").write_text("MINE = 7")
    audit = "import benchvet\nprint('once')\nname = benchvet.Report.__name__"
    main = "import audit\nfrom harness import mine\nprint(audit.name, mine.MINE)"
    assert run(tmp_path, "main.py", audit=audit, main=main) == ["once", "Report", "7"]
