import json

PAGE = "walkthrough-sensors.md"


def test_the_sensor_walkthrough_prints_what_it_says(follow, root, tmp_path):
    page = " ".join((root / "docs" / PAGE).read_text().split())
    follow(PAGE, "Cut the windows")
    printed = " ".join(follow(PAGE, "Check the split").split())
    assert printed.count(page.split("Both print `")[1].split("`")[0]) == 2

    follow(PAGE, "Measure what the leak was worth")
    follow(PAGE, "Split by subject")
    leaky, clean = (
        json.loads((tmp_path / name / "report.json").read_text())
        for name in ("at-random", "by-subject")
    )
    scores = leaky["score"]["value"], leaky["regrouped"]["score"]["value"]
    assert "{:.2f} as evaluated, and {:.2f} on new people".format(*scores) in page
    assert leaky["leakage"]["overlapping_windows"] > 400
    assert clean["leakage"]["overlapping_windows"] == clean["leakage"]["leaked_rows"] == 0
