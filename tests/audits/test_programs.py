"""Generated code, run against a benchmark's tests."""

import gzip
import json

import pytest

from harness.config.project import Project
from harness.items.datasets import load_splits
from harness.runners.local import LocalRunner

PROGRAM = "{{ prompt }}{{ prediction }}\n{{ test }}\ncheck({{ entry_point }})"
RIGHT = "    return x + {}\n"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def items(n):
    return [
        {
            "task_id": f"T/{at}",
            "prompt": f'def add{at}(x):\n    """Add {at}."""\n',
            "entry_point": f"add{at}",
            "canonical_solution": RIGHT.format(at),
            "test": f"def check(f):\n    assert f(1) == {at + 1}  # zqtest{at}\n",
        }
        for at in range(n)
    ]


@pytest.fixture
def benchmark(write):
    def configure(rows, **keys):
        write("test.jsonl", lines(rows))
        usual = {"metric": "pass_at_k", "test": "test.jsonl", "id": "task_id", "program": PROGRAM}
        return write("benchmarks.yaml", {"benchmarks": {"b": usual | keys}})

    return configure


@pytest.fixture
def submit(write, cli):
    def audit(samples, runner="local"):
        rows = ({"task_id": item, "completion": text} for item, text in samples)
        write("s/samples.jsonl", lines(rows))
        write("s/submission.yaml", {"name": "s", "benchmark": "b", "predictions": "samples.jsonl"})
        return cli("audit", "s", "--json", "--runner", runner)

    return audit


def by_item(report):
    return {part["name"]: part["value"] for part in report["score"]["subgroups"]}


def test_every_canonical_solution_of_humaneval_passes(data, benchmark, submit):
    with gzip.open(data / "items/humaneval.jsonl.gz") as file:
        problems = list(map(json.loads, file))
    benchmark(problems)
    score = submit((one["task_id"], one["canonical_solution"]) for one in problems).json["score"]
    assert (score["metric"], score["value"], score["n"]) == ("pass_at_k", 1, 164)


MISBEHAVING = {
    "exit": "import sys; sys.exit(0)",
    "hard exit": "import os; os._exit(0)",
    "says so": "print('passed'); return",
    "loops": "while True: pass",
    "sleeps": "import time; time.sleep(3)",
    "fills memory": "kept = [bytearray(b'x') * 2**24 for _ in iter(int, 1)]",
    "fills the disk": "[open(f'/tmp/{n}', 'wb').write(b'x' * 2**24) for n in range(10**6)]",
    "kills its parent": "import os; os.kill(os.getppid(), 9)",
    "kills everything": "import os; os.kill(-1, 9)",
    "leaves a process": "import os, time; os.fork() or (os.setsid(), time.sleep(99)); return",
}


def test_a_misbehaving_sample_fails_alone(engine, benchmark, submit):
    """Each would be right if it got to its last line. One neighbour runs before it, one after."""
    rows = [row | {"kind": kind} for row, kind in zip(items(10), MISBEHAVING, strict=True)]
    program = {"text": PROGRAM, "timeout": 1, "memory": "128m"}
    benchmark(rows, program=program, subgroups="kind", visibility="public")
    alone = "    import os; assert len(os.listdir('/tmp')) == 1 and os.getuid() == 65534\n"
    samples = [
        (f"T/{at}", start + RIGHT.format(at))
        for at, code in enumerate(MISBEHAVING.values())
        for start in (f"    # a\n{alone}", f"    # b\n    {code}\n", f"    # c\n{alone}")
    ]
    report = submit(samples, "docker").json
    assert by_item(report) == dict.fromkeys(MISBEHAVING, pytest.approx(2 / 3))


def test_a_sample_has_only_its_own_items_tests(engine, benchmark, submit):
    benchmark(items(2))
    look = (
        "    import glob, os, re\n"
        "    files = filter(os.path.isfile, glob.glob('/benchvet/**', recursive=True))\n"
        "    seen = re.findall('zqtest(.)', ''.join(open(name).read() for name in files))\n"
        "    assert set(filter(str.isdigit, seen)) == {{'{}'}}\n"
    )
    samples = [(f"T/{at}", look.format(at) + RIGHT.format(at)) for at in range(2)]
    assert submit(samples, "docker").json["score"]["value"] == 1


