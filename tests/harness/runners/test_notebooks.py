import json

import pytest

from harness.errors import HarnessError
from harness.runners.interface import Fault
from harness.runners.notebook import command_of, tools_for, with_task
from tests.harness.runners.conftest import PREDICT


def notebook(*sources, language="python"):
    saved = [{"output_type": "stream", "name": "stdout", "text": "saved: 0.99"}]
    cell = {"cell_type": "code", "metadata": {}, "outputs": saved, "execution_count": 1}
    kernel = {"name": "conda-env-paper-py", "display_name": "paper", "language": language}
    cells = [cell | {"source": source} for source in sources]
    about = {"nbformat": 4, "nbformat_minor": 2, "metadata": {"kernelspec": kernel}}
    return json.dumps(about | {"cells": cells})


def test_a_notebook_is_run_and_its_output_is_the_log(bench, engine):
    predict = PREDICT.format(before="", answer='int(float(row["dose"]) > 0.5)')
    cells = ("import beside, six\nprint('score:', 3 / 4, six.__version__)", "6 * 7", "!echo hi")
    files = {"in here/a.ipynb": notebook(*cells, predict), "in here/beside.py": ""}
    files |= {"r.txt": "six==1.15.0", "zmq.py": "raise SystemExit('imported in place of zmq')"}
    keys = {"run": "in here/a.ipynb", "requirements": "r.txt", "as_of": "2021-06-01"}
    bench.submit(files=files, **keys)
    obtained = bench.rerun("docker")
    assert bench.codes - {"limits-unconfirmed"} == set()
    assert bench.accuracy(obtained) > 0.7
    assert obtained.record.log.split() == ["score:", "0.75", "1.15.0", "42", "hi"]
    assert {"nbclient", "ipykernel"} <= {one.name for one in obtained.manifest.packages}

    bench.submit(files=files | {"in here/a.ipynb": notebook("1 / 0", predict)}, **keys)
    record = bench.rerun("docker").record
    assert record.failure.code == "run-failed"
    assert "ZeroDivisionError" in record.log
    assert "\x1b" not in record.log


@pytest.fixture
def code(open_rig):
    files = {"a.ipynb": notebook(), "r.ipynb": notebook(language="R"), "cut.ipynb": '{"cells": ['}
    with open_rig("local") as rig:
        yield rig.recipe(files).code


def test_only_a_notebooks_name_is_taken_for_one(code):
    for run in ("python a.py", "jupyter nbconvert --execute a.ipynb"):
        assert (command_of(run, code), tools_for(run, code)) == (run, ())
    for run in ("./a.ipynb", "'a.ipynb'\n"):
        assert command_of(run, code) == command_of("a.ipynb", code) != "a.ipynb"


@pytest.mark.parametrize("task", ["arc", "it's; odd"])
def test_a_suites_notebook_is_told_its_task(code, task):
    run, plain = with_task("a.ipynb", task), with_task("python a.py", task)
    assert command_of(run, code) == with_task(command_of("a.ipynb", code), task)
    assert tools_for(run, code) and command_of(plain, code) == plain


@pytest.mark.parametrize(
    ("run", "said"),
    [
        ("b.ipynb", "no such notebook"),
        ("../a.ipynb", "no such notebook"),
        ("r.ipynb", "not in Python"),
        ("cut.ipynb", "not a Jupyter notebook"),
    ],
)
def test_a_notebook_that_cannot_run_is_refused_before_the_build(code, run, said):
    with pytest.raises(Fault, match=said):
        tools_for(run, code)


def test_an_index_without_the_tools_is_not_the_submissions_fault(open_rig, index):
    index.publish("leaf", "1.0")
    with open_rig("local") as rig:
        recipe = rig.recipe({"r.txt": "leaf==1.0"}, requirements="r.txt", tools=("nbclient",))
        with pytest.raises(HarnessError, match="give no nbclient"):
            rig.runner.lock(recipe)
        index.publish("leaf", "2.0")
        index.publish("nbclient", "1.0", ["leaf>=2"])
        with pytest.raises(Fault, match="No nbclient could be added"):
            rig.runner.lock(recipe)
