import hashlib
import os
import subprocess
from datetime import date

import pytest
from packaging.markers import default_environment
from packaging.tags import platform_tags

from harness.errors import InputError
from harness.intake.git import commit_date
from harness.runners.workspace import Workspace

OLD_PYTHON = "cp36-cp36m-linux_x86_64"


def git(folder, *arguments, when="2021-06-01T12:00:00Z"):
    settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_COMMITTER_DATE": when}
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
    subprocess.run(
        ["git", *identity, *arguments], cwd=folder, env=os.environ | settings, check=True
    )


def commit(folder, **when):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "code", **when)


def audit(bench, requirements, committed=False, **keys):
    folder = bench.submit(files={"r.txt": requirements}, requirements="r.txt", **keys)
    if committed:
        commit(folder)
    manifest = bench.rerun().manifest
    said = [(one.severity, one.seen) for one in bench.findings if one.code == "as-of-not-met"]
    return {one.name: one.version for one in manifest.packages}, manifest, said


def test_the_commits_date_is_the_default_and_as_of_overrides_it(bench, index):
    for version, day in {"1.0": "2020-01-01", "1.1": "2021-06-01", "2.0": "2021-06-02"}.items():
        index.publish("leaf", version, day=day)
    index.publish("stem", "3.0", ["leaf"], day="2019-01-01")
    index.publish("pinned", "5.0", day="2024-01-01")
    versions, first, said = audit(bench, "stem\npinned==5.0", committed=True)
    assert versions == {"leaf": "1.1", "stem": "3.0", "pinned": "5.0"}
    assert (first.as_of, said) == (date(2021, 6, 1), [])
    versions, second, _ = audit(bench, "stem\npinned==5.0", as_of="2020-05-05")
    assert versions["leaf"] == "1.0"
    assert second.parts["packages"] != first.parts["packages"]


def test_the_nearest_later_version_is_taken_and_reported(bench, index):
    index.publish("array", "0.1", day="2010-01-01")
    index.publish("array", "1.0", tag=OLD_PYTHON, day="2021-01-01")
    index.publish("array", "1.5", ["compat"], day="2022-08-14")
    index.publish("array", "2.0", day="2024-06-16")
    for version, day in {"1": "2020-01-01", "2": "2022-01-01", "3": "2023-01-01"}.items():
        index.publish("compat", version, day=day)
    # A wheel that was added years later is still of the version that stood then.
    index.publish("patched", "1.0", tag=OLD_PYTHON, day="2021-01-01")
    index.publish("patched", "1.0", day="2023-01-01")
    index.publish("patched", "2.0", day="2022-01-01")
    index.publish("undated", "1.0")
    index.publish("undated", "2.0")
    versions, _, said = audit(bench, "array\npatched\nundated", as_of="2021-06-01")
    assert versions == {"array": "1.5", "compat": "2", "patched": "1.0", "undated": "2.0"}
    assert [severity for severity, _ in said] == ["warning", "warning"]
    assert said[0][1].startswith("The index gives no dates")
    assert said[0][1].endswith("2021-06-01: undated 2.0.")
    assert said[1][1].endswith(": array 1.5 (2022-08-14), compat 2 (2022-01-01).")


def test_a_lock_of_the_first_release_is_kept_until_as_of_is_given(bench, index):
    index.publish("leaf", "1.0", day="2020-01-01")
    wheel = index.publish("leaf", "2.0", day="2024-01-01")
    sha256 = hashlib.sha256(wheel.read_bytes()).hexdigest()
    python, platform = default_environment()["python_version"], next(iter(platform_tags()))
    bench.submit()
    with bench.case() as case:
        (case.project.cache / "locks").mkdir(exist_ok=True)
        Workspace(case.project.state, case.project.cache, bench.root).pinned(
            "wheels",
            {"requirements": ["leaf"], "python": python, "platform": platform},
            lambda: [{"name": "leaf", "version": "2.0", "file": wheel.name, "sha256": sha256}],
        )
    versions, manifest, said = audit(bench, "leaf", committed=True)
    assert (versions, manifest.as_of, said[0][0]) == ({"leaf": "2.0"}, None, "info")
    assert manifest.parts["packages"] == hashlib.sha256(f'["{sha256}"]'.encode()).hexdigest()
    assert audit(bench, "leaf", as_of="2021-06-01")[0] == {"leaf": "1.0"}


def test_a_commits_date_is_in_utc_and_only_for_what_it_holds(tmp_path):
    for name in ("tracked", "stray"):
        (tmp_path / name).mkdir()
    assert commit_date(tmp_path) is None
    (tmp_path / "tracked" / "a.py").touch()
    commit(tmp_path, when="2021-06-01T23:00:00-05:00")
    (tmp_path / "stray" / "a.py").touch()
    assert commit_date(tmp_path) == commit_date(tmp_path / "tracked") == date(2021, 6, 2)
    assert commit_date(tmp_path / "stray") is None


@pytest.mark.parametrize("written", [2021, "June 2021", "2021-13-01"])
def test_as_of_must_be_a_date(bench, written):
    bench.submit(as_of=written)
    with pytest.raises(InputError, match=r"as_of: .* like 2021-06-01"):
        bench.rerun()
