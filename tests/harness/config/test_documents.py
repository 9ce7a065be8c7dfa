import pytest

from harness.config.project import Project
from harness.config.submission import read_submission
from harness.errors import InputError

LEAST = "benchmarks:\n  b:\n    metric: accuracy\n    test: t.csv\n    label: y\n"
RUN = "name: s\nbenchmark: b\nrun: go\n"


def project(tmp_path, text, encoding="utf-8"):
    (tmp_path / "benchmarks.yaml").write_bytes(text.encode(encoding))
    return Project.open(tmp_path / "benchmarks.yaml")


def submission(tmp_path, text):
    (tmp_path / "submission.yaml").write_text(RUN + text)
    return read_submission(tmp_path)


def test_scalars_stay_as_they_were_written(tmp_path):
    found = submission(tmp_path, "claim: {score: 0.80}\nteam: 007\nabout: {tools: no}")
    assert (found.claim.score, found.team, found.about) == ("0.80", "007", {"tools": "no"})
    assert project(tmp_path, LEAST + "    positive: no\n").benchmark("b").positive == "no"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_means_the_same(tmp_path, encoding):
    clean = project(tmp_path, LEAST + "    margin: 0.05\n").config
    saved = (LEAST + "    margin: 5%\n").replace("\n", "\r\n")
    assert project(tmp_path, saved, encoding).config == clean


def test_paths_are_relative_to_the_file(tmp_path):
    assert project(tmp_path, LEAST).benchmark("b").test.path == tmp_path / "t.csv"


def test_anchors_and_merges_work(tmp_path):
    text = LEAST.replace("b:\n    m", "b: &b\n    m") + "  c: {<<: *b, label: z}\n"
    assert project(tmp_path, text).benchmark("c").label == "z"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEAST + "    margni: 1\n", "benchmarks.b: unknown key 'margni'. Did you mean 'margin'"),
        (LEAST.replace("    label: y\n", ""), "benchmarks.b.label: this key is required"),
        (LEAST.replace("accuracy", "acuracy"), "benchmarks.b.metric: .*'accuracy'"),
        (LEAST + "    label: z\n", "line 6: the key 'label' appears twice"),
        (LEAST + "    margin: 0,05\n", "benchmarks.b.margin: .*number"),
        (LEAST + "    corpora: [web]\n", "no corpus is named 'web'"),
        (LEAST + "    waive: {timeot: slow}\n", "Did you mean 'timeout'"),
        (LEAST + "    extract: {label: '('}\n", "not a regular expression"),
        (LEAST + "\tid: x\n", "line 6"),
        ("version: 2\n" + LEAST, "version"),
        ("", "key: value"),
        ("a: " + "[" * 50_000, "nested deeper"),
        ("#" * 300_000, "larger than the limit"),
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "expands to more",
        ),
    ],
    ids=lambda text: text[-25:],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"benchmarks\.yaml: .*{message}"):
        project(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "predictions: ../labels.csv",
        "requirements: /etc/hostname",
        "predictions: link/labels.csv",
        "trained_on: [{path: ../data}]",
        "trained_on: [{path: 'file:///data'}]",
        "evidence: [{kind: reimplementation, name: x, submission: ..}]",
    ],
)
def test_a_strangers_paths_stay_inside_the_folder(tmp_path, text):
    (tmp_path / "link").symlink_to(tmp_path.parent)
    with pytest.raises(InputError, match=r"outside|cannot name a URL"):
        submission(tmp_path, text)
