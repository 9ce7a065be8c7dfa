import random

import numpy as np
import pytest

from audit.contamination.alignment import Workspace, align
from audit.contamination.answers import Beside, answers_beside
from audit.contamination.batch import Batch
from audit.contamination.differences import side_by_side
from audit.contamination.items import Item, ItemSet
from audit.contamination.kernel.tokeniser import tokens_of
from audit.contamination.passages import lay_out
from audit.contamination.search import Search
from audit.contamination.sketches import WOKEN, look_up, sketch

BAKER = (
    "A baker in Lisbon sells 48 custard tarts before noon and twice as many lemon buns after "
    "lunch. Each pastry costs 3 euros. How much money does the bakery collect that day?"
)
FERRY = (
    "The night ferry carries 212 passengers across the strait, while the morning hydrofoil "
    "takes 57 fewer. How many travellers cross during one week of sailings?"
)
ARGON = Item("argon", ("Which gas is inert?",), ("chlorine", "argon", "oxygen", "ammonia vapour"))


def as_items(texts):
    return tuple(t if isinstance(t, Item) else Item(str(i), (t,)) for i, t in enumerate(texts))


def verdicts(texts, documents):
    search = Search([ItemSet("quiz", as_items(texts))])
    best = search.scan([Batch.of_text(documents)]).best
    return [
        search.verdict(i, [match.placed("", 0) for match in best.get(i, ())])
        for i in range(len(texts))
    ]


def made_up(rng, count, letters="bcdfghjklmnpqrstvwz"):
    return " ".join("".join(rng.choices(letters, k=6)) for _ in range(count))


@pytest.mark.parametrize(
    ("document", "verdict"),
    [
        (f"Puzzles for today. {BAKER.upper()} Good luck.", "verbatim"),
        ("".join(f'<span class="w">{word}</span>\n' for word in BAKER.split()), "verbatim"),
        (BAKER.replace("48", "9000").replace("lemon ", "").replace("Each", "Each big"), "edited"),
        (BAKER[:85], "partial"),
        (BAKER[:40], "not_found"),
        (" ".join(reversed(BAKER.split())), "not_found"),
    ],
)
def test_verdicts(document, verdict):
    assert verdicts([BAKER, FERRY], [document]) == [verdict, "not_found"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("1,234", "1234"),
        ("1234567", "1 234 567"),
        ("1,234", r"1{,}234"),
        ("100, 200, 300", "100,200,300"),
        ("100,200,300", "100, 200, 300"),
        ("knowledge-based", "knowledge-\nbased"),
        ("knowledge-based", "knowledge based"),
        ("example", "exam- ple"),
        ("7 * 8 <= x", r"7 \times 8 \le x"),
        ("7 - 8 + x", "7 − 8 + - x"),
        ("x + 3", "x 3"),
        ("input/output", "input-output"),
    ],
)
def test_another_way_to_write_it_is_verbatim_anywhere_in_the_item(ours, theirs):
    for layout in ("{} " + BAKER, FERRY + " {} " + BAKER, BAKER + " {}"):
        assert verdicts([layout.format(ours)], [f"So: {layout.format(theirs)}."]) == ["verbatim"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("1.5", "15"),
        ("x + 3", "x - 3"),
        ("a < b", "a <= b"),
        ("2 ** n", "2 * n"),
        ("p ∧ q", "p ∨ q"),
    ],
)
def test_another_number_or_operator_is_an_edit(ours, theirs):
    assert verdicts([f"{FERRY} {ours} {BAKER}"], [f"{FERRY} {theirs} {BAKER}"]) == ["edited"]


def test_a_formula_that_differs_in_every_operator_is_another_formula():
    formula = "Simplify $(x+3)(x-5) + (y+2)(y-7) - (z+4)(z-9)$"
    other = "Simplify $(x-3)/(x+5) - (y-2)/(y+7) + (z-4)/(z+9)$"
    assert verdicts([formula], [other]) == ["not_found"]
    assert verdicts([formula], [formula]) == ["verbatim"]


ARTICLE = f"{made_up(random.Random(1), 60)}. {made_up(random.Random(2), 60)}."
KEEPER = "Who repaired the lighthouse lamp?"


