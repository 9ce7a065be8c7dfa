"""A thin stand-in for infini-gram's HTTP API over its real engine, with that server's limits."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.indexes.files import plain_folder


def _escaped(ids):
    return bytes(ids).decode(errors="backslashreplace").replace("\r", "\\x0d")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body, *headers = self.server.answer(payload)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in [("Content-Length", len(content)), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class IndexServer(ThreadingHTTPServer):
    """`fault` may answer a request in the engine's place, with a status, a body and headers."""

    def __init__(self, folder, tokenizer=None):
        from infini_gram.engine import InfiniGramEngine

        super().__init__(("127.0.0.1", 0), Handler)
        with plain_folder() as links:
            (links / "index").symlink_to(folder)
            dtype = "u16" if tokenizer else "u8"
            self.engine = InfiniGramEngine(str(links / "index"), 0, 255, token_dtype=dtype)
        self.tokenizer, self.seen, self.fault = tokenizer, [], lambda payload: None
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.where = f"{self.url}#web"

    def answer(self, payload):
        self.seen.append(payload)
        if payload["index"] != "web":
            return 400, {"error": f"[Flask] Invalid index: {payload['index']}"}
        return self.fault(payload) or (200, self._query(**payload))

    def _encode(self, text):
        if not self.tokenizer:
            return list(text.encode())
        return self.tokenizer.encode(f" {text}").ids if text else []

    def _query(self, index, query_type, query="", query_ids=None, **keys):
        cnf = [[self._encode(t) for t in clause.split(" OR ")] for clause in query.split(" AND ")]
        ids = query_ids or (cnf if cnf[1:] or cnf[0][1:] else cnf[0][0])
        nested = bool(ids) and isinstance(ids[0], list)
        terms = [term for clause in ids for term in clause] if nested else [ids]
        assert len(query) <= 1000 and sum(map(len, terms)) <= 500 and len(terms) <= 4
        assert keys.get("max_disp_len", 1) <= 10_000
        if query_type.startswith("get_doc"):
            reply = getattr(self.engine, query_type)(**keys)
            decode = self.tokenizer.decode if self.tokenizer else _escaped
            return reply | {"spans": [[decode(reply["token_ids"]), None]], "token_ids": ids}
        method = "count_cnf" if nested and query_type == "count" else query_type
        tokens = [] if nested or not self.tokenizer else list(map(self.tokenizer.id_to_token, ids))
        return getattr(self.engine, method)(ids, **keys) | {"token_ids": ids, "tokens": tokens}


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr("harness.indexes.server.BACKOFF", 0.001)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    servers = []

    def start(*arguments):
        servers.append(server := IndexServer(*arguments))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
