"""What an audit lets the probe see, and when."""

import json
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from harness.checks.interface import Record
from harness.checks.probe import ProbeCheck
from harness.config.project import Project
from harness.errors import InputError
from harness.intake.options import AuditOptions
from harness.intake.submission import submission_case
from harness.ledger.consultation import entrants

ROWS = [
    {"question": f"Which of {n}?", "choices": [f"a{n}", f"b{n}"], "why": "zqwhy", "answer": n % 2}
    for n in range(50)
]
PROMPT = {"text": "Q: {{ question }}\nA:", "choices": "choices"}


@pytest.fixture
def check(lab):
    @contextmanager
    def opened(**keys):
        lab.configure(ROWS, prompt=PROMPT, **keys)
        project = Project.open(lab.root / "benchmarks.yaml")
        with submission_case(project, str(lab.submit("a/b")), AuditOptions()) as case:
            yield ProbeCheck(case)

    return opened


def test_nothing_is_probed_without_an_evaluation_on_record(check):
    with check() as one:
        checked = one.run(Record())
    assert checked.result.verdict == "not_assessed" and "on record" in checked.not_checked[0].reason


def test_it_can_be_switched_off(check):
    with check(probe=False) as one:
        assert "switches these tests off" in one.run(Record()).result.summary


def test_an_unknown_control_is_refused_before_the_run(check):
    with (
        check(probe={"control": "reserve"}) as one,
        pytest.raises(InputError, match="no `further`"),
    ):
        one.validate()


def test_it_sees_no_label_no_hidden_column_and_no_sealed_row(check):
    with check(text=["question", "why", "answer"], hidden="why", reserve=0.2) as one:
        items, sealed = one._items(one.case.data.test), one.case.data.reserve
        assert one._control(one.case.benchmark.probe) is None
        assert one._scores(sealed, Record()) is None
    assert len(items) == 40 and not {item.id for item in items} & set(sealed.ids)
    for item in items:
        row = ROWS[int(item.id)]
        assert json.dumps([item.fields, item.choices, item.answer]) == json.dumps(
            [[row["question"]], row["choices"], None]
        )


@pytest.mark.parametrize("feedback", ["full", "score"])
def test_the_other_submissions_are_the_references_unless_scores_are_withheld(
    check, lab, cli, feedback
):
    fresh = [row | {"question": f"And of {n}?"} for n, row in enumerate(ROWS)]
    (lab.root / "fresh.jsonl").write_text("\n".join(map(json.dumps, fresh)))
    further = {"fresh": {"data": "fresh.jsonl", "kind": "replication"}}
    with check(further=further, probe={"control": "fresh"}, feedback=feedback) as one:
        case = one.case
        for name, right in {"other": (30, 25), "entry": (50, 20)}.items():
            (folder := lab.root / f"{name}-answers").mkdir()
            for data, hits in zip(("test", "fresh"), right, strict=True):
                lines = (f"{n},{(n + (n >= hits)) % 2}\n" for n in range(50))
                (folder / f"{data}.csv").write_text("id,prediction\n" + "".join(lines))
            keys = {"name": name, "team": case.team, "benchmark": "b"}
            keys["predictions"] = {"test": "test.csv", "fresh": "fresh.csv"}
            (folder / "submission.yaml").write_text(json.dumps(keys))
            assert cli("audit", folder).status == 0
        board = entrants(case.project, "b", case.data)
        record = Record(SimpleNamespace(answers=board[-1].answers), board)
        scores = one._scores(case.data.further["fresh"], record)
    if feedback == "score":
        assert scores is None
    else:
        pairs = [scores.own, *scores.references]
        assert [(test.value, twin.value) for test, twin in pairs] == [(1, 0.4), (0.6, 0.5)]
