"""A cache and an abridged report make a large board quicker, and change no verdict."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchvet
from audit import stored
from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.saturation import measures
from audit.saturation.assess import assess
from audit.saturation.results import Entry, Results
from harness.config.project import Project
from harness.intake.options import AuditOptions
from harness.intake.submission import submission_case
from harness.ledger.consultation import reserve_look
from harness.publish import pages

CACHE = Path(".benchvet/cache")
pytestmark = pytest.mark.usefixtures("cli")

LISTS = {"standings", "near_identical"}


def same_verdicts(abridged, whole):
    assert abridged.model_dump(exclude=LISTS) == whole.model_dump(exclude=LISTS)
    standings = {one.position: one for one in whole.standings}
    assert len(abridged.standings) < len(standings) == abridged.n_submissions
    for one in abridged.standings:
        other = standings[one.position]
        assert one.model_dump(exclude={"rank_range"}) == other.model_dump(exclude={"rank_range"})
        assert one.rank_range[0] <= other.rank_range[0] <= other.rank_range[1] <= one.rank_range[1]
        assert (one.rank_range[0] == 1) == (other.rank_range[0] == 1)


def real_board(data, name):
    """The labels, and each model's answers."""
    table = pd.read_csv(data / "boards" / name, dtype=str)
    if "label" in table:
        return table.label, table.drop(columns=["item", "label"])
    solved = table.pivot(index="instance_id", columns="submission", values="resolved") == "1"
    labels = np.arange(len(solved))[:, None] % 2
    given = pd.DataFrame(np.where(solved, labels, 1 - labels), columns=solved.columns)
    return pd.Series(labels[:, 0]).astype(str), given.astype(str)


@pytest.mark.parametrize("name", ["swebench_verified.csv.gz", "cifar10_1_predictions.csv.gz"])
def test_an_audit_of_a_real_board_gives_the_verdicts_of_the_whole(name, data, write, monkeypatch):
    labels, models = real_board(data, name)
    write("test.csv", pd.DataFrame({"item": [f"item {key}" for key in labels.index], "y": labels}))
    keys = {"metric": "accuracy", "test": "test.csv", "label": "y", "visibility": "public"}
    write("benchmarks.yaml", {"benchmarks": {"b": keys}})
    last = models.eq(labels, axis=0).mean().idxmin()
    write("s/p.csv", pd.DataFrame({"id": range(len(labels)), "prediction": models.pop(last)}))
    write("s/submission.yaml", {"name": "last", "benchmark": "b", "predictions": "p.csv"})
    with submission_case(Project.open(), "s", AuditOptions()) as case:
        for model, given in models.items():
            entered = case.submission.model_copy(update={"name": model})
            with reserve_look(replace(case, submission=entered, team=model)) as look:
                look.record({"test": (Predictions(tuple(given)),)}, "")
    monkeypatch.setattr(measures, "LARGE_BOARD", 25)
    cold, warm = benchvet.audit("s"), benchvet.audit("s")
    monkeypatch.setattr(measures, "LARGE_BOARD", 1000)
    shutil.rmtree(CACHE)
    whole = benchvet.audit("s")
    assert cold.saturation == warm.saturation and cold.reuse == warm.reuse == whole.reuse
    assert warm.reuse.board_top.looks_with_items == len(models.columns) + 1
    same_verdicts(warm.saturation, whole.saturation)
    assert warm.saturation.standings[-1].name == "last" and warm.findings == whole.findings
    [said] = set(warm.not_checked) - set(whole.not_checked)
    assert said.check == "saturation.standings"


