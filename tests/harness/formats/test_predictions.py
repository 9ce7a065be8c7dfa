import pytest

from audit.findings import Notes
from harness.errors import InputError
from harness.formats.predictions import align
from harness.formats.table import read_table


@pytest.fixture
def aligned(tmp_path):
    def run(content, ids=("0", "1", "2"), name="p.csv"):
        (tmp_path / name).write_text(content)
        notes = Notes()
        return align(read_table(tmp_path / name), ids, notes), notes

    return run


def test_answers_follow_the_benchmarks_order(aligned):
    found, notes = aligned("ID;Prediction;Probability\n2.0;NA;0,5\n 0;no;0,25\n")
    assert (found.values, found.probabilities) == (("no", None, "NA"), ("0.25", None, "0.5"))
    assert notes == Notes()


def test_a_json_object_maps_ids_to_answers(aligned):
    found, _ = aligned('{"1": true, "0": "a", "2": null}', name="p.json")
    assert found.values == ("a", "True", None)


def test_several_tries_are_no_answer(aligned):
    found, notes = aligned("id,prediction\n0,a\n1,a\n1.0,b\n2,c\n")
    assert found.values == ("a", None, "c")
    assert [finding.code for finding in notes.findings] == ["duplicate-ids"]


def test_unknown_ids_are_reported(aligned):
    found, notes = aligned("id,prediction\n0,a\n1,b\n2,c\nextra,d\n")
    assert found.values == ("a", "b", "c")
    assert [finding.code for finding in notes.findings] == ["unknown-ids"]


@pytest.mark.parametrize(
    ("content", "ids", "cause"),
    [
        ("id,prediction\n1,a\n2,b\n3,c\n", ("0", "1", "2"), "one off"),
        ("id,prediction\n7,a\n100,b\n", ("007", "100"), "leading zeros"),
        ("id,prediction\nx,a\n", ("0",), "none of the ids"),
        ("id,label\n0,a\n", ("0",), "no column 'prediction'"),
        ("id,prediction\n", ("0",), "no rows"),
    ],
)
def test_a_slip_is_refused_and_not_scored(aligned, content, ids, cause):
    with pytest.raises(InputError, match=cause):
        aligned(content, ids)
