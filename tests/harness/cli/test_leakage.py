import pandas as pd
import pytest

BY_SUBJECT = ("--group", "name", "--group-pattern", r"_(S\d+)_")


@pytest.fixture
def split(tmp_path):
    def write(train, test):
        for name, rows in (("train", train), ("test", test)):
            pd.DataFrame(rows).to_csv(tmp_path / f"{name}.csv", index=False)
        return "leakage", "train.csv", "test.csv"

    return write


@pytest.fixture
def voices(data):
    return pd.read_csv(data / "clinical/parkinsons.csv", dtype=str)


def test_a_split_by_row_is_caught_with_what_it_was_worth(cli, split, voices):
    tested = voices.index % 3 == 0
    command = *split(voices[~tested], voices[tested]), *BY_SUBJECT, "--label", "status"
    found = cli(*command, "--json").json
    assert (found["shared_groups"], found["duplicates"], found["leaked_rows"]) == (32, 0, 65)
    assert [finding["code"] for finding in found["findings"]] == ["split-leakage"]
    assert found["worth"]["method"] == "reference_model"
    assert found["worth"]["with_leak"] > found["worth"]["without_leak"] + 0.05
    assert "Not the submission" in cli(*command).stdout


def test_a_split_by_subject_passes_and_says_what_was_not_checked(cli, split, voices):
    tested = voices.name.str.contains("S[01]")
    found = cli(*split(voices[~tested], voices[tested]), *BY_SUBJECT, "--json").json
    assert (found["shared_groups"], found["duplicates"], found["near_duplicates"]) == (0, 0, 0)
    assert found["findings"] == []
    other_kinds = {"images", "windows", "overlapping_windows"}
    nulls = {key for key, value in found.items() if value is None} - {"test_groups"} - other_kinds
    assert nulls == {skipped["check"] for skipped in found["not_checked"]}


@pytest.mark.parametrize(("drift", "later"), [(0, 2), (60, 1), (86_400, 0)])
def test_later_training_rows_allow_for_clock_drift(cli, split, drift, later):
    times = ["2024-03-01T09:00:00Z", "2024-03-01T13:00:30+01:00", "2024-03-01T15:00:00Z"]
    command = split({"at": times, "x": [1, 2, 3]}, {"at": ["2024-03-01T12:00:00Z"], "x": [4]})
    found = cli(*command, "--time", "at", "--clock-drift", drift, "--json").json
    assert (found["later_rows"], len(found["findings"])) == (later, min(later, 1))


def test_sites_devices_and_unavailable_inputs(cli, split):
    command = split(
        {"site": ["a", "b"], "device": [1, 2], "bill": [5, 6]},
        {"site": ["b", "c"], "device": [3, 4], "bill": [7, 8]},
    )
    options = "--site", "site", "--device", "device", "--unavailable", "bill"
    found = cli(*command, *options, "--json").json
    assert (found["shared_sites"], found["shared_devices"], found["unavailable"]) == (
        1,
        0,
        ["bill"],
    )
    assert len(found["findings"]) == 2


def test_texts_are_compared_by_the_named_field(cli, split):
    train = [
        "The ferry leaves the harbour at dawn and reaches the northern island before gulls wake",
        "A tailor cuts nine metres of green wool into coats for seven quarrelsome sailors weekly",
        *(f"filler {n} about topic {n * 7} in volume {n * 13}" for n in range(30)),
    ]
    test = [train[0], train[1].replace("nine", "twelve"), "Nothing here resembles another text"]
    command = split({"q": train, "a": "x"}, {"q": test, "a": "y"})
    found = cli(*command, "--item-field", "q", "--json").json
    assert (found["duplicates"], found["near_duplicates"], found["leaked_rows"]) == (1, 1, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--group", "patient"), "no column 'patient'"),
        (("--group", "name", "--group-pattern", "Z"), "finds nothing in 'a'"),
        (("--group", "name", "--group-pattern", "("), "not a regular expression"),
        (("--group-pattern", "a"), "needs --group"),
        (("--time", "name"), "data row 1"),
    ],
)
def test_bad_input_is_named(cli, split, options, message):
    done = cli(*split({"name": ["a"], "x": [1]}, {"name": ["b"], "x": [2]}), *options)
    assert done.status == 2
    assert message in done.stderr