@pytest.mark.parametrize(
    "fields",
    [
        (ARTICLE, KEEPER),
        ("did the keeper repair the lamp", ARTICLE),
        (f"{ARTICLE}\n{KEEPER}",),
        (f"{KEEPER}\n{ARTICLE}",),
        (f"Read the passage. {ARTICLE} {KEEPER}",),
        (f"A keeper wrote “{ARTICLE}” {KEEPER}",),
    ],
)
def test_a_quoted_passage_alone_is_marked(fields):
    def only_passage(document):
        search = Search([ItemSet("quiz", (Item("0", fields),))])
        return search.scan([Batch.of_text([document])]).best[0][0].placed("", 0).passage_only

    assert only_passage(f"From our archive. {ARTICLE} The end.")
    assert not only_passage(" ".join(fields))
    assert not only_passage(f" {FERRY} ".join(reversed(fields)))


def test_one_hit_wakes_few_of_the_items_that_share_a_template():
    rng = random.Random(0)
    story = (
        "A baker sells {} custard tarts before noon and {} lemon buns after lunch at {} euros each."
    )
    texts = [story.format(*rng.sample(range(10, 40), 3)) for _ in range(4000)]
    sketches = sketch(lay_out([ItemSet("quiz", as_items(texts))]))
    places = np.empty(2 * len(sketches.entries), WOKEN)
    for tokens in tokens_of(texts[:20]):
        woken = sum(look_up(tokens, at, sketches, places, 0) for at in range(len(tokens) - 2))
        assert 0 < woken < 100
    assert verdicts(texts, texts[:50]) == [
        "verbatim" if t in texts[:50] else "not_found" for t in texts
    ]


def test_an_item_is_not_pieced_together_from_several_documents():
    words = BAKER.split()
    assert verdicts([BAKER], [" ".join(words[i : i + 7]) for i in range(0, 35, 7)]) == ["not_found"]


@pytest.mark.parametrize(
    "text",
    [
        "return x + y",
        "To be, or not to be, that is the question.",
        "Which of the following is true?",
        "",
        "0 " * 40,
        " ".join(map(str, range(30))),
    ],
)
def test_short_or_generic_text_is_undecidable_even_where_it_occurs(text):
    assert verdicts([text, BAKER], [f"Here: {text}"]) == ["undecidable", "not_found"]


@pytest.mark.parametrize(
    "layout", ["{q} {0} {1} {2} {3}", "{q}\nOptions: (A) {0}\n(B) {1}\n(C) {2}\n(D) {3}"]
)
def test_a_short_question_is_matched_with_its_choices(layout):
    argon = Item("0", ("Which atmospheric gas is chemically inert?",), ARGON.choices)
    assert verdicts([argon], [layout.format(*argon.choices, q=argon.fields[0])]) == ["verbatim"]
    assert verdicts([argon], [argon.fields[0]]) == ["not_found"]


def test_a_question_is_found_without_its_long_choices():
    rng = random.Random(0)
    item = Item("0", (FERRY,), tuple(made_up(rng, 30) for _ in range(4)))
    assert verdicts([item], [FERRY]) == ["partial"]


def test_a_passage_without_its_question_is_only_part_of_the_item():
    passage = made_up(random.Random(0), 120)
    item = Item("0", (passage, "Who repaired the lighthouse lamp?"))
    assert verdicts([item], [passage]) == ["partial"]
    assert verdicts([item], [f"{passage} Q: Who mended the lighthouse lamp?"]) == ["edited"]


def test_long_instructions_after_a_stock_ending_are_no_run():
    rng = random.Random(0)
    ending = f"what will his age reach twelve years from today? {BAKER} {FERRY}"
    texts = [f"{made_up(rng, 30)} {BAKER} {FERRY}" for _ in range(40)]
    texts[0] = f"{made_up(rng, 25)} {ending}"
    assert verdicts(texts, [f"{made_up(rng, 25)} {ending}"]) == ["not_found"] * 40


def test_a_shared_template_flags_nothing_and_hides_nothing():
    rng = random.Random(0)
    own = [made_up(rng, 12) for _ in range(40)]
    documents = [f"{BAKER} {made_up(rng, 12)}", f"{BAKER} {own[0]}", own[1]]
    found = verdicts([f"{BAKER} {text}" for text in own], documents)
    assert found == ["verbatim", "edited"] + ["not_found"] * 38


def test_items_that_differ_only_in_their_slots_are_told_apart():
    rng = random.Random(0)
    story = "{} sells {} custard tarts before noon and {} lemon buns after lunch at {} euros each."
    texts = [
        story.format(rng.choice(["Ana", "Bo"]), *rng.sample(range(10, 99), 3)) for _ in range(200)
    ]
    assert verdicts(texts, texts[:60]) == ["verbatim"] * 60 + ["not_found"] * 140


