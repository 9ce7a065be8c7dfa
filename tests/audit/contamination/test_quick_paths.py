"""What makes the scan quick must give what the plain way gives."""

import json
import random
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.caching import FunctionCache

from audit.contamination import compiled, passages, shingles
from audit.contamination.alignment import Workspace, align
from audit.contamination.batch import PADDING
from audit.contamination.counting import firsts, sharers
from audit.contamination.items import Item, ItemSet
from audit.contamination.kernel.json_lines import field_of_lines
from audit.contamination.kernel.tokeniser import tokens_of
from audit.contamination.passages import lay_out
from audit.contamination.reach import marks_of, within_reach
from audit.contamination.sketches import sketch
from audit.contamination.verdicts import NOTHING, judge

TEXT = st.text(max_size=200) | st.text('a\\"\n/😀', max_size=200)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.just("text") | TEXT, inner, max_size=3)
    ),
    max_leaves=6,
)


def taken(lines):
    found = field_of_lines(bytearray(lines + bytes(PADDING)), len(lines), "text", 0)
    return found and [found[0].document(row) for row in range(len(found[0]))]


@settings(deadline=None, max_examples=50)
@given(st.lists(st.tuples(VALUES, TEXT, VALUES), min_size=1, max_size=3), st.booleans())
def test_the_field_of_each_line_is_what_the_json_module_reads(rows, only_ascii):
    style = {"ensure_ascii": only_ascii, "separators": (" , ", ":") if only_ascii else None}
    lines = [json.dumps({"tex": a, "text": text, "texts": b}, **style) for a, text, b in rows]
    assert taken("\r\n".join(lines).encode()) == [text for _, text, _ in rows]


def test_a_damaged_line_is_never_read_otherwise_than_by_the_json_module():
    rng, outcomes = random.Random(0), Counter()
    whole = (
        rb'{"a": [1, -0.5e+3, {"text": null}, [], true], "text": "x\n\u00e9", "b": {}, "c": false}'
    )
    for _ in range(20_000):
        line = bytearray(whole)
        for at in rng.sample(range(len(whole)), rng.choice([1, 1, 2])):
            line[at : at + rng.choice([0, 1, 2])] = rng.choices(
                b'{}[]",:\\ 0e-.u\t', k=rng.choice([0, 1])
            )
        try:
            expected = [json.loads(line)["text"]]
        except (ValueError, KeyError, TypeError):
            expected = None
        assert taken(bytes(line)) == expected, line
        outcomes[expected is None] += 1
    assert min(outcomes[True], outcomes[False]) > 1000
    for left in (b'{"text": "a", "text": "b"}', rb'{"text": "\ud800"}', b'{"text": 1}', b"\n"):
        assert taken(left) is None


@settings(deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0, 1, 2, 1 << 63, 1 << 32]))))
def test_counting(rows):
    rows.sort(key=lambda row: row[0])
    groups = np.array([group for group, _ in rows], np.int64)
    hashes = np.array([hashed for _, hashed in rows], np.uint64)
    assert firsts(hashes, groups).tolist() == [row not in rows[:at] for at, row in enumerate(rows)]
    assert sharers(hashes).tolist() == [hashes.tolist().count(hashed) for _, hashed in rows]


def words(rng, count):
    return [f"word{rng.randrange(400)}" for _ in range(count)]


def test_nothing_that_would_match_is_refused_before_its_alignment():
    rng, outcomes = random.Random(0), Counter()
    originals = [words(rng, rng.choice([14, 31, 32, 33, 64, 65, 100, 200])) for _ in range(1500)]
    laid = lay_out([ItemSet("b", tuple(Item("", (" ".join(one),)) for one in originals))])
    marks, room = marks_of(laid), Workspace.room_for(200)
    for number, original in enumerate(originals):
        start, share = rng.randrange(len(original) // 2), rng.choice([0, 0.1, 0.3, 0.5])
        end = rng.randrange(start, len(original)) if not share else len(original)
        start *= not share
        edits = (
            rng.choice([[], ["x"], [w, "x"]]) if rng.random() < share else [w]
            for w in original[start:end]
        )
        (text,) = tokens_of([" ".join([*words(rng, 20 + start), *sum(edits, []), *words(rng, 9)])])  # noqa: RUF017
        low, high = laid.bounds[number : number + 2].tolist()
        align(laid.tokens[low:high], text, 20, room)
        room.lasts[:] = room.pairs
        matches = judge(laid, number, room)[0] != NOTHING
        outcomes[matches, within_reach(marks, low, high - low, passages.SHORTEST, text, 20)] += 1
    assert not outcomes[True, False]
    assert min(outcomes[True, True], outcomes[False, False]) > outcomes[False, True]


def test_indexing_in_steps_changes_nothing(monkeypatch):
    rng = random.Random(0)
    items = [
        Item(
            str(n), ("Answer the question below " + " ".join(words(rng, 20)),), ("red", "blue sky")
        )
        for n in range(60)
    ]
    sets = [ItemSet("a", (*items, *[Item("", ("?" * 200,))] * 9)), ItemSet("b", tuple(items[:9]))]
    whole = lay_out(sets)
    members = sketch(whole).members
    for module in passages, shingles:
        monkeypatch.setattr(module, "AT_ONCE", 100)
    stepped = lay_out(sets)

    def described(laid):
        parts = (laid.part(n, n + 1) for n in range(len(laid.item)))
        return sorted([array.tolist() for array in part] for part in parts)

    assert described(stepped) == described(whole)
    assert sorted(sketch(stepped).members) == sorted(members)


def test_a_numba_without_the_private_methods_loads_its_own_way(monkeypatch):
    monkeypatch.setattr(compiled, "rtsys", object())
    monkeypatch.setattr(FunctionCache, "load_overload", lambda _, *given: given)
    assert compiled._Cache(firsts).load_overload("types", "context") == ("types", "context")
