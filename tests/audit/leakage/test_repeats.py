import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from audit.columns import read_column
from audit.leakage.repeats import find_repeats, prose_search
from harness.formats.table import read_table


def repeats(train, test, prose=False, identities=()):
    both = pd.concat([train, test])
    columns = {name: read_column(both[name].tolist()) for name in both}
    apart = [columns.pop(name) for name in identities]
    inputs = list(columns.values())
    return find_repeats(inputs, apart, [prose_search(inputs, len(train))] * prose, len(train))


def coarse(n=900):
    rng = np.random.default_rng(0)
    columns = {name: rng.integers(k, size=n) for name, k in (("sex", 2), ("pain", 4), ("ecg", 3))}
    return pd.DataFrame({"age": rng.normal(55, 9, n).round(), **columns})


def symptoms(n=900):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        2 * rng.normal(size=(n, 1)) + rng.normal(size=(n, 30)) > rng.normal(size=30)
    )


@pytest.mark.parametrize(
    "table",
    [coarse(), pd.get_dummies(coarse().astype(str)), symptoms(), coarse()[["age", "sex"]]],
    ids=["coarse", "one-hot", "correlated", "narrow"],
)
def test_chance_repeats_are_counted_but_are_no_leak(table):
    found = repeats(table[:600], table[600:])
    assert len(found.duplicates) > 30
    assert found.leaks == {}


def test_different_patients_with_the_same_coarse_values_are_not_duplicates():
    table = coarse().assign(patient=range(900))
    assert repeats(table[:600], table[600:], identities=["patient"]).duplicates == {}


def test_a_copied_test_set_is_a_leak_even_in_coarse_columns():
    assert len(repeats(coarse()[:600], coarse()[:200]).leaks) == 200


def test_copies_are_found_under_new_ids_with_noise_or_with_an_edited_cell():
    table = load_breast_cancer(as_frame=True).data
    noise = np.random.default_rng(0).normal(size=(10, 30)) * table.std().to_numpy() / 100
    edited = table[15:20].assign(**{"mean radius": 1})
    test = pd.concat([table[:5], table[5:15] + noise, edited, table[400:]])
    found = repeats(table[:400].assign(id="a"), test.astype(str).assign(id="b"), identities=["id"])
    assert {row - 400: link.train for row, link in found.leaks.items()} == {r: r for r in range(20)}
    assert (len(found.duplicates), len(found.near_duplicates)) == (5, 15)


def spectra(n, components):
    rng = np.random.default_rng(0)
    centres = np.linspace(0.2, 0.8, components)[:, None]
    peaks = np.exp(-((np.linspace(0, 1, 40) - centres) ** 2) / 0.05)
    return pd.DataFrame(rng.random((n, components)) @ peaks + rng.normal(size=(n, 40)) / 1000)


@pytest.mark.parametrize("components", [1, 2, 3])
def test_unrelated_curves_are_no_copies_though_their_cells_agree(components):
    table = spectra(900, components)
    assert repeats(table[:600], table[600:]).leaks == {}


def test_rounded_and_edited_copies_are_found_among_such_curves():
    table = spectra(900, 2)
    edited = table[10:20].copy()
    edited[[3, 4, 5]] = 0.5
    found = repeats(table[:600], pd.concat([table[:10].round(5), edited, table[600:]]))
    assert {row - 600: link.train for row, link in found.leaks.items()} == {r: r for r in range(20)}


@pytest.mark.parametrize("versions", [2, 3, 8])
def test_noisy_versions_of_every_row_split_at_random_are_found(versions):
    table = load_breast_cancer(as_frame=True).data[:150]
    rng = np.random.default_rng(0)
    noisy = [
        table + rng.normal(size=table.shape) * table.std().to_numpy() / 200
        for _ in range(versions + 1)
    ]
    assert len(repeats(pd.concat(noisy[1:]), noisy[0]).leaks) >= 145


def test_oversampling_does_not_make_a_copy_look_ordinary():
    table = load_breast_cancer(as_frame=True).data
    train = pd.concat([table[:300], *[table[:10]] * 20])
    assert len(repeats(train, pd.concat([table[:10], table[300:]])).leaks) == 10


def test_a_shared_template_is_not_a_near_duplicate():
    rng = np.random.default_rng(0)
    template = "Read the problem and answer with a number. Ann has {} pears and buys {}. How many?"
    table = pd.DataFrame(
        {"text": [template.format(*rng.integers(999, size=2)) for _ in range(400)]}
    )
    assert repeats(table[:300], table[300:], prose=True).near_duplicates == {}


def test_gsm8k_questions_with_other_numbers_are_found_and_other_questions_are_not(data):
    test = read_table(data / "items/gsm8k_test.jsonl").frame[["question"]]
    hard = read_table(data / "leaks/gsm_hard.jsonl.gz").frame[["input"]]
    train = read_table(data / "items/gsm8k_train.jsonl.gz").frame[["question"]][:1500]
    assert len(repeats(hard.set_axis(["question"], axis=1), test, prose=True).leaks) >= 1310
    assert {row - 1500 for row in repeats(train, test, prose=True).leaks} == {602, 632}
