import hashlib
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.config.benchmarks_file import Benchmarks
from harness.config.project import Project
from harness.ledger.entry import Entry
from harness.ledger.exchange import export_lines, fast_forward
from harness.ledger.store import open_ledger
from harness.ledger.verification import verify

drafts = st.lists(
    st.builds(
        Entry,
        kind=st.just("look"),
        items=st.just("0"),
        team=st.text(),
        candidate=st.none() | st.text(),
        looks=st.integers(0, 5),
        score=st.none() | st.floats(allow_nan=False, allow_infinity=False),
        lossy=st.booleans(),
        detail=st.dictionaries(st.text(), st.text() | st.integers(-9, 9), max_size=2),
    ),
    min_size=1,
    max_size=8,
)
EDITS = (
    "UPDATE entries SET team = 'x' || hex(team) WHERE number = ?",
    "UPDATE entries SET looks = looks + 1 WHERE number = ?",
    "UPDATE entries SET time = '2000' WHERE number = ?",
    "UPDATE entries SET score = 'high' WHERE number = ?",
    "UPDATE entries SET detail = '{' WHERE number = ?",
    "UPDATE entries SET hash = NULL WHERE number = ?",
    "DELETE FROM entries WHERE number = ?",
)


def bare(folder):
    return open_ledger(Project(Path(folder, "benchmarks.yaml"), Benchmarks.model_construct()))


def tamper(path, *statements):
    with closing(sqlite3.connect(path)) as link, link:
        link.execute("DROP TRIGGER entries_no_update")
        link.execute("DROP TRIGGER entries_no_delete")
        for statement in statements:
            link.execute(*statement)


@settings(max_examples=60, deadline=None, database=None)
@given(drafts, st.sampled_from(EDITS), st.data())
def test_any_edit_or_removal_is_found(entries, edit, data):
    with tempfile.TemporaryDirectory() as folder:
        with bare(folder) as ledger:
            with ledger.writing():
                ledger.append(entries)
            assert verify(ledger, []).intact
        number = data.draw(st.integers(1, len(entries)))
        tamper(ledger.path, (edit, [number]))
        with bare(folder) as ledger:
            assert verify(ledger, []).problems[0].startswith(f"Entry {number} was")


@settings(max_examples=40, deadline=None, database=None)
@given(drafts, drafts)
def test_an_export_imports_to_the_same_chain_in_any_number_of_steps(early, late):
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as two:
        path = Path(one, "ledger.jsonl")
        with bare(one) as source, bare(two) as copy:
            for entries in (early, late, []):
                with source.writing():
                    source.append(entries)
                path.write_text("\n".join(export_lines(source)))
                assert fast_forward(copy, path).added == len(entries)
            assert copy.entries() == source.entries()


def test_the_hash_of_an_entry_never_changes():
    entry = Entry(
        number=1, kind="look", time="2026-01-01", items="ab", team="é", looks=1, score=0.5
    )
    text = (
        '{"items":"ab","kind":"look","looks":1,"number":1,"score":0.5,'
        '"team":"\\u00e9","time":"2026-01-01"}'
    )
    assert entry.hash_after("0" * 64) == hashlib.sha256(("0" * 64 + text).encode()).hexdigest()


def test_entries_cannot_be_changed_in_passing(board):
    board.look(board.guesses(1))
    with board.ledger() as ledger, pytest.raises(sqlite3.IntegrityError, match="append-only"):
        ledger.query("DELETE FROM entries")


def test_a_report_shows_a_truncation_that_the_chain_cannot(board, cli):
    board.audit(board.guesses(1))
    Path("report.json").write_text(board.audit(board.guesses(2)).shareable.model_dump_json())
    assert cli("ledger", "verify", "report.json").status == 0
    tamper(
        ".benchvet/state/ledger.sqlite",
        ["DELETE FROM entries WHERE number = 3"],
        ["UPDATE sqlite_sequence SET seq = 2"],
    )
    alone = cli("ledger", "verify", "--json").json
    assert alone["intact"] and alone["not_checked"][0]["check"] == "truncation"
    cut = cli("ledger", "verify", "report.json")
    assert cut.status == 1 and "entry 3, which is gone" in cut.stdout
    board.audit(board.guesses(3))
    assert "rewritten" in cli("ledger", "verify", "report.json").stdout
    assert cli("ledger", "verify", "benchmarks.yaml").status == 2


def test_a_board_kept_in_git_keeps_its_counts_budget_ladder_and_reserve(board, cli):
    board.configure(budget=3, feedback="ladder", reserve=0.2)
    sealed = board.splits.reserve.ids
    step = board.look(board.guesses(1, 0.8)).shown
    withheld = board.audit(board.guesses(2, 0.6)).full.score.value
    assert cli("ledger", "export", "--out", "ledger.jsonl").status == 0
    text = Path("ledger.jsonl").read_text()
    assert str(withheld) not in text and "item-0" not in text
    assert {json.loads(line).get("score") for line in text.splitlines()} == {None, step}

    board.forget()
    assert cli("ledger", "import", "ledger.jsonl").status == 0
    assert cli("ledger", "export").stdout == text
    assert board.splits.reserve.ids == sealed
    assert not board.look(board.guesses(1, 0.8)).new
    third = board.look(board.guesses(3, 0.6))
    assert (third.consultations["test"], third.shown) == (3, step)
    assert board.look(board.guesses(4)) is None


def test_a_fork_or_an_edited_export_is_refused_whole(board, cli):
    board.look(board.guesses(1))
    Path("theirs.jsonl").write_text(text := cli("ledger", "export").stdout)
    Path("edited.jsonl").write_text(text.replace('"lab"', '"other"'))
    board.forget()
    edited = cli("ledger", "import", "edited.jsonl")
    assert edited.status == 2 and "line 3: the chain breaks" in edited.stderr
    head = board.look(board.guesses(2)).chain
    fork = cli("ledger", "import", "theirs.jsonl")
    assert fork.status == 2 and "fork" in fork.stderr
    assert cli("ledger", "verify", "--json").json["head"] == head.head


def test_a_newer_or_damaged_ledger_is_not_touched(board, cli):
    with board.ledger() as ledger:
        ledger.query("PRAGMA user_version = 99")
    newer = cli("ledger", "show")
    assert newer.status == 3 and "Upgrade benchvet" in newer.stderr
    ledger.path.write_text("not a database" * 100)
    assert cli("ledger", "verify").status == 3
