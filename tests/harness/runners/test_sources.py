import io
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from harness.errors import InputError
from harness.intake.git import revision
from harness.intake.locations import open_submission


def git(folder, *arguments):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    done = subprocess.run(["git", *author, *arguments], cwd=folder, check=True, capture_output=True)
    return done.stdout.decode().strip()


@pytest.fixture
def repository(bench):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    folder = bench.submit()
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "--no-verify", "--no-gpg-sign", "-m", "First")
    return folder


@pytest.mark.parametrize(("kind", "wrapped"), [("zip", True), ("gztar", False), ("xztar", True)])
def test_an_archive_gives_the_files_of_its_folder(bench, kind, wrapped):
    folder = bench.submit()
    (folder / "predict.py").chmod(0o700)
    packing = (bench.root, "entry") if wrapped else (folder,)
    with open_submission(shutil.make_archive(bench.root / "sent", kind, *packing)) as opened:
        assert (opened / "predict.py").read_text() == (folder / "predict.py").read_text()
        assert (opened / "predict.py").stat().st_mode & 0o777 == 0o755
    assert not opened.exists()


@pytest.mark.parametrize(
    ("name", "kind", "said"),
    [
        ("../escaped", tarfile.REGTYPE, "leads outside"),
        ("link", tarfile.SYMTYPE, "link or device"),
        ("link", tarfile.LNKTYPE, "link or device"),
        ("pipe", tarfile.FIFOTYPE, "link or device"),
        ("readme", tarfile.REGTYPE, "should hold one submission.yaml"),
    ],
)
def test_unsafe_archives_are_refused(tmp_path, name, kind, said):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, "other"
    with tarfile.open(tmp_path / "sent.tar", "w") as tar:
        tar.addfile(member, io.BytesIO())
    with pytest.raises(InputError, match=said), open_submission(str(tmp_path / "sent.tar")):
        pass


def test_a_bomb_and_a_cut_archive_are_refused(tmp_path):
    bomb, cut = tmp_path / "bomb.zip", tmp_path / "cut.zip"
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("zeros", bytes(100 * 1024**2))
    cut.write_bytes(bomb.read_bytes()[:500])
    for path, said in ((bomb, "unpacks to more than"), (cut, "archive that can be read")):
        with pytest.raises(InputError, match=said), open_submission(str(path)):
            pass


@pytest.mark.parametrize("digits", [40, 8])
def test_a_git_url_gives_its_commit_and_no_later_one(bench, repository, digits):
    first = git(repository, "rev-parse", "HEAD")
    (repository / "predict.py").write_text("later")
    git(repository, "commit", "--no-verify", "--no-gpg-sign", "-am", "Second")
    with open_submission(f"{repository.as_uri()}@{first[:digits]}") as opened:
        assert "csv" in (opened / "predict.py").read_text()
        assert revision(opened, ()) == (first, False)


def test_a_git_url_needs_a_commit_that_exists(repository):
    for ending, said in (("", "Name a commit"), ("@abcdef12", "has no commit")):
        with pytest.raises(InputError, match=said), open_submission(repository.as_uri() + ending):
            pass


def test_the_tree_is_dirty_without_running_the_repositorys_settings(bench, repository):
    commit = git(repository, "rev-parse", "HEAD")
    for setting in ("core.fsmonitor", "filter.any.clean"):
        git(repository, "config", setting, f"touch {bench.root}/ran")
    (repository / ".gitattributes").write_text("* filter=any\n")
    assert revision(repository, ["predict.py"]) == (commit, False)
    assert revision(repository, [".gitattributes"]) == (commit, True)
    (repository / "predict.py").write_text("changed")
    assert revision(repository, ()) == (commit, True)
    assert not (bench.root / "ran").exists()