@pytest.mark.parametrize("spread", [0, 0.05, 0.5])
def test_a_crowded_board_keeps_its_verdict_and_the_audited_ones_copies(spread):
    rng = np.random.default_rng(0)
    cells = 1.0 * (rng.random((150, 300)) < np.linspace(0.8, 0.8 - spread, 150)[:, None])
    # More pairs of copies of the best than a report lists, and one pair at the bottom.
    cells[:25], cells[-1] = cells[cells.mean(axis=1).argmax()], cells[-2]
    entries, items = tuple(Entry(f"m{n}") for n in range(150)), tuple(map(str, range(300)))
    results = Results(entries, cells.mean(axis=1), 300, items, cells)
    abridged = assess(results, Notes(), audited=[149])
    same_verdicts(abridged, assess(results, Notes()))
    assert ("m148", "m149") in [(pair.a, pair.b) for pair in abridged.near_identical]


@pytest.fixture
def board(quiz, cli):
    """Gives the scores on a board of three, whose cache is full."""
    for name, right in (("a", 0.6), ("b", 0.7), ("c", 0.8)):
        benchvet.audit(quiz.submit(name, right), out=name)

    def scores():
        entries = cli("board", "quiz", "--out", "site", "--json").json["entries"]
        return {entry["name"]: entry["score"] for entry in entries}

    return scores


def test_one_more_audit_scores_no_earlier_submission_again(quiz, board, monkeypatch):
    summarised, summarise = [], stored.summarise
    monkeypatch.setattr(stored, "summarise", lambda r: summarised.append(r) or summarise(r))
    assert benchvet.audit(quiz.submit("d", 0.9)).saturation.n_submissions == 4
    assert [runs[0].value for runs in summarised] == [0.9]


def test_no_cached_score_outlives_its_labels_rule_or_items(quiz, board, write):
    def unchanged_by_the_cache():
        cached = benchvet.audit("a")
        shutil.copytree(CACHE, "kept", dirs_exist_ok=True)
        shutil.rmtree(CACHE)
        fresh = benchvet.audit("a")
        shutil.copytree("kept", CACHE, dirs_exist_ok=True)
        assert (cached.saturation, cached.reuse) == (fresh.saturation, fresh.reuse)
        return cached.saturation.top_score

    items = quiz.sets["test"]
    write(
        "test.csv",
        items.assign(label=items.label.where(items.index < 360, quiz.answers(0).prediction)),
    )
    assert unchanged_by_the_cache() == 0.9
    quiz.configure(metric="balanced_accuracy")
    assert 0.88 < unchanged_by_the_cache() != 0.9
    quiz.configure()
    # The same column of labels, beside other items.
    same = items.index[items.label == items.label[0]]
    swapped = items.rename(index={same[0]: same[-1], same[-1]: same[0]}).sort_index()
    write("test.csv", items)
    assert unchanged_by_the_cache() == 0.8
    write("test.csv", swapped)
    quiz.configure(visibility="public")
    unsolved = benchvet.audit("a").saturation.unsolved_ids
    assert items.id[same[-1]] in unsolved and items.id[same[0]] not in unsolved


@pytest.mark.parametrize("damage", ["overwritten", "a folder"])
def test_a_cache_that_cannot_be_read_costs_only_time(board, damage):
    before, pages_before = board(), {p: p.read_bytes() for p in Path("site/reports").iterdir()}
    for path in (CACHE / "scores.sqlite", *(CACHE / "pages").iterdir()):
        path.unlink()
        path.mkdir() if damage == "a folder" else path.write_bytes(b"no cache " * 200)
    assert board() == before == {"a": 0.6, "b": 0.7, "c": 0.8}
    assert {path: path.read_bytes() for path in pages_before} == pages_before


def test_a_page_is_drawn_again_only_if_its_report_changes(quiz, board, monkeypatch):
    drawn, draw = [], pages.html_report
    monkeypatch.setattr(pages, "html_report", lambda r: drawn.append(r) or draw(r))
    board()
    assert not drawn
    quiz.configure(feedback="rounded", digits=1)
    board()
    assert len(drawn) == 3
    assert all(benchvet.read_report(p).saturation is None for p in Path("site/reports").iterdir())
