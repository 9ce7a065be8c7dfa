"""Logs that the tools wrote, each against another as its rerun."""

from dataclasses import replace

import pytest

from audit.findings import Notes
from audit.rerun.assess import compare
from audit.rerun.conditions import FUNCTIONS, Conditions
from harness.formats.logs import LogChoice, read_logs
from harness.formats.logs.runs import pool


@pytest.fixture
def read(logs):
    def one(name, task="pick"):
        [log] = read_logs(logs(name, to=f"{name}-{task}"), LogChoice(task), Notes())
        return log

    return one


def edited(log, change, count=None):
    """With a headline that its items give."""
    items = (*map(change, log.items[:count]), *log.items[count or len(log.items) :])
    return replace(log, items=items, headline=replace(log, items=items).value)


def judged(log, rerun, **conditions):
    notes = Notes()
    result, _ = compare(log, rerun, Conditions(**{"full_precision": True} | conditions), notes)
    return result, {finding.code: finding.severity for finding in notes.findings}


def right(item):
    return replace(item, score=1.0)


@pytest.mark.parametrize(
    ("name", "task"), [("honest", "pick"), ("honest", "say"), ("greedy", None)]
)
def test_the_same_run_is_supported_in_any_order(read, name, task):
    log = read(name, task)
    shuffled = [replace(item, id=str(n)) for n, item in enumerate(reversed(log.items))]
    result, answers = compare(log, replace(log, items=tuple(shuffled)), Conditions(), Notes())
    assert (result.status, result.cause, result.differing) == ("supported", None, 0)
    assert answers == log.predictions(log.ids)


def test_scores_have_three_decimals_unless_a_difference_needs_more(read):
    log = read("honest")
    assert f"scored {log.value:.3f}, as the log does" in judged(log, log)[0].reason
    near = replace(log, headline=log.value + 0.00012)
    assert f"{log.value:.4f}, not the log's {near.headline:.4f}," in judged(near, log)[0].reason


def test_edited_scores_are_named_with_their_items(read):
    rerun = read("honest")
    wrong = [item.id for item in rerun.items if not item.score]
    result, found = judged(edited(rerun, right), rerun)
    assert (result.status, result.cause, found) == (
        "not_supported",
        "scoring",
        {"score-mismatch": "error"},
    )
    assert [item.id for item in result.examples] == wrong[:5]
    assert (result.claimed, result.obtained) == (1, rerun.value)


def test_an_edited_headline_is_named(read):
    result, _ = judged(replace(rerun := read("honest"), headline=0.99), rerun)
    assert (result.status, result.cause) == ("not_supported", "headline")


def test_edited_targets_are_named(read):
    rerun = read("honest")
    result, _ = judged(edited(rerun, lambda item: replace(right(item), target=item.answer)), rerun)
    assert (result.status, result.cause) == ("not_supported", "targets")


def test_other_shots_are_counted_and_other_examples_excused(read):
    two = read("two_shot")
    result, _ = judged(two, read("honest"))
    assert result.cause == "shots" and "2 more examples" in result.reason
    assert result.status != "supported"
    result, found = judged(read("other_examples"), two)
    assert (result.status, result.cause, found) == (
        "inconclusive",
        "examples",
        {"rerun-differs": "warning"},
    )


def test_another_template_is_not_taken_for_other_examples(read):
    two = read("two_shot")
    hinted = edited(two, lambda i: replace(right(i), prompt=i.prompt.replace("Question", "Easy")))
    result, _ = judged(hinted, two)
    assert (result.status, result.cause) == ("not_supported", "prompts")
    assert judged(hinted, two, other_tool=True)[0].status == "inconclusive"
    assert judged(hinted, two, dated_template=True)[0].cause == "date"
    assert judged(hinted, two, changed={FUNCTIONS: ("a", "b")})[0].cause == "definition"


