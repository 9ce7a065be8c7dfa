import multiprocessing
import os
import random
import signal
import time
from datetime import UTC, datetime, timedelta

import pytest

from harness.ledger.consultation import reserve_look
from harness.ledger.entry import Entry, timestamp
from harness.ledger.verification import verify

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
forked = multiprocessing.get_context("fork")


def codes(report):
    return [finding.code for finding in report.findings]


def test_a_spent_budget_reveals_nothing_but_allows_a_repeat(board, cli):
    board.configure(budget=2)
    first = board.audit(board.guesses(1)).full
    board.audit(board.guesses(2))
    refused = cli("audit", board.submit(board.guesses(3), name="third"), "--json")
    assert refused.status == 1
    assert "budget-exceeded" in [finding["code"] for finding in refused.json["findings"]]
    assert refused.json["score"] is refused.json["reuse"] is refused.json["saturation"] is None
    assert len(board.entrants) == 2
    again = board.audit(board.guesses(1)).full
    assert again.score.value == first.score.value and "budget-exceeded" not in codes(again)
    assert board.audit(board.guesses(3), team="other").full.score


def test_owning_up_to_other_looks_spends_no_budget_but_widens_the_bound(board, cli):
    board.configure(budget=2)
    cli("ledger", "record", "--team", "lab", "--looks", 5)
    reuse = board.audit(board.guesses(1), consultations=10).full.reuse
    assert (reuse.consultations, reuse.allowance, reuse.allowed_for) == (16, "budget", 17)


@pytest.mark.parametrize(("period", "days"), [("day", 1), ("week", 7), ("month", 31)])
def test_a_budget_by_period_forgets_earlier_periods(board, period, days):
    board.configure(budget={period: 2})
    items = board.look(board.guesses(1)).test.today.name
    then = timestamp(datetime.now(UTC) - timedelta(days))
    with board.ledger() as ledger, ledger.writing():
        ledger.append(
            [Entry(kind="look", items=items, time=then, team="lab", source="audit", looks=1)]
        )
    assert board.look(board.guesses(2)).consultations["test"] == 3
    assert board.look(board.guesses(3)) is None


def test_a_look_is_held_during_the_run_and_returned_if_it_fails(board):
    case = board.configure(budget=1).case()
    with reserve_look(case) as look:
        rival = board.case()
        with reserve_look(rival) as second:
            assert (look.granted, second.granted) == (True, False)
        assert "running audits hold 1" in second.notes.findings[0].seen
        assert look.record({}, "fingerprint") is None
    assert not look.notes.findings
    assert board.look(board.guesses(1)).consultations["test"] == 1


def test_a_killed_audit_returns_its_look(board):
    def die():
        with reserve_look(board.case()):
            os.kill(os.getpid(), signal.SIGKILL)

    board.configure(budget=1)
    process = forked.Process(target=die)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert board.look(board.guesses(1)).new
    assert not list(board.project.state.glob("hold-*"))


@pytest.mark.parametrize(("budget", "expected"), [(None, 50), (7, 7)])
def test_fifty_writers_lose_nothing_and_cannot_overspend(board, budget, expected):
    board.configure(budget=budget)
    start, revealed = forked.Barrier(50), forked.SimpleQueue()

    def write(seed):
        start.wait()
        receipt = board.look(board.guesses(seed))
        revealed.put(receipt.consultations["test"] if receipt else 0)

    writers = [forked.Process(target=write, args=[seed]) for seed in range(50)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 50
    counts = sorted(filter(None, (revealed.get() for _ in writers)))
    assert counts == list(range(1, expected + 1))
    assert len(board.entrants) == expected
    with board.ledger() as ledger:
        assert verify(ledger, []).intact


def test_a_writer_killed_at_any_point_leaves_no_revealed_score_unrecorded(board):
    board.look(board.guesses(0))
    told = board.folder / "told"

    def write(first):
        for seed in range(first, first + 999):
            receipt = board.look(board.guesses(seed))
            with told.open("a") as file:
                file.write(f"{receipt.told[0].key}\n")

    delays = random.Random(0)
    for round_ in range(1, 21):
        process = forked.Process(target=write, args=[round_ * 1000])
        process.start()
        while round_ == 1 and process.is_alive() and not told.exists():
            time.sleep(0.01)
        time.sleep(delays.uniform(0.02, 0.15))
        process.kill()
        process.join()
    with board.ledger() as ledger:
        recorded = {entry.key for entry in ledger.entries("kind = 'look'")}
        assert verify(ledger, []).intact
    assert set() < set(told.read_text().split()) <= recorded
    assert len(board.entrants) == len(recorded)
