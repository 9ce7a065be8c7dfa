"""The client, against a server on this machine that fails in every way that a real one can."""

import itertools
import threading
import time

import pytest
import yaml

from harness.indexes import server as client


@pytest.fixture
def server(serve, shelf):
    return serve(shelf.index)


def about(shelf, rows):
    """Whether a request holds a word of one of these items."""
    words = {word for row in rows for word in shelf.items[row].split()}
    return lambda payload: bool(words & set(payload.get("query", "").split()))


def test_a_server_gives_what_the_folder_gives(shelf, server, look_up):
    served, stored = look_up(server.where), look_up(shelf.index)
    assert served["index"]["requests"] == len(server.seen) <= 10 * len(shelf.items)
    # It gives 10,000 bytes at most, of an item that has 21,000.
    assert served["items"][6]["verdict"] == "partial"
    same = [row for row in range(len(shelf.items)) if served["items"][row] == stored["items"][row]]
    assert set(range(len(shelf.items))) - set(same) == {3, 6}
    assert served["items"][3]["matches"][0]["in_excerpt"]


def test_an_item_too_long_to_judge_is_unchecked(shelf, server, look_up, monkeypatch):
    monkeypatch.setattr(client.Server, "longest_excerpt", 3000)
    report = look_up(server.where, status=3)
    assert shelf.rows(report, "unchecked") == [6]
    assert "longer than the passages" in report["problems"][0]["cause"]


@pytest.mark.parametrize(
    "reply",
    [
        (200, {"error": "Please try again later."}),
        (200, {"cnt": 0}),
        (200, {"cnt": 5, "ptrs_by_shard": []}),
        (200, b"<html>Gateway</html>"),
        (400, {"error": "Bad request"}),
        (503, b""),
    ],
)
def test_no_failure_passes_for_absence(shelf, server, cli, write_lines, reply):
    write_lines("items.jsonl", [shelf.items[row] for row in (0, 40, 10, 41)])
    server.fault = lambda payload: about(shelf, [0, 40])(payload) and reply
    outcome = cli("scan", "items.jsonl", "--index", server.where, "--json")
    verdicts = [item["verdict"] for item in outcome.json["items"]]
    assert (outcome.status, verdicts) == (3, ["unchecked", "unchecked", "verbatim", "not_found"])


def test_a_lookup_resumes_with_the_failed_items(shelf, server, look_up, tmp_path):
    failing = about(shelf, [0, 40])
    server.fault = lambda payload: failing(payload) and (503, b"")
    report = look_up(server.where, "--clean-ids", "ids.txt", status=3)
    assert shelf.rows(report, "unchecked") == [0, 40] and not report["complete"]
    assert (report["counts"]["unchecked"], report["counts"]["not_found"]) == (2, 30)
    assert not (tmp_path / "ids.txt").exists()

    server.fault, server.seen = lambda payload: None, []
    report = look_up(server.where)
    assert shelf.rows(report) == shelf.planted and report["index"]["cached_items"] == 58
    assert not any(map(about(shelf, range(10, 40)), server.seen))


def test_a_document_that_cannot_be_read_is_no_absence(shelf, server, look_up):
    server.fault = lambda payload: payload["query_type"].startswith("get_doc") and (500, b"")
    report = look_up(server.where, status=3)
    assert set(shelf.planted) <= set(shelf.rows(report, "unchecked"))


def test_passing_failures_are_retried(shelf, server, look_up):
    turn = itertools.count()
    faults = {1: (500, b""), 6: (200, {"error": "Busy."}), 11: (429, b"")}
    server.fault = lambda payload: faults.get(next(turn) % 16)
    assert shelf.rows(look_up(server.where, "--workers", 1)) == shelf.planted


def test_every_connection_waits_when_told_to(shelf, server, look_up):
    times = []

    def busy(payload):
        times.append(time.monotonic())
        return len(times) == 20 and (429, b"", ("Retry-After", 1))

    server.fault = busy
    assert shelf.rows(look_up(server.where)) == shelf.planted
    assert max(later - earlier for earlier, later in itertools.pairwise(times)) > 0.5


def test_connections_are_bounded(server, look_up):
    room, over = threading.Semaphore(4), []

    def slow(payload):
        if room.acquire(blocking=False):
            time.sleep(0.005)
            room.release()
        else:
            over.append(payload)

    server.fault = slow
    look_up(server.where)
    assert not over


@pytest.mark.parametrize("answered", [0, 3])
def test_a_dead_server_is_left_alone(shelf, server, look_up, cli, answered):
    server.fault = lambda payload: len(server.seen) > answered and (502, b"")
    assert look_up(server.where, status=3)["counts"]["unchecked"] == len(shelf.items)
    assert len(server.seen) <= 3 + (client.GIVE_UP_AFTER + 4) * (client.RETRIES + 1)
    shown = cli("scan", shelf.folder / "items.jsonl", "--index", server.where).stdout
    assert "0 of 60 items found, and 60 not checked" in shown


def test_a_server_that_takes_one_phrase_a_query(shelf, server, look_up):
    server.fault = lambda payload: " OR " in payload["query"] and (400, {"error": "One term."})
    report = look_up(server.where)
    assert shelf.rows(report) == shelf.planted and len(server.seen) <= 10 * len(shelf.items)


def test_a_redirect_is_not_followed(shelf, server, serve, look_up):
    other = serve(shelf.index)
    server.fault = lambda payload: (307, b"", ("Location", other.url))
    assert look_up(server.where, status=3)["counts"]["not_found"] == 0 and not other.seen


def test_an_unknown_name_is_bad_input(server, look_up):
    assert "serves no index named 'wob'" in look_up(f"{server.url}#wob", status=2)


@pytest.mark.parametrize(
    ("keys", "sent"),
    [
        ({}, False),
        ({"visibility": "public", "reserve": 0.2}, False),
        ({"visibility": "public"}, True),
    ],
)
def test_a_private_file_is_sent_only_with_the_flag(
    shelf, server, cli, tmp_path, write_lines, keys, sent
):
    for name in ("test.jsonl", "copy.jsonl"):
        write_lines(name, shelf.items[:2])
    quiz = {"metric": "accuracy", "test": "test.jsonl", "label": "label", **keys}
    (tmp_path / "benchmarks.yaml").write_text(yaml.safe_dump({"benchmarks": {"quiz": quiz}}))
    (tmp_path / "part.csv").write_text(f"text\n{shelf.items[1].lower()}\n")
    for items in ("test.jsonl", "copy.jsonl", "part.csv"):
        outcome = cli("scan", items, "--index", server.where)
        assert (outcome.status, bool(server.seen)) == (0 if sent else 2, sent)
        assert sent or "--send-private-items" in outcome.stderr
    write_lines("other.jsonl", shelf.items[2:4])
    assert cli("scan", "other.jsonl", "--index", server.where).status == 0
    assert cli("scan", "test.jsonl", "--index", shelf.index).status == 0
    assert cli("scan", "test.jsonl", "--index", server.where, "--send-private-items").status == 0