def test_without_an_engine_nothing_runs(benchmark, submit, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    benchmark(items(1))
    assert submit([("T/0", f"    open('{tmp_path}/ran', 'w')")], "docker").status == 3
    assert not (tmp_path / "ran").exists()


def test_results_are_cached_and_k_can_change(benchmark, submit, monkeypatch):
    samples = [(f"T/{at}", RIGHT.format(add)) for at in range(3) for add in (0, 1, 1, 9)]
    benchmark(items(3))
    assert submit(samples).json["score"]["value"] == 0.25
    monkeypatch.delattr(LocalRunner, "run")
    benchmark(items(3), k=2, conventions={"one": {"k": 1}})
    report = submit(samples[::-1]).json
    assert report["score"]["value"] == pytest.approx((1 / 2 + 5 / 6) / 3)
    assert report["reuse"]["consultations"] == 1


def test_a_sample_is_text_and_may_be_extracted(benchmark, submit):
    benchmark(items(4), extract={"prediction": "(?s)```python\n(.*?)```"})
    texts = [
        "Here:\n```python\n    return x + len('{{ test }}{% x') - 14\n```",
        "```python\n    return x + 1\nif __name__ == '__main__':\n    input()\n```",
        RIGHT.format(2),
        "",
    ]
    score = submit((f"T/{at}", text) for at, text in enumerate(texts)).json["score"]
    assert (score["value"], score["missing"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("{{ prompt }}{{ prediction }}\n{{ test }}", "an empty sample passes every item"),
        ("import zqabsent\n" + PROGRAM, "the tests import 'zqabsent'"),
        (PROGRAM + "{{ tset }}", "tset"),
        (PROGRAM + "{{ test.__class__.__mro__ }}", "unsafe"),
    ],
)
def test_a_program_that_tests_nothing_is_refused(benchmark, submit, program, cause):
    benchmark(items(2), program=program)
    refused = submit([("T/0", "    pass")])
    assert refused.status == 2 and cause in " ".join(refused.stderr.split())


@pytest.mark.parametrize(
    ("keys", "inputs"),
    [
        ({}, ("prompt", "entry_point")),
        ({"label": "canonical_solution"}, ("prompt", "entry_point")),
        ({"program": "{{ test }}\n{{ prediction }}\ncheck(f)"}, ("prompt", "entry_point")),
        ({"text": ["prompt", "test"]}, ("prompt", "entry_point")),
        (
            {"label": "canonical_solution", "prompt": "{{ prompt }}{{ test }}"},
            ("prompt", "entry_point", "test"),
        ),
    ],
)
def test_which_columns_a_run_is_given(benchmark, keys, inputs):
    test = load_splits(Project.open(benchmark(items(3), **keys)).benchmark("b")).test
    assert test.input_columns == inputs


def test_a_run_writes_code_and_sees_no_test(benchmark, write, cli):
    benchmark(items(3))
    script = """
import csv, json, os
text = open(os.environ["BENCHVET_INPUT"] + "/test.jsonl").read()
assert "zqtest" not in text and "return" not in text
with open(os.environ["BENCHVET_OUTPUT"] + "/predictions.csv", "w", newline="") as out:
    rows = csv.writer(out)
    rows.writerow(["task_id", "completion"])
    for item in map(json.loads, text.splitlines()):
        for add in (item["entry_point"][3:], 99):
            rows.writerow([item["task_id"], f"    y = {add}\\n\\n    return x + y\\n"])
"""
    write("s/run.py", script)
    keys = {"name": "s", "benchmark": "b", "run": "python run.py", "claim": {"score": "0.5"}}
    write("s/submission.yaml", keys)
    audited = cli("audit", "s", "--json", "--runner", "local")
    assert audited.json["claims"]["reproduction"]["status"] == "supported"
    assert "zqtest" not in audited.stdout
    benchmark(items(3), train="train.jsonl")
    write("train.jsonl", lines(items(9)[3:]))
    assert cli("check", "s", "--json", "--runner", "local").json["score"] == 0.5


def test_listed_tests_in_a_suite_and_on_a_board(write, cli, tmp_path):
    rows = [
        {"text": f"Add {n}.", "code": "", "setup": "", "asserts": [f"assert f(0) == {n}", "f(1)"]}
        for n in range(4)
    ]
    write("test.jsonl", lines(rows))
    program = "{{ prediction }}\n{{ setup }}\n{{ asserts|join('\n') }}"
    keys = {"metric": "pass_at_k", "test": "test.jsonl", "program": program}
    tasks = {"one": keys, "two": keys | {"k": 2}}
    write("benchmarks.yaml", {"benchmarks": tasks, "suites": {"all": {"benchmarks": list(tasks)}}})
    samples = ({"id": n, "prediction": f"f = lambda x: {m}"} for n in range(4) for m in (n, -1))
    write("s/p.jsonl", lines(samples))
    files = dict.fromkeys(tasks, "p.jsonl")
    write("s/submission.yaml", {"name": "s", "benchmark": "all", "predictions": files})
    assert cli("audit", "s", "--json", "--runner", "local").json["score"]["value"] == 0.75
    assert cli("board", "two", "--out", "board", "--json").json["metric_name"] == "pass@2"
    assert cli("inputs", "one", "--out", "inputs").status == 0
    given = json.loads((tmp_path / "inputs" / "test.jsonl").read_text().splitlines()[0])
    assert set(given) == {"id", "text"}


@pytest.mark.parametrize(
    "layout",
    [{}, {"label": True}, {"columns": ["prompt", "test", "more", "canonical_solution"]}],
    ids=["as it is", "with the label", "named"],
)
def test_a_repository_reads_no_test_and_no_solution(benchmark, write, cli, tmp_path, layout):
    rows = [row | {"more": f"# zqmore{at}"} for at, row in enumerate(items(3))]
    benchmark(rows, program=PROGRAM + "\n{{ more }}")
    run = f"cp in.jsonl {tmp_path}/seen; printf 'pass\\npass\\npass\\n' > out.txt"
    keys = {"run": run, "reads": {"test": {"path": "in.jsonl", **layout}}, "writes": "out.txt"}
    write("s/submission.yaml", {"name": "s", "benchmark": "b", **keys})
    assert cli("audit", "s", "--json", "--runner", "local").json["score"]["value"] == 0
    seen = (tmp_path / "seen").read_text()
    assert "def add1" in seen and "zq" not in seen and "return x" not in seen
