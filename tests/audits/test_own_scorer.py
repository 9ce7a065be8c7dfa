import pandas as pd
import pytest

ABSOLUTE_ERROR = """
import json, os
with open(os.environ["BENCHVET_OUTPUT"] + "/scores.csv", "w") as out:
    print("id,score", file=out)
    for item in map(json.loads, open(os.environ["BENCHVET_INPUT"] + "/items.jsonl")):
        assert item["input_label"] == "a caption"
        print(item["id"], abs(float(item["prediction"]) - float(item["label"])), sep=",", file=out)
"""


def test_a_scorer_keeps_the_metrics_direction_and_the_real_label(cli, write):
    write("test.csv", pd.DataFrame({"x": range(41), "label": "a caption", "y": range(41)}))
    write("scorer/score.py", ABSOLUTE_ERROR)
    scorer = {"path": "scorer", "run": "python score.py"}
    keys = {"metric": "mae", "test": "test.csv", "label": "y", "scorer": scorer}
    write("benchmarks.yaml", {"benchmarks": {"b": keys}})
    entries = {"far": (5.5, range(41)), "near": (0.125, range(41)), "picky": (0, [20])}
    for name, (error, rows) in entries.items():
        write(f"{name}/p.csv", pd.DataFrame({"id": rows, "prediction": [y + error for y in rows]}))
        write(f"{name}/submission.yaml", {"name": name, "benchmark": "b", "predictions": "p.csv"})
        report = cli("audit", name, "--runner", "local", "--json").json
    assert (report["score"]["metric"], report["score"]["higher_is_better"]) == ("mean_error", False)
    ranked = [(row["name"], row["score"]) for row in report["saturation"]["standings"]]
    # Each unanswered item takes its distance to the far end of the labels, 21 to 40.
    assert ranked == [("near", 0.125), ("far", 5.5), ("picky", pytest.approx(1220 / 41))]
