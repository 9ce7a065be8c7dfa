"""What a run is given for a benchmark's prompt. No model is loaded."""

import json
import tomllib
from contextlib import contextmanager
from importlib.resources import files

import pandas as pd
import pytest
import yaml

from audit.findings import CATALOGUE, Notes
from harness.config.project import Project
from harness.errors import InputError
from harness.execution.fingerprint import fingerprint
from harness.execution.session import open_session
from harness.intake.options import AuditOptions
from harness.intake.submission import submission_case
from harness.runners.interface import Lock
from harness.sources import prepare

CHOOSE = {"text": "{{ question }}", "choices": "options"}
OPTIONS = ["red", "green", "blue"]


def rows(answers, options=OPTIONS):
    return [
        {"question": f"q{at}", "options": options, "answer": answer, "why": f"secret {answer}"}
        for at, answer in enumerate(answers)
    ]


@pytest.fixture
def prepared(lab):
    @contextmanager
    def opened(**model):
        folder = lab.submit({"name": "./weights", **model}) / "weights"
        folder.mkdir(exist_ok=True)
        for name in ("config.json", "model.safetensors"):
            (folder / name).write_text("{}")
        project = Project.open(lab.root / "benchmarks.yaml")
        with (
            submission_case(project, str(folder.parent), AuditOptions()) as case,
            open_session(case, "local", Notes()) as session,
        ):
            yield prepare(session), session

    return opened


@pytest.fixture
def given(prepared):
    """Each file of the run's inputs. Test rows are sorted by their text, and lose their ids."""

    def read():
        with prepared() as (preparation, _):
            files = preparation.job("test", 0).inputs.iterdir()
            found = {f.stem: list(map(json.loads, f.read_text().splitlines())) for f in files}
        found["order"] = [row["text"] for row in found["test"]]
        found["test"].sort(key=lambda row: (row["text"], row.pop("id")))
        return found

    return read


@pytest.mark.parametrize("shots", [0, 2])
@pytest.mark.parametrize("prompt", [CHOOSE, {"text": "{{ question }}"}])
def test_nothing_that_a_run_is_given_depends_on_the_labels(lab, given, prompt, shots):
    seen = []
    for answers in ([0, 1, 2] * 4, [2, 2, 1] * 4):
        lab.configure(rows(answers), rows([0, 1]), hidden="why", prompt=prompt | {"shots": shots})
        seen.append(given())
    in_file_order = seen[0].pop("order") == [f"q{at}" for at in range(12)]
    assert in_file_order == bool(shots) == ("train" in seen[0])
    del seen[1]["order"]
    assert seen[0] == seen[1] and "secret" not in str(seen[0])


@pytest.mark.parametrize(
    ("answers", "keys", "names"),
    [
        ([2, 0], {}, ["0", "1", "2"]),
        (["2", "0.0"], {}, ["0", "1", "2"]),
        (["C", "A"], {}, ["A", "B", "C"]),
        (["c", "a"], {}, ["a", "b", "c"]),
        (["blue", " red"], {}, OPTIONS),
        ([3, 1], {"label_is": "index_from_1"}, ["1", "2", "3"]),
    ],
)
def test_a_label_is_an_index_a_letter_or_a_text(lab, given, answers, keys, names):
    lab.configure(rows(answers), rows(answers), prompt=CHOOSE | keys | {"shots": 1})
    found = given()
    assert [row["names"] for row in found["test"]] == [names, names]
    assert [row["target"] for row in found["train"]] == [2, 0]


def test_items_that_name_their_own_choices(lab, given):
    named = [{"text": OPTIONS, "label": list(names)} for names in ("ABC", "123")]
    lab.configure(rows(["B"], named[0]) + rows(["0", "3"], named[1])[1:], prompt=CHOOSE)
    assert [row["names"] for row in given()["test"]] == [list("ABC"), list("123")]


def test_a_stored_number_is_an_index_and_a_written_one_may_be_either(lab, given):
    lab.configure(rows([0, 1], ["1", "0"]), prompt=CHOOSE)
    assert given()["test"][0]["names"] == ["0", "1"]
    lab.configure(rows(["0", "1"], ["1", "0"]), prompt=CHOOSE)
    with pytest.raises(InputError, match="index or its text"):
        given()
    lab.configure(rows(["0", "1"], ["1", "0"]), prompt=CHOOSE | {"label_is": "text"})
    assert given()["test"][0]["names"] == ["1", "0"]


def test_every_format_gives_the_same_questions(lab, given):
    lab.configure(rows([2, 0]), prompt=CHOOSE)
    expected, frame = given()["test"], pd.DataFrame(rows([2, 0]))
    frame.to_parquet(lab.root / "a.parquet")
    frame.rename(columns=str.title).to_csv(lab.root / "b.csv", index=False, encoding="utf-8-sig")
    frame.assign(x="red", y="green", z="blue", spare="").to_csv(lab.root / "c.csv", index=False)
    columns = ["{{ x }}", "{{ y }}", "{{ z }}", "{{ spare }}"]
    for name, choices in {"a.parquet": "options", "b.csv": "options", "c.csv": columns}.items():
        lab.configure(name, prompt=CHOOSE | {"choices": choices})
        assert given()["test"] == expected


def test_an_item_is_never_a_template_and_an_example_can_show_its_working(lab, given):
    item = [{"question": "{{ answer }} <b>", "answer": "7", "why": "3 + 4"}]
    prompt = {"text": "Q: {{ question }}\n", "target": "{{ why }} = {{ answer }}", "shots": 1}
    lab.configure(item, item, hidden="why", prompt=prompt)
    found = given()
    assert found["test"] == [{"text": "Q: {{ answer }} <b>\n"}]
    assert found["train"][0]["target"] == "3 + 4 = 7"


