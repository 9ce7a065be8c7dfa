"""A short question is decided by its file's other items or by its answer, and by nothing less."""

import json

import pytest

from harness.corpora import pieces
from harness.corpora.shards import list_shards

SHORT, SAYING = "Who wrote the novel Dune?", "To be, or not to be, that is the question."


@pytest.fixture
def verdicts(library, scan):
    answers = {SHORT: "Frank Herbert", SAYING: "Hamlet"}
    rows = [{"text": text, "a": answers.get(text, "x")} for text in [*library.items, *answers]]
    library.write("items.jsonl", "".join(json.dumps(row) + "\n" for row in rows))

    def run(*files):
        for number, documents in enumerate(files):
            library.write(f"corpus/{number}.jsonl", library.lines(documents))
        return [item["verdict"] for item in scan("corpus", "--answer-field", "a")["items"][-2:]]

    return run


@pytest.mark.parametrize("layout", ["{}", "Q: {}\nA: No idea.", "Quiz\n12. {}\n", "<li>{}</li>"])
def test_other_items_in_the_file_decide_it(library, verdicts, layout):
    assert verdicts([*library.items, layout.format(SHORT)]) == ["verbatim", "undecidable"]


def test_a_few_items_or_those_of_another_file_do_not(library, verdicts):
    assert verdicts(library.items, [*library.items[:5], SHORT]) == ["undecidable"] * 2


def test_a_saying_in_web_text_stays_undecided_beside_leaked_items(library, verdicts):
    page = f'He began "{SAYING}" Hamlet was never better. As they say, {SAYING} Hamlet knew.'
    assert verdicts([*library.documents(range(40), padding=400), page]) == ["undecidable"] * 2


def test_in_a_file_made_of_items_it_need_not_be_set_apart(library, verdicts):
    assert verdicts([" ".join([*library.items, SAYING, "and so on"])])[1] == "verbatim"


@pytest.mark.parametrize(
    ("reply", "verdict"), [("It was Frank Herbert.", "verbatim"), ("Nobody knows.", "undecidable")]
)
def test_its_answer_decides_it(verdicts, reply, verdict):
    assert verdicts([f"Someone asked me {SHORT} {reply}"]) == [verdict, "undecidable"]


def test_neither_the_cut_nor_the_cache_changes_it(library, scan, verdicts, monkeypatch):
    assert verdicts([SHORT, *library.documents(range(40)), SHORT])[0] == "verbatim"
    whole = scan("corpus", "--no-cache")
    assert whole["items"][-2]["documents"] == 2
    monkeypatch.setattr(pieces, "PIECE", 1000)
    assert len(list(pieces.cut(list_shards("corpus").shards))) > 10
    assert scan("corpus")["items"] == whole["items"]
    again = scan("corpus")
    assert (again["cached_shards"], again["items"]) == (1, whole["items"])


def test_a_chat_of_question_and_right_answer(library, scan):
    choices = ["iron", "argon", "oxygen", "wet salt"]
    questions = ["Which gas is inert?", "Metals:", f"{library.words(20)}?", f"{library.words(20)}?"]
    rows = [{"q": q, "c": choices, "a": a} for q, a in zip(questions, [1, 3, 0, 2], strict=True)]
    library.write("items.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    chats = [
        [{"role": "user", "content": r["q"]}, {"role": "assistant", "content": choices[r["a"]]}]
        for r in rows
    ]
    library.write("chat.jsonl", library.lines(chats, "messages"))
    fields = ["--item-field", "q", "--item-field", "c", "--answer-field", "a"]
    items = scan("chat.jsonl", *fields, "--corpus-field", "messages")["items"]
    assert [[m["answer_beside"] for m in item["matches"]] for item in items] == [[True]] * 4
