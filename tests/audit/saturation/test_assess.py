from datetime import date, timedelta

import numpy as np
import pytest
from scipy import stats

from audit.findings import Notes
from audit.saturation import resolution
from audit.saturation.assess import assess
from audit.saturation.pairs import compare, measure_spread
from audit.saturation.results import Entry, Results, Standards
from harness.formats.table import read_table


def board(cells, entries=None, **more):
    cells = np.asarray(cells, dtype=float)
    return Results(
        entries=entries or tuple(Entry(f"s{at}") for at in range(len(cells))),
        scores=cells.mean(axis=1),
        n_items=cells.shape[1],
        items=tuple(map(str, range(cells.shape[1]))),
        item_scores=cells,
        **more,
    )


def simulate(truth, items, generator, group=1):
    shape = (len(truth), items // group)
    noise = generator.standard_normal(shape[1]) + generator.standard_normal(shape)
    return (noise / 2**0.5 < stats.norm.ppf(truth)[:, None]).repeat(group, axis=1)


def codes(notes):
    return [finding.code for finding in notes.findings]


def test_all_published_index_values(data):
    table = read_table(data / "boards/saturation_index_published.csv")
    sizes = [int(text.replace(",", "")) for text in table.text("n")]
    tops = zip(table.numbers("top1") / 100, table.numbers("top5") / 100, sizes, strict=True)
    computed = [resolution.saturation_index(*top) for top in tops]
    assert len(computed) == 60
    assert computed == pytest.approx(table.numbers("published_index"), abs=1e-4)


def test_the_textbook_sample_size():
    variances = np.array([[0, 1], [1, 0]]) / 9 / 100
    detectable = resolution.min_detectable_difference(variances, [0, 1])
    assert resolution.items_needed(100, detectable, 0.03) == 969


def test_the_detectable_difference_is_found_four_times_in_five():
    generator = np.random.default_rng(0)
    pilot = assess(board(simulate([0.7, 0.7], 1000, generator)), Notes())
    truth = 0.7 + np.array([0.5, -0.5]) * pilot.min_detectable_difference
    tests = [compare(board(simulate(truth, 1000, generator)), 0, 1) for _ in range(300)]
    assert np.mean([test.p_value < 0.05 for test in tests]) == pytest.approx(0.8, abs=0.08)


def test_covariance_and_paired_tests_match_the_libraries():
    generator = np.random.default_rng(1)
    cells = generator.random((3, 40))
    assert measure_spread(board(cells)).covariance == pytest.approx(np.cov(cells) / 40)
    assert compare(board(cells), 0, 1).p_value == pytest.approx(stats.ttest_rel(*cells[:2]).pvalue)
    found = compare(board(cells > 0.5), 0, 1)
    exact = stats.binomtest(found.a_better, found.a_better + found.b_better)
    assert (found.method, found.p_value) == ("sign_test", pytest.approx(exact.pvalue))


@pytest.mark.parametrize(("group", "told"), [(1, True), (10, True), (10, False)])
def test_rank_sets_cover_equal_submissions_unless_groups_are_ignored(group, told):
    generator = np.random.default_rng(2)
    groups = tuple(str(item // group) for item in range(400)) if told else None
    boards = (board(simulate([0.8] * 6, 400, generator, group), groups=groups) for _ in range(150))
    # Equal submissions are given an order in advance, as if by an unmeasurably small gap.
    covered = [
        all(s.rank_range[0] <= s.position + 1 <= s.rank_range[1] for s in found.standings)
        for found in (assess(b, Notes()) for b in boards)
    ]
    assert np.mean(covered) >= 0.93 if told else np.mean(covered) < 0.7


def test_an_unsaturated_board_is_not_called_saturated():
    generator = np.random.default_rng(3)
    for _ in range(30):
        notes = Notes()
        found = assess(board(simulate(np.linspace(0.3, 0.8, 10), 1000, generator)), notes)
        assert (found.verdict.status, codes(notes)) == ("not_saturated", [])


@pytest.mark.parametrize(
    ("truth", "items", "ceiling", "status", "saturated", "remedy"),
    [
        ([0.98] * 6, 2000, None, "near_ceiling", True, "harden"),
        ([0.84, 0.7, 0.6], 4000, 0.85, "near_ceiling", True, "harden"),
        ([0.8] * 8, 300, None, "too_small", False, "enlarge"),
        ([0.3] * 8, 300, None, "too_small", False, "enlarge"),
        ([0.999] * 6, 40, None, "near_ceiling", True, "harden"),
        ([0.85] * 100, 30, None, "too_small", None, "enlarge"),
        ([0.99] * 6, 10, None, "too_small", None, "enlarge"),
        ([0.8] * 3, 300, None, "too_few", None, None),
        ([0.99, 0.98], 300, None, "too_few", None, None),
    ],
)
def test_verdicts(truth, items, ceiling, status, saturated, remedy):
    notes, cells = Notes(), simulate(truth, items, np.random.default_rng(4))
    verdict = assess(board(cells), notes, Standards(ceiling=ceiling)).verdict
    assert (verdict.status, verdict.saturated) == (status, saturated)
    assert next(iter(verdict.remedies), None) == remedy
    assert ("saturated" in codes(notes)) == bool(saturated)


def test_copies_of_one_submission_are_no_crowd():
    cells = simulate([0.85, 0.6, 0.5], 500, np.random.default_rng(5))[[0, 0, 0, 0, 0, 1, 2]]
    cells[1, :2] = ~cells[1, :2]
    notes = Notes()
    found = assess(board(cells), notes)
    assert (found.verdict.status, codes(notes)) == ("not_saturated", ["near-identical"])
    assert {pair.differing_items for pair in found.near_identical} == {0, 2}


def test_items_and_fragility():
    cells = [[1, 1, 1, 0, 0, 1], [1, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 0]]
    wrong = np.where(np.array(cells), -1, 7)
    wrong[1, 4] = 8
    found = assess(board(cells, wrong_answers=wrong, chance=0.5), Notes(), Standards(ceiling=0.9))
    assert (found.solved_by_all, found.unsolved_ids, found.suspect_ids) == (1, ("3", "4"), ("3",))
    assert (found.fragility, found.headroom) == (2, pytest.approx((0.9 - 4 / 6) / 0.4))


def test_lower_is_better_mirrors_higher():
    cells = simulate(np.linspace(0.5, 0.8, 6), 300, np.random.default_rng(6))
    right = assess(board(cells), Notes())
    wrong = assess(board(~cells, higher_is_better=False), Notes())
    for key in ("could_be_best", "fragility", "unsolved_items", "verdict"):
        assert getattr(right, key) == getattr(wrong, key)
    assert right.headroom == pytest.approx(wrong.headroom)


@pytest.mark.parametrize(("late", "plateau"), [(0.001, True), (0.03, False)])
def test_the_trend_adds_up_small_gains(late, plateau):
    scores = np.cumsum([0.3, 0.01, 0.02, 0.02, 0.2, 0.2, *[late] * 6])
    days = (date(2020, 1, 1) + timedelta(100 * at) for at in range(12))
    entries = tuple(Entry("same", date=str(day)) for day in days)
    trend = assess(Results(entries, scores, n_items=1000), Notes()).trend
    assert [record.beyond_noise for record in trend.records[:4]] == [True, False, False, True]
    assert trend.plateau == plateau
    assert (trend.days_since_gain == 600) == plateau


def test_only_declared_terms_are_unequal():
    cells = simulate([0.9, 0.7, 0.5], 200, np.random.default_rng(7))
    entries = (Entry("a", terms={"tries": "8"}), Entry("b"), Entry("c", terms={"tries": "1"}))
    notes = Notes()
    assert [term.rival for term in assess(board(cells, entries), notes).unequal_terms] == ["c"]
    assert codes(notes) == ["unequal-terms"]


@pytest.mark.parametrize(
    "results",
    [
        board([[1]]),
        board([[1], [0]]),
        board(np.zeros((6, 40))),
        board(np.ones((6, 40))),
        board(np.eye(3), groups=("g",) * 3),
        board(np.arange(12).reshape(3, 4) * 1e20, unit_range=False, higher_is_better=False),
        Results((Entry("a"), Entry("b")), np.array([1200.0, 1100.0]), unit_range=False),
    ],
)
def test_every_null_has_a_reason(results):
    notes = Notes()
    found = assess(results, notes).model_dump()
    nulls = {f"saturation.{key}" for key, value in found.items() if value is None}
    assert nulls and nulls <= {skipped.check for skipped in notes.not_checked}


@pytest.mark.parametrize(
    ("truth", "items", "raised", "separates"),
    [
        ([0.8] * 8, 200, ["leaders-not-separated"], False),
        ([0.98, 0.9, 0.8, 0.7, 0.6], 2000, ["saturated"], True),
        ([0.98] * 8, 500, ["saturated", "leaders-not-separated"], False),
    ],
)
def test_headroom_and_separation_are_separate_findings(truth, items, raised, separates):
    notes = Notes()
    verdict = assess(board(simulate(truth, items, np.random.default_rng(8))), notes).verdict
    assert (codes(notes), verdict.separates_leaders) == (raised, separates)


def test_many_possible_winners_on_thirty_items_get_advice_to_enlarge():
    generator = np.random.default_rng(9)
    boards = (board(simulate(np.linspace(0.1, 0.6, 40), 30, generator)) for _ in range(30))
    open_races = [f for f in (assess(b, Notes()) for b in boards) if len(f.could_be_best) >= 10]
    assert len(open_races) > 20
    assert {(f.verdict.remedies, f.verdict.saturated) for f in open_races} == {
        (("enlarge",), False)
    }


@pytest.mark.parametrize(("submissions", "items"), [(2, 500), (10, 40), (30, 1000)])
def test_the_true_best_is_kept_when_all_are_close(submissions, items):
    generator, trials = np.random.default_rng(10), range(800 // submissions)
    boards = (board(simulate([0.6] * submissions, items, generator)) for _ in trials)
    # Any of the equals stands for the true best, so each board gives several trials.
    kept = [len(assess(b, Notes()).could_be_best) / submissions for b in boards]
    assert 0.95 <= np.mean(kept) < 1


@pytest.mark.parametrize(("items", "weak"), [(30, 0.02), (500, 0.4)])
def test_weak_entries_neither_widen_nor_join_those_that_could_be_best(items, weak):
    generator = np.random.default_rng(11)
    for _ in range(5):
        cells = simulate([*np.linspace(0.72, 0.6, 20), *[weak] * 100, 0], items, generator)
        few, many = assess(board(cells[:20]), Notes()), assess(board(cells), Notes())
        assert many.could_be_best == few.could_be_best
        starred = tuple(s.name for s in many.standings if s.rank_range[0] == 1)
        assert many.could_be_best == starred
        assert all(s.rank_range[0] <= s.rank <= s.rank_range[1] for s in many.standings)


def test_a_sole_contender_can_only_be_first():
    cells = np.zeros((12, 400))
    cells[:, :200], cells[0, 200:209] = 1, 1
    cells[2:, :200] = np.random.default_rng(12).random((10, 200)) < 0.5
    found = assess(board(cells), Notes())
    assert [s.rank_range for s in found.standings[:2]] == [(1, 1), (2, 2)]


@pytest.mark.parametrize("group", [1, 5])
def test_the_headroom_bound_allows_for_the_luckiest_of_many(group):
    generator, groups = np.random.default_rng(13), tuple(str(at // group) for at in range(150))
    boards = (board(simulate([0.88] * 20, 150, generator, group), groups=groups) for _ in range(50))
    found = [assess(b, Notes()) for b in boards]
    assert np.mean([f.headroom >= 0.12 for f in found]) < 0.2
    assert np.mean([f.headroom_bound >= 0.12 for f in found]) >= 0.93
    assert np.mean([bool(f.verdict.saturated) for f in found]) <= 0.05


def test_one_score_is_bounded_as_clopper_and_pearson_do():
    found = assess(Results((Entry("a"),), np.array([0.85]), n_items=200), Notes())
    assert 1 - found.headroom_bound == pytest.approx(0.802089, abs=1e-6)


def test_luck_that_cannot_be_checked_is_said_so():
    found = assess(Results(tuple(map(Entry, "abc")), np.array([0.97, 0.96, 0.9])), Notes())
    assert found.headroom_bound is None and "luck in selection was not" in found.verdict.summary


def test_settings_that_differ_far_down_the_board_are_named():
    cells = simulate(np.linspace(0.9, 0.2, 8), 500, np.random.default_rng(14))
    entries = tuple(Entry(str(at), terms={"shots": "5" if at < 7 else "0"}) for at in range(8))
    notes = Notes()
    assert assess(board(cells, entries), notes).varying_terms == {"shots": ("5", "0")}
    assert codes(notes) == ["unequal-terms"]
