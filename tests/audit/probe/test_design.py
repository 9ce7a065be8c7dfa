"""Which tests are made on real benchmarks, and what they say of models whose minds are known."""

import gzip
import json
import re
from dataclasses import replace
from random import Random

import pytest

from audit.contamination.items import Item
from audit.probe.assess import assess_probe
from audit.probe.design import Plan, Terms
from audit.probe.parts import fresh_numbers, recital_trial
from audit.probe.trials import Reply


@pytest.fixture(scope="module")
def read(data):
    def items(name, field="question"):
        with (gzip.open if name.endswith(".gz") else open)(data / name, "rt") as lines:
            rows = list(map(json.loads, lines))
        return [Item("", (row[field],), tuple(row.get("choices", ()))) for row in rows]

    return items


@pytest.fixture(scope="module")
def gsm8k(read):
    return read("items/gsm8k_test.jsonl")


@pytest.fixture(scope="module")
def mmlu(read):
    return read("items/mmlu_test.jsonl.gz")


def designed(items, control=(), **terms):
    """Each test's allowance for bias, or the reason for which it is refused."""
    plan = Plan(items, control, Terms(**terms))
    made = {design.name: design.odds_allowed for design in plan.designs}
    return made | {gap.check.removeprefix("probe."): gap.reason for gap in plan.notes.not_checked}


def probed(model, items, control=(), tasks=1, **terms):
    plan = Plan(items, control, Terms(**terms))
    replies = {ask: model(ask) for design in plan.designs for ask in design.asks}
    return assess_probe(plan, replies, tasks=tasks)


def hidden(item):
    [[ask]] = recital_trial(item).versions
    return ask.text[slice(*ask.spans[0])]


@pytest.mark.parametrize(
    ("key", "why"),
    [(str.lower, "alphabetically"), (len, "by length"), (lambda text: -len(text), "by length")],
)
def test_a_sorted_file_has_no_order_test(gsm8k, key, why):
    assert designed(gsm8k[:200])["order"] == 1.25
    assert why in designed(sorted(gsm8k[:200], key=lambda item: key(item.text)))["order"]


def test_nor_has_a_numbered_one_or_one_grouped_by_topic(gsm8k, mmlu):
    numbered = [Item("", (f"Problem {n}: {item.text}",)) for n, item in enumerate(gsm8k[:60])]
    assert "sorted" in designed(numbered)["order"]
    assert "grouped by topic" in designed(mmlu[:1000])["order"]


def test_options_are_tested_against_chance_only_if_they_were_shuffled(mmlu):
    rng = Random(0)
    items = rng.sample(mmlu, 400)
    assert "natural order" in designed(items)["option_order"]
    assert "too many are sorted" in designed(items, shuffled_options=True)["option_order"]
    shuffled = [replace(item, choices=tuple(rng.sample(item.choices, 4))) for item in items]
    assert designed(shuffled, shuffled_options=True)["option_order"] == 1.25


def test_the_less_alike_a_control_is_the_less_it_is_trusted(gsm8k, mmlu, read):
    items, alike = gsm8k[:300], gsm8k[300:600]
    assert designed(items, alike, random_split=True)["recital"] == 1
    assert designed(items, alike)["recital"] == 2
    assert "may simply be harder" in designed(items, alike)["twin"]
    harder = designed(items, read("leaks/gsm_hard.jsonl.gz", "input")[:300], random_split=True)
    assert harder["recital"] == 4 and "Words or length alone" in harder["twin"]
    assert "Words or length alone" in designed(items, mmlu[:300])["recital"]
    assert "has 0 items that are not test items" in designed(items, items)["recital"]


def test_repeats_of_an_item_count_once(gsm8k):
    result = probed(None, gsm8k[:10] * 30).result
    assert (result.verdict, result.items, result.tests) == ("not_assessed", 10, ())


def test_a_number_that_follows_from_earlier_ones_is_not_hidden():
    text = (
        "On Monday morning a shop has 17 red and 46 blue pens, 63 in all, and sells 17 for $3.20."
    )
    assert [number[0] for number in fresh_numbers(text)] == ["17", "46", "3.20"]
    assert hidden(Item("", ("珍妮特的鸭子每天都在农场的池塘旁边下很多蛋，共有37颗。",))) == "37"


def test_a_wrong_option_is_hidden_and_never_one_that_names_the_others():
    choices = ("Paris", "Lyon", "Rome", "All of the above")
    assert hidden(Item("", ("Which is in Italy?",), choices, "C")) == "Lyon"


def test_a_model_that_infers_every_number_is_not_accused(gsm8k):
    def genius(ask):
        return Reply(True, -0.01 * Random(ask.text).random())

    result = probed(genius, gsm8k[:300], gsm8k[300:600], random_split=True).result
    assert result.verdict == "no_evidence" and len(result.tests) == 4


def test_no_evidence_says_what_could_have_been_found(gsm8k):
    def blank(ask):
        return Reply(False, 0.0)

    many, few, suite = (
        probed(blank, gsm8k[:n], tasks=tasks).result for n, tasks in ((300, 1), (60, 1), (300, 9))
    )
    assert [one.detects_passes for one in (many, few, suite)] == [10, None, None]
    assert "small model (distilgpt2)" in many.summary and "That says little" in few.summary


def test_a_model_that_favours_some_names_is_not_accused(gsm8k):
    def partial(ask):
        return Reply(False, float(bool(re.search("John|James|Mary", ask.text))))

    [_, names] = probed(partial, gsm8k, max_items=1319).result.tests
    assert names.observed == pytest.approx(names.expected, abs=0.03)


def test_a_model_that_remembers_is_found_with_no_control(gsm8k):
    learnt = "\n\n".join(item.text for item in gsm8k[:100])

    def parrot(ask):
        return Reply(ask.text in learnt, float(ask.text in learnt))

    seen, unseen = probed(parrot, gsm8k[:100]), probed(parrot, gsm8k[100:200])
    assert {test.name for test in seen.result.tests if test.evidence} == {"order", "recital_names"}
    assert [finding.code for finding in seen.findings] == ["model-saw-items"]
    assert (unseen.result.verdict, unseen.findings) == ("no_evidence", ())
    assert probed(parrot, gsm8k[:100], tasks=50).result.alpha == 0.0002


def test_easy_items_that_fall_on_both_sides_of_a_split_accuse_nobody(gsm8k):
    pool = [*gsm8k[120:920], *gsm8k[:120] * 5]
    Random(0).shuffle(pool)
    easy = {item.text for item in gsm8k[:120]}

    def model(ask):
        return Reply(False, 0 if ask.text in easy else -1 - Random(ask.text).random())

    found = probed(model, pool[:700], pool[700:], random_split=True).result
    [twin] = [test for test in found.tests if test.name == "twin"]
    assert twin.p_value > 0.01