@pytest.mark.parametrize(
    "letters",
    [
        "กขคงจฉชซญดตถทนบปผพฟมยรลวสหอาเแโไ",
        "あいうえおかきくけこさしすせそたちつてとなにのはまやらん日本語学校",
    ],
)
def test_scripts_without_spaces_survive_edits(letters):
    rng = random.Random(0)
    texts = ["".join(rng.choices(letters, k=70)) for _ in range(200)]
    edited = ["".join(t[i : i + 2] for i in range(0, 70, 2) if i % 10 != 4) for t in texts[:100]]
    noise = "".join(rng.choices(letters, k=50_000))
    assert verdicts(texts, [noise, *edited]) == ["edited"] * 100 + ["not_found"] * 100


def test_a_long_item_is_aligned_through_its_edits():
    rng = random.Random(0)
    words = made_up(rng, 5000).split()
    edited = " ".join(word for i, word in enumerate(words) if i % 50)
    assert verdicts([" ".join(words)], [edited]) == ["edited"]


def test_twins_are_named():
    search = Search([ItemSet("quiz", as_items([BAKER, FERRY, BAKER.replace("48", "50")]))])
    found = sorted(search.scan([Batch.of_text([BAKER])]).best)
    assert search.twins(found) == {0: [2], 2: [0]}


def test_a_wide_leak_is_counted_by_document_and_kept_small():
    search = Search([ItemSet("quiz", as_items([BAKER]))])
    tally = search.scan([Batch.of_text([BAKER[:85], *[f"é {BAKER} {BAKER}"] * 3000])])
    assert tally.documents == {0: 3001}
    assert [(s.record, s.start, s.minhash) for s in tally.best[0]] == [(r, 2, 1) for r in (1, 2, 3)]


def test_benchmarks_in_one_pass_do_not_discount_each_other():
    variants = [ItemSet(str(n), as_items([f"{BAKER} Variant {n}."])) for n in range(20)]
    assert len(Search(variants).scan([Batch.of_text([BAKER])]).best) == 20


def test_alignment_matches_the_full_dynamic_programme():
    rng = np.random.default_rng(0)
    for _ in range(200):
        passage = rng.integers(1, 30, 24).astype(np.uint64)
        text = np.insert(np.delete(passage, rng.choice(24, 3)), rng.choice(20, 3), 99)
        table = np.zeros((25, len(text) + 1), int)
        for i, j in np.ndindex(24, len(text)):
            both = table[i, j] + (2 if passage[i] == text[j] else -1)
            table[i + 1, j + 1] = max(0, both, table[i, j + 1] - 1, table[i + 1, j] - 1)
        workspace = Workspace.room_for(24)
        align(passage, text, 0, workspace)
        rows = np.flatnonzero(workspace.pairs >= 0)
        columns = workspace.pairs[rows]
        assert (passage[rows] == text[columns]).all()
        gaps = np.maximum(np.diff(rows), np.diff(columns)) - 1
        assert 2 * len(rows) - gaps.sum() == table.max()


@pytest.mark.parametrize(
    ("answer", "choices", "following", "expected"),
    [
        (None, (), "432", None),
        ("432", (), "? It comes to 432 euros.", True),
        ("432", (), "? It comes to 431 euros.", False),
        ("7", (), "? See page 7.", False),
        ("7", (), "? The answer is 7.", True),
        ("First add them, then multiply by three.\n#### 432", (), " A: 432", True),
        (FERRY, (), f" Solution: {FERRY.replace('212', '7')}", True),
        ("1", ARGON.choices, "\nAnswer: B", True),
        ("B", ARGON.choices, "\nCorrect: argon", True),
        ("B", ARGON.choices, " A. chlorine B. argon\nAnswer: C", False),
        ("B", ARGON.choices, "\nargon\nWhich metal is liquid?", True),
        ("B", ARGON.choices, "\nassistant: It is argon, a noble gas.", True),
        ("B", ARGON.choices, "\nB\nWhich metal is liquid?", True),
        ("B", ARGON.choices, "\noxygen", False),
        ("A", ARGON.choices, "\nchlorine\nargon\noxygen", False),
        ("A", ARGON.choices, "\nA. chlorine\nB. argon", False),
        ("A", ARGON.choices, " A gas is inert if it does not react.", False),
    ],
)
def test_answer_beside(answer, choices, following, expected):
    assert answers_beside([Beside(Item("0", (BAKER,), choices, answer), following)]) == [expected]


def test_side_by_side_marks_only_real_differences():
    source = BAKER.upper().replace("48", "50").replace("LEMON ", "")
    segments = side_by_side(BAKER, source)
    assert "".join(s.item for s in segments) == BAKER
    assert "".join(s.source for s in segments) == source
    assert [(s.item, s.source) for s in segments if not s.same] == [("48 ", "50 "), ("lemon ", "")]
