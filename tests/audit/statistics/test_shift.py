import numpy as np
import pandas as pd
import pytest

from audit.statistics.shift import shifts


def cohort(seed, n=400):
    rng = np.random.default_rng(seed)
    columns = {"age": rng.normal(50, 10, n).round(), "ward": rng.choice(["east", "west"], n)}
    return pd.DataFrame({**columns, "id": [f"p{seed}-{row}" for row in range(n)], "one": 0.1})


def test_two_samples_of_one_population_show_no_shift_however_they_were_saved():
    assert shifts(cohort(0), cohort(1).astype(str).rename(columns=str.upper)) == []


def test_shifts_come_largest_first():
    after = cohort(1).assign(ward="east").drop(columns="one")
    found = shifts(cohort(0), after.assign(age=after.age + 5))
    assert [(shift.column.split()[0], shift.kind) for shift in found] == [
        ("one", "missingness"),
        ("ward", "input"),
        ("age", "input"),
    ]
    assert found[-1].size == pytest.approx(0.5, abs=0.15)


def test_a_stray_word_does_not_hide_a_shift_in_numbers():
    ages = [*cohort(1).age[1:] + 9, "error"]
    assert [shift.column for shift in shifts(cohort(0), cohort(1).assign(age=ages))] == ["age"]


def test_a_cholesterol_of_zero_is_missing(data):
    sites = dict(list(pd.read_csv(data / "clinical/heart_4sites.csv", dtype=str).groupby("site")))
    found = shifts(sites["cleveland"], sites["switzerland"])
    assert [(s.kind, s.before, s.after) for s in found if s.column == "chol"] == [
        ("missingness", 0, 1)
    ]