def test_a_choice_that_is_never_right_is_still_an_answer(lab, prepared):
    lab.configure(rows([0, 1, 0, 1]), prompt=CHOOSE)
    with prepared() as (preparation, _):
        assert preparation.case.rule.classes == ("0", "1", "2")


def test_the_fingerprint_holds_the_prompt_and_how_the_model_is_loaded(lab, prepared):
    def of(prompt, **model):
        lab.configure(rows([0, 1]), rows([0, 1]), prompt=prompt)
        with prepared(**model) as (preparation, session):
            preparation.lock = Lock()
            manifest = preparation.describe_code(session.manifest)
            return fingerprint(preparation.describe_environment(manifest))

    changes = [{}, {"text": "Q: {{ question }}"}, {"shots": 1}, {"normalize": True}]
    found = [of(CHOOSE | change) for change in changes]
    found += [of(CHOOSE, chat=True), of(CHOOSE, dtype="float16")]
    assert len(set(found)) == len(found) and of(CHOOSE) == found[0]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, "prompt: a submission that is only a model needs this"),
        ({"prompt": "{{ answer }}"}, "'answer' is kept from the model"),
        ({"prompt": "{{ why }}", "hidden": "why"}, "'why' is kept from the model"),
        ({"prompt": "{{ qestion }}"}, "'qestion' is not a column"),
        ({"prompt": "{{ question"}, "is not a Jinja template"),
        ({"prompt": "{{ question.__class__.__mro__ }}"}, "unsafe"),
        ({"prompt": "{{ options[5] }}"}, "data row 1 fails"),
        ({"prompt": CHOOSE | {"shots": 3}}, "`train`, which has 0 rows"),
        ({"prompt": CHOOSE | {"until": "x"}}, "`until` has no use with `choices`"),
        ({"prompt": CHOOSE | {"choices": "question"}}, "two or more texts"),
        ({"prompt": CHOOSE | {"choices": ["yes", "no"]}}, "'2' in data row 2 names no choice"),
        ({"prompt": CHOOSE, "metric": "auroc", "positive": 2}, "needs probabilities"),
    ],
)
def test_a_bad_prompt_is_refused_before_anything_is_fetched(lab, cli, keys, cause):
    lab.configure(rows([0, 2]), **keys)
    outcome = cli("audit", "--model", "lab/model", "--benchmark", "b", "--runner", "local")
    assert outcome.status == 2 and cause in " ".join(outcome.stderr.split())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "give a submission"),
        (("--model", "lab/model"), "give a submission"),
        (("entry", "--benchmark", "b"), "--benchmark: goes with --model alone"),
        (("--model", "lab/model", "--benchmark", "c"), "no benchmark is named 'c'"),
        (("--model", "a/b,trust_remote_code=True", "--benchmark", "b"), "--model: 'a/b,trust"),
        (("--model", "./absent", "--benchmark", "b"), "no such folder"),
        (("entry",), "`run` is for code"),
    ],
)
def test_a_bad_command_names_its_cause(lab, cli, arguments, cause):
    lab.configure(rows([0, 2]), prompt=CHOOSE)
    lab.submit("lab/model", run="python x.py")
    outcome = cli("audit", *arguments)
    assert outcome.status == 2 and cause in " ".join(outcome.stderr.split())


def test_a_submission_cannot_name_a_folder_outside_its_own(lab, cli):
    lab.configure(rows([0, 2]), prompt=CHOOSE)
    assert "leads outside" in cli("audit", lab.submit("../")).stderr


def test_pickles_in_a_named_folder_fail_the_audit_and_cost_no_look(lab, cli):
    lab.configure(rows([0, 2]), prompt=CHOOSE)
    (lab.root / "saved").mkdir()
    for name in ("config.json", "pytorch_model.bin"):
        (lab.root / "saved" / name).write_text("{}")
    outcome = cli("audit", "--model", "saved", "--benchmark", "b", "--runner", "local", "--json")
    report = outcome.json
    assert outcome.status == 1 and "pickled" in report["run"]["failure"]["reason"]
    assert report["score"] is None and report["reuse"] is None
    [failed] = (one for one in report["findings"] if one["code"] == "build-failed")
    assert "Dockerfile" not in failed["action"] and "benchvet check" not in failed["action"]


def test_a_model_given_by_name_is_never_sent_to_check_which_takes_a_folder():
    instead = tomllib.loads(files("audit.report").joinpath("advice.toml").read_text("utf-8"))
    for code, meaning in CATALOGUE.items():
        assert "benchvet check" not in instead["model"]["findings"].get(code, meaning.action), code


def test_a_suite_is_refused_for_a_slip_in_any_tasks_prompt(lab, cli, tmp_path):
    lab.configure(rows([0, 2]), prompt=CHOOSE)
    config = yaml.safe_load((tmp_path / "benchmarks.yaml").read_text())
    config["benchmarks"]["c"] = config["benchmarks"]["b"] | {"prompt": "{{ absent }}"}
    config["suites"] = {"both": {"benchmarks": ["b", "c"]}}
    (tmp_path / "benchmarks.yaml").write_text(yaml.safe_dump(config))
    (tmp_path / "saved").mkdir()
    outcome = cli("audit", "--model", "saved", "--benchmark", "both", "--runner", "local")
    assert outcome.status == 2 and "'absent' is not a column" in outcome.stderr