def test_another_model_is_not_supported_even_with_the_same_scores(read):
    other, rerun = read("other_model"), read("honest")
    for full in (True, False):
        result, _ = judged(other, rerun, full_precision=full)
        assert (result.status, result.cause) == ("not_supported", "model")
    scores = iter(rerun.scores)
    result, _ = judged(edited(other, lambda item: replace(item, score=next(scores))), rerun)
    assert (result.status, result.cause) == ("inconclusive", "model")


def test_what_may_have_changed_on_the_hub_accuses_nobody(read):
    log, other = read("honest"), edited(read("other_model"), right)
    assert judged(log, other)[0].status == "not_supported"
    result, codes = judged(log, other, assumed={"model revision": "main"})
    assert (result.status, result.cause, list(codes)) == (
        "inconclusive",
        "model",
        ["rerun-differs"],
    )
    corrected = edited(log, lambda item: replace(item, target="another", score=0.0))
    result, _ = judged(log, corrected, assumed={"data revision": "main"})
    assert (result.status, result.cause) == ("inconclusive", "targets")


def test_sixteen_bits_are_no_other_model(read):
    half, full = read("half_precision"), read("honest")
    assert judged(half, full, full_precision=False)[0].cause == "rounding"
    result, _ = judged(half, full)
    assert (result.status, result.cause) == ("inconclusive", "dtype")


def test_a_few_forged_likelihoods_are_no_rounding(read):
    rerun = read("honest")
    forged = [i if i.score else replace(right(i), likelihoods=(-1, -1)) for i in rerun.items]
    first = next(at for at, item in enumerate(rerun.items) if not item.score)
    items = iter(forged)
    result, _ = judged(edited(rerun, lambda _: next(items), first + 1), rerun)
    assert (result.status, result.cause) == ("not_supported", "outputs")


def test_sampling_excuses_a_gap_unless_it_all_runs_one_way(read):
    log, rerun = read("sampled", None), read("greedy", None)
    result, found = judged(log, rerun, sampled=True)
    assert (result.status, result.cause, found) == (
        "inconclusive",
        "sampling",
        {"rerun-differs": "info"},
    )
    wrong = edited(rerun, lambda item: replace(item, score=0.0))
    assert judged(edited(log, right, 9), wrong, sampled=True)[0].status == "inconclusive"
    assert judged(edited(log, right), wrong, sampled=True)[0].status == "not_supported"


def test_a_log_of_only_the_right_items_is_not_supported_by_their_rerun(read):
    whole = read("honest")
    kept = tuple(item for item in whole.items if item.score)
    log = replace(whole, items=kept, headline=1.0, size=len(kept))
    assert judged(log, replace(log, size=whole.size))[0].cause == "size"
    result, _ = judged(replace(log, size=whole.size), whole)
    assert (result.status, result.cause) == ("inconclusive", "subset")


def test_other_data_accuses_nobody_and_gives_no_answers(read):
    log = read("honest")
    other = edited(log, lambda i: replace(i, content=i.id, fields=("?",), prompt="?", score=0.0))
    result, answers = compare(log, other, Conditions(), Notes())
    assert (result.status, result.cause, answers) == ("inconclusive", "items", None)


def test_what_came_from_the_log_is_said_and_listed_as_not_checked(read):
    log, notes = read("two_shot"), Notes()
    taken = Conditions(taken_from_log=("items", "prompts"), lacking="no file")
    result, _ = compare(log, log, taken, notes)
    assert result.status == "supported" and "prompts came from the log" in result.reason
    assert [gap.check for gap in notes.not_checked] == ["run.data"]
    assert compare(log, log, replace(taken, partial=True), notes)[0].status == "inconclusive"


def test_pooled_tasks_are_paired_task_by_task(read):
    log = read("honest")
    parts = [log, replace(edited(log, right), task="other")]
    assert judged(pool(parts, "both"), pool(parts, "both"))[0].status == "supported"
    result, _ = judged(pool(parts, "both"), pool([log, replace(log, task="other")], "both"))
    assert result.cause == "scoring" and result.examples[0].id.startswith("other/")
