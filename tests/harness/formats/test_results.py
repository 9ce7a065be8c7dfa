import pytest

from audit.findings import Notes
from harness.errors import InputError
from harness.formats.logs import LogChoice
from harness.formats.results import Columns, read_results

CELLS = [[1, 0, 1], [0, 0, 1]]
LONG = "submission,item,score\na,x,1\na,y,0\na,z,1\nb,x,0\nb,y,0\nb,z,1\n"


@pytest.fixture
def read(tmp_path):
    def run(content, **columns):
        (tmp_path / "r.csv").write_text(content)
        notes = Notes()
        return read_results(tmp_path / "r.csv", Columns(**columns), LogChoice(), notes), notes

    return run


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (LONG, {}),
        (LONG.replace("submission,item,score", "Model,Instance ID,mark"), {}),
        (LONG.replace("submission,item", "who,what"), {"submission": "who", "item": "what"}),
        (LONG.replace(",1", ",True").replace(",0", ",fail"), {}),
        (LONG.replace(",1", ",100"), {}),
        ("item,a,b\nx,1,0\ny,0,0\nz,1,1\n", {}),
        (",a,b\nx,1,0\ny,0,0\nz,1,1\n", {}),
        ("submission,x,y,z\na,1,0,1\nb,0,0,1\n", {}),
        ("who,x,y,z\na,100%,0%,100%\nb,0%,0%,100%\n", {"wide": True}),
        ("id,label,a,b\nx,1,1.0,2\ny,2,0,0\nz,0,0,0\n", {}),
    ],
)
def test_every_layout_gives_the_same_results(read, content, columns):
    results, notes = read(content, **columns)
    assert (results.names, results.items) == (("a", "b"), ("x", "y", "z"))
    assert results.item_scores.tolist() == CELLS
    assert notes == Notes()


def test_a_long_table_is_read_in_batches(read):
    rows = [f"s{who},i{what},{(who + what) % 2}" for who in range(400) for what in range(501)]
    results, _ = read("\n".join(["submission,item,score", *rows]))
    assert results.item_scores.shape == (400, 501)
    assert (results.names[-1], results.item_scores[-1, :2].tolist()) == ("s399", [1, 0])


def test_an_absent_result_is_a_failure(read):
    results, notes = read(LONG.replace("a,z,1\n", ""))
    assert results.scores.tolist() == [1 / 3, 1 / 3]
    assert [entry.coverage for entry in results.entries] == [(2, 3), None]
    assert [finding.code for finding in notes.findings] == ["missing-predictions"]


def test_numbered_repeats_are_averaged(read):
    results, _ = read("submission,item,seed,score\na,x,0,1\na,x,1,0\na,y,0,1\n")
    assert results.item_scores.tolist() == [[0.5, 1]]


@pytest.mark.parametrize("scores", [("0.83", "0.85"), ("83", "85"), ("83%", "85 %")])
def test_scores_alone_in_percent_or_fractions(read, scores):
    content = "id,model,date,tools,accuracy\n1,a,31/01/2024,TRUE,{}\n2,b,01/02/2024,,{}\n"
    results, _ = read(content.format(*scores))
    assert (results.scores.tolist(), results.per_item) == ([0.83, 0.85], False)
    assert [(e.date, e.terms) for e in results.entries] == [
        ("2024-01-31", {"tools": "yes"}),
        ("2024-02-01", {}),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LONG + "a,x,0\n", "data row 7: 'a' has a second result for 'x'"),
        (LONG + "Total,,3\n", "looks like a summary"),
        ("item,submission,score\nx,a,1\nTotal,a,1\nx,b,0\nTotal,b,0\n", "looks like a summary"),
        (LONG.replace("a,y", "A,y"), "seem to be one name"),
        ("item,date,score\nx,2024-01-01,1\ny,2024-01-01,0\n", "--submission"),
        ("submission,em,f1\na,50,60\nb,51,62\n", "'em', 'f1'.*--score-column"),
        ("submission,score\na,0.83\nb,85\n", "mix fractions"),
        ("submission,item,group,score\na,x,g,1\nb,x,h,1\n", "one group"),
        ("item,label,a,b\nx,cat,1,0\ny,dog,0,0\n", "beside a label column"),
    ],
)
def test_what_is_doubtful_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("header", "before", "after"),
    [
        ("TeamId,TeamName,SubmissionDate,Score", "9", ""),
        ("Rank,TeamId,TeamName,LastSubmissionDate,Score,SubmissionCount", "1,9", ",4"),
        (",TeamName,SubmissionDate,Score", "", ""),
        ("Id,teamName,submissionDate,publicScore", "{}", ""),
        ("Rank,Participant team,Date submitted,Accuracy", "{}", ""),
    ],
)
def test_a_competitions_export_is_named_by_its_teams(read, header, before, after):
    rows = [f"{before.format(n)},t{n % 2},2020-01-0{n} 00:00:00,0.{n}{after}" for n in range(1, 6)]
    results, _ = read("\n".join([header, *rows]))
    assert results.names == tuple(e.team for e in results.entries) == ("t1", "t0", "t1", "t0", "t1")
    assert (results.entries[1].date, results.scores[1]) == ("2020-01-02", 0.2)


def test_one_name_under_two_settings_is_two_submissions(read):
    rows = "a,x,0,0\na,y,0.0,0\na,x,5-shot,1\na,y,5,1\nb,x,0,1\nb,y,3,0\n"
    results, _ = read("ModelName,item,num_fewshot,score\n" + rows)
    assert results.names == ("a (shots 0)", "a (shots 5)", "b")
    assert [entry.terms["shots"] for entry in results.entries] == ["0", "5", "0, 3"]
    assert results.scores.tolist() == [0, 1, 0.5]
