"""A test set is its items and the task that they are labelled for."""

import numpy as np
import pytest
import yaml

from harness.ledger.exchange import export_lines, fast_forward


def configure(board, **benchmarks):
    """Each benchmark is given as its rows and its other keys."""
    config = {}
    for name, (rows, keys) in benchmarks.items():
        rows.to_csv(board.folder / f"{name}.csv", index=False)
        config[name] = {
            "metric": "accuracy",
            "test": f"{name}.csv",
            "id": "id",
            "label": "y",
        } | keys
    (board.folder / "benchmarks.yaml").write_text(yaml.safe_dump({"benchmarks": config}))


def look(board, name, seed):
    """The team's count after a look at this benchmark, or None if it was refused."""
    board.name = name
    receipt = board.look(board.guesses(seed), name=f"{name}-{seed}")
    return receipt and receipt.consultations["test"]


def restore_from_export(board):
    with board.ledger() as ledger:
        (board.folder / "export").write_text("\n".join(export_lines(ledger)))
    board.forget()
    with board.ledger() as ledger:
        fast_forward(ledger, board.folder / "export")


def flipped(labels, share, seed=3):
    return (labels + (np.random.default_rng(seed).random(len(labels)) < share)) % 2


@pytest.mark.parametrize("exported", [False, True])
@pytest.mark.parametrize("share", [0.05, 0.5, 1])
def test_two_label_columns_of_one_table_are_two_tasks(board, share, exported):
    rows = board.rows.assign(covid=flipped(board.rows.y, share))
    covid = {"label": "covid", "hidden": ["y"], "budget": 1}
    configure(board, flu=(rows, {"hidden": ["covid"], "budget": 1}), covid=(rows, covid))
    assert look(board, "flu", 1) == 1
    if exported:
        restore_from_export(board)
    assert look(board, "covid", 2) == 1
    assert [entrant.name for entrant in board.entrants] == ["covid-2"]
    assert look(board, "flu", 3) is None


def test_two_rare_labels_under_one_header_are_two_tasks(board):
    flu, covid = (board.rows.assign(y=flipped(0 * board.rows.y, 0.04, seed)) for seed in (1, 2))
    assert (flu.y == covid.y).mean() > 0.9
    configure(board, flu=(flu, {}))
    look(board, "flu", 1)
    configure(board, covid=(covid, {}))
    assert look(board, "covid", 2) == 1


DISGUISES = {
    "corrected": lambda rows: (rows.assign(y=flipped(rows.y, 0.1)), {}),
    "column renamed": lambda rows: (rows.rename(columns={"y": "z"}), {"label": "z"}),
    "column copied": lambda rows: (rows.assign(z=rows.y), {"label": "z", "hidden": ["y"]}),
    "classes swapped": lambda rows: (rows.assign(y=1 - flipped(rows.y, 0.05)), {}),
}


@pytest.mark.parametrize("exported", [False, True])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_renaming_a_benchmark_and_its_labels_resets_nothing(board, disguise, exported):
    look(board, "coins", 1)
    if exported:
        restore_from_export(board)
    configure(board, fresh=DISGUISES[disguise](board.rows.iloc[::-1]))
    assert look(board, "fresh", 2) == 2


def test_a_measurement_in_other_units_is_the_same_task(board):
    heights = np.random.default_rng(5).normal(170, 9, 200).round(1)
    for name, labels, count in (
        ("cm", heights, 1),
        ("m", heights / 100, 2),
        ("b", heights[::-1], 1),
    ):
        configure(board, **{name: (board.rows.assign(y=labels), {"metric": "mae"})})
        assert look(board, name, ord(name[0])) == count


def test_a_corrected_copy_shares_the_count_even_if_the_original_is_then_scrambled(board):
    copy = (board.rows.assign(y=flipped(board.rows.y, 0.03)), {})
    look(board, "coins", 1)
    configure(board, coins=(board.rows.assign(y=flipped(board.rows.y, 0.5)), {}), copy=copy)
    assert look(board, "coins", 2) == 2
    assert look(board, "copy", 3) == 3


def images(board, kind, names="{}.png"):
    (board.folder / kind).mkdir(exist_ok=True)
    for row in range(len(board.rows)):
        (board.folder / kind / names.format(row)).write_text(f"{kind} {row}")
    rows = board.rows[["id", "y"]].assign(image=list(map(names.format, range(len(board.rows)))))
    return rows, {"files": {"column": "image", "folder": kind}}


def test_images_with_the_same_names_and_labels_are_two_sets(board):
    configure(board, cats=images(board, "cats"), moles=images(board, "moles"))
    assert (look(board, "cats", 1), look(board, "moles", 2)) == (1, 1)


def test_renamed_images_keep_their_count_answers_and_reserve(board):
    rows, keys = images(board, "cats")
    configure(board, cats=(rows, keys | {"reserve": 0.2}))
    look(board, "cats", 1)
    sealed = set(board.splits.reserve.ids)
    rows, keys = images(board, "cats", "other-{}.png")
    configure(board, renamed=(rows.iloc[::-1], keys | {"reserve": 0.2}))
    assert (look(board, "renamed", 1), look(board, "renamed", 2)) == (1, 2)
    assert set(board.splits.reserve.ids) == sealed


def test_dropping_the_files_key_resets_nothing(board):
    rows, keys = images(board, "cats")
    configure(board, cats=(rows, keys))
    look(board, "cats", 1)
    configure(board, cats=(rows, {}))
    assert look(board, "cats", 2) == 2
