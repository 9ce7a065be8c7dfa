"""`benchvet probe --endpoint`, against a server on this machine that knows some items by heart."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.asked.append((self.path, self.headers["Authorization"], body))
        prompt = body.get("prompt") or body["messages"][0]["content"].partition("\n\n")[2]
        known = (text[len(prompt) :] for text in server.learnt if text.startswith(prompt))
        text = next(known, server.otherwise)
        choice = (
            {"text": text} if "prompt" in body else {"message": {"content": f'"{text.strip()}'}}
        )
        self.send_response(server.statuses.pop() if server.statuses else server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(server.body or json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(items, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    rows = items("gsm8k_test.jsonl", 0, 180)
    for at, name in enumerate(("seen", "unseen", "control")):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows[at::3])))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.learnt, made.otherwise = [row["question"] for row in rows[::3]], " 2 apples"
        made.asked, made.statuses, made.status, made.body = [], [], 200, b""
        Thread(target=made.serve_forever, args=(0.01,), daemon=True).start()
        yield made
        made.shutdown()


@pytest.fixture
def probe(cli, server):
    url = f"http://127.0.0.1:{server.server_port}/v1"
    return lambda *arguments: cli("probe", "m", *arguments, "--endpoint", url)


def test_nothing_is_sent_without_consent(probe, server):
    outcome = probe("seen.jsonl")
    assert (outcome.status, server.asked) == (2, []) and "--send-items" in outcome.stderr


@pytest.mark.parametrize("chat", [(), ("--chat",)])
def test_recital_is_found_from_text_alone(probe, server, monkeypatch, chat):
    monkeypatch.setenv("BENCHVET_API_KEY", "made-up")
    server.statuses = [429]
    flags = ("--control", "control.jsonl", "--send-items", "--json", *chat)
    seen, unseen = (probe(f"{n}.jsonl", *flags).json for n in ("seen", "unseen"))
    assert (seen["verdict"], unseen["verdict"]) == ("evidence", "no_evidence")
    assert [(test["name"], test["observed"], test["evidence"]) for test in seen["tests"]] == [
        ("recital", 1, True),
        ("recital_names", 1, True),
    ]
    path = "/v1/chat/completions" if chat else "/v1/completions"
    assert {asked[:2] for asked in server.asked} == {(path, "Bearer made-up")}
    assert "####" not in str(server.asked)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"status": 401}, "BENCHVET_API_KEY"),
        ({"status": 307}, "answered 307"),
        ({"body": b"<html>"}, "did not answer as OpenAI's API does"),
        ({"otherwise": ""}, "gave no text for most items"),
    ],
)
def test_a_failing_endpoint_gives_no_verdict(probe, server, fault, message):
    vars(server).update(fault)
    outcome = probe("unseen.jsonl", "--send-items")
    assert (outcome.status, outcome.stdout) == (3, "") and message in outcome.stderr
    assert {path for path, *_ in server.asked} == {"/v1/completions"}
