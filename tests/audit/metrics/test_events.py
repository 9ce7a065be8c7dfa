import json

import numpy as np
import pytest
from timescoring.annotations import Annotation
from timescoring.scoring import EventScoring
from wfdb.processing import compare_annotations

from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import constant_score, score
from audit.metrics.timing import Timing, read_events
from audit.statistics.intervals import difference, estimate

EVENT_METRICS = ("event_sensitivity", "false_alarms_per_hour", "event_f1")


def scored(metric, events, alarms, timing, seconds=3600):
    labels = [f"{json.dumps(own)} in {seconds}" for own in events]
    answers = tuple(json.dumps(own) if isinstance(own, list) else own for own in alarms)
    return score(Rule(metric, timing=timing), labels, Predictions(answers))


def spans(rng, count):
    edges = np.sort(rng.choice(np.arange(1, 20_000), 2 * count, replace=False)).reshape(-1, 2)
    return [[int(a), int(min(b, a + rng.integers(5, 700)))] for a, b in edges]


@pytest.mark.parametrize("seed", range(20))
def test_seizures_are_scored_as_timescoring_scores_them(seed):
    rng = np.random.default_rng(seed)
    events, alarms = spans(rng, 12), spans(rng, 25)
    theirs = EventScoring(*(Annotation(list(map(tuple, x)), 1, 21_600) for x in (events, alarms)))
    timing = Timing(before=30, after=60, merge=90, longest=300)
    ours = [scored(name, [events], [alarms], timing, 21_600).value for name in EVENT_METRICS]
    assert ours == pytest.approx([theirs.sensitivity, theirs.fpRate / 24, theirs.f1])


@pytest.mark.parametrize("seed", range(5))
def test_heartbeats_are_matched_as_wfdb_matches_them(seed):
    rng = np.random.default_rng(seed)
    beats = rng.integers(200, 400, 900).cumsum()
    found = (beats + rng.integers(-70, 70, 900))[rng.random(900) < 0.9]
    found = np.unique([*found, *rng.integers(0, beats[-1], 60)])
    theirs = compare_annotations(beats, found, 55)  # It wants a distance under the width.
    given = [(beats / 360).tolist()], [(found / 360).tolist()], Timing(0.15, 0.15)
    assert scored("event_sensitivity", *given).value == pytest.approx(theirs.sensitivity)
    assert scored("false_alarms_per_hour", *given).value == theirs.fp


@pytest.mark.parametrize(
    ("events", "alarms", "sensitivity", "false_alarms"),
    [
        ([10, 20], [9, 10, 11], 0.5, 2),
        ([10, 11], [10.5], 0.5, 0),
        ([[10, 60]], [12, 30, 61, 62], 1, 1),
        ([[10, 60], [3000, 3010]], [[0, 3600]], 1, 9),
        ([10], [], 0, 0),
    ],
)
def test_which_alarms_are_false(events, alarms, sensitivity, false_alarms):
    given = [events], [alarms], Timing(1, 1)
    assert scored("event_sensitivity", *given).value == sensitivity
    assert scored("false_alarms_per_hour", *given).value == false_alarms


@pytest.mark.parametrize("text", ["[80, 12.5]", "12.5 80", "12.5; 80", "[12.5 80. ]", "(12.5, 80)"])
def test_times_as_people_write_them(text):
    assert read_events(text).tolist() == [[12.5, 12.5], [80, 80]]


@pytest.mark.parametrize("metric", EVENT_METRICS)
@pytest.mark.parametrize(
    "unusable", [None, "", "NaN", "1,5", "[[9, 3]]", "[[1, 2, 3]]", "[650000]"]
)
def test_withholding_a_bad_recording_never_helps(metric, unusable):
    events, good, bad = [[10, 500]] * 2, [10, 500], [10, *range(1000, 2000)]
    full, part = (scored(metric, events, [good, other], Timing(1, 1)) for other in (bad, unusable))
    assert part.missing == 1 and (part.value < full.value) == full.higher_is_better


def test_labels_that_cannot_be_scored_say_why():
    with pytest.raises(LabelError, match="in seconds, from the start"):
        scored("event_f1", [[650_000]], [[]], Timing())
    with pytest.raises(LabelError, match=r"events\.duration"):
        score(Rule("false_alarms_per_hour"), ["[1]"], Predictions(("[1]",)))


def test_a_constant_answer_is_perfect_on_one_side_only():
    best = [constant_score(Rule(name), ["[5, 9] in 3600", "[] in 3600"]) for name in EVENT_METRICS]
    assert [one.value for one in best] == pytest.approx([1, 0, 0], abs=1e-3)


def test_models_that_raise_alarms_in_different_empty_recordings_can_be_compared():
    events = [[10]] * 20 + [[]] * 20
    quiet, noisy = (scored("event_f1", events, given, Timing()) for given in (events, [[10]] * 40))
    found = difference([quiet], [noisy])
    assert found.difference == pytest.approx(1 / 3) and found.interval[0] > 0


def test_intervals_cover_the_truth_when_patients_differ():
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        events = [list(range(10, 10 * rng.integers(1, 9), 10)) for _ in range(30)]
        alarms = [
            [at for at in own if rng.random() < skill] + [2000] * rng.poisson(rng.gamma(2, 1))
            for own, skill in zip(events, rng.beta(4, 1, 30), strict=True)
        ]
        runs = (scored(name, events, alarms, Timing()) for name in EVENT_METRICS[:2])
        limits = [estimate([run]).interval for run in runs]
        covered.append(
            [low <= true <= high for (low, high), true in zip(limits, (0.8, 2), strict=True)]
        )
    assert (np.mean(covered, axis=0) >= 0.9).all()


def test_events_as_pandas_saves_them_from_numpy():
    spans = np.array([[110, 120.5], [2000, 2010]])
    for cell in (spans, spans.tolist(), [tuple(span) for span in spans]):
        assert read_events(str(cell)).tolist() == spans.tolist()
    assert read_events(str(list(spans[0]))).tolist() == [[110, 110], [120.5, 120.5]]
    # NumPy leaves out the middle of a long array.
    assert read_events(str(np.ones((600, 2)))) is None
    assert read_events(str(np.ones((2, 3)))) is None
