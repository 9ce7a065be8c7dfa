import gzip
import io
import re
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

from harness.corpora import web


class Handler(SimpleHTTPRequestHandler):
    """The standard library's server and index pages, with faults to order."""

    def send_head(self):
        site, path = self.server, self.path.partition("?")[0]
        site.asked[path] += 1
        if site.asked[path] in site.busy.get(path, ()):
            return self.send_error(503)
        if path in site.moved:
            return self.reply(302, b"", {"Location": site.moved[path]})
        if path in site.pages:
            return self.reply(200, site.pages[path].encode(), {"Content-Type": "text/html"})
        if not (file := Path(self.translate_path(self.path))).is_file():
            return super().send_head()
        ranged = site.ranges and re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        content = file.read_bytes()[int(ranged[1]) if ranged else 0 :]
        body = self.reply(206 if ranged else 200, content, {"ETag": site.etag(path)})
        broken = site.asked[path] in site.broken.get(path, ())
        return io.BytesIO(content[: len(content) // 2]) if broken else body

    def reply(self, status, content, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        return io.BytesIO(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(library, monkeypatch):
    """Item 0 is in data/, 1 and 2 are a folder below, and 3 is outside."""
    monkeypatch.setattr(web, "BACKOFF", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    lines = [library.lines(library.documents([row])) for row in range(4)]
    library.write("site/data/a b.jsonl", lines[0])
    library.write("site/data/more/b.jsonl.gz", gzip.compress(lines[1]))
    table = pd.DataFrame({"text": library.documents([2], padding=60_000)})
    library.write("site/data/more/c.parquet", table.to_parquet())
    library.write("site/data/logo.png", b"\0")
    library.write("site/other.jsonl", lines[3])
    (library.folder / "site/data/empty").mkdir()
    handler = partial(Handler, directory=library.folder / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.asked, server.ranges, server.etag = Counter(), True, lambda _: '"1"'
        server.busy, server.broken, server.moved, server.pages = {}, {}, {}, {}
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("/data/", [0, 1, 2]),
        ("/data", [0, 1, 2]),
        ("", [0, 1, 2, 3]),
        ("/data/*", [0, 1, 2]),
        ("/data/*.jsonl", [0]),
        ("/*/more/*.gz", [1]),
        ("/**/*.jsonl", [0, 3]),
        ("/other.jsonl?signature=a*b", [3]),
    ],
)
def test_a_url_stands_for_the_files_under_it(library, scan, site, path, found):
    report = scan(site.url + path)
    assert (library.found(report), report["shards"]) == (found, len(found))
    assert "signature" not in str(report)


def test_only_links_below_the_folder_are_followed(library, scan, site):
    links = ["?C=N;O=D", "../", "/other.jsonl", "/data/a%20b.jsonl", "a b.jsonl#top", "more"]
    site.pages["/data/"] = "".join(f'<a href="{link}">x</a>' for link in links)
    report = scan(f"{site.url}/data/")
    assert (library.found(report), report["shards"]) == ([0, 1, 2], 3)


@pytest.mark.parametrize(
    ("path", "page", "cause"),
    [
        ("/data/", "<p>Loading</p>", "lists no files"),
        ("/data/", '<a href="more/">more</a><a href="?page=2">2</a>', "only some"),
        ("/data/", '{"files": []}', "no index page"),
        ("/other.txt", "<html>Sign in</html>", "not to the data"),
    ],
)
def test_a_page_does_not_pass_for_a_corpus(scan, site, path, page, cause):
    site.pages[path] = page
    assert cause in scan(site.url + path, status=2)


@pytest.mark.parametrize("target", ["/", "/login/"])
def test_a_folder_behind_a_sign_in_is_not_taken_for_empty(scan, site, target):
    site.moved["/data/more/"], site.pages["/login/"] = target, "<p>Sign in</p>"
    assert "/data/more/: leads to a web page" in scan(f"{site.url}/data/", status=2)


def test_a_busy_server_is_asked_again(library, scan, site):
    paths = ("/data/", "/data/more/", "/data/more/b.jsonl.gz", "/data/more/c.parquet")
    site.busy = dict.fromkeys(paths, (1, 2, 4, 6))
    assert library.found(scan(f"{site.url}/data/")) == [0, 1, 2]


@pytest.mark.parametrize("path", ["/data/", "/data/more/"])
def test_a_folder_that_stays_busy_is_not_taken_for_empty(cli, site, path):
    site.busy[path] = range(99)
    outcome = cli("scan", "items.jsonl", f"{site.url}/data/")
    assert outcome.status == 3
    assert "could not be listed" in outcome.stderr and "503" in outcome.stderr


def test_a_file_that_stays_busy_is_unread(library, scan, site):
    site.busy["/data/more/b.jsonl.gz"] = range(99)
    report = scan(f"{site.url}/data/", status=3)
    assert library.found(report) == [0, 2] and "503" in report["problems"][0]["cause"]
    assert "no text files" in scan(f"{site.url}/absent.jsonl", status=2)


@pytest.mark.parametrize("ranges", [True, False])
def test_reading_goes_on_after_a_break(library, scan, site, ranges):
    library.write("site/data/long.jsonl", library.lines(library.documents(range(3, 40), 3000)))
    site.ranges, site.broken["/data/long.jsonl"] = ranges, (2, 3)
    report = scan(f"{site.url}/data/")
    assert (library.found(report), report["documents"]) == (list(range(40)), 40)


def test_two_versions_of_a_file_are_not_joined(scan, site):
    site.broken["/other.jsonl"], site.etag = (2,), lambda path: f'"{site.asked[path]}"'
    assert "changed" in scan(f"{site.url}/other.jsonl", status=3)["problems"][0]["cause"]


def test_an_etag_counts_only_with_its_url(library, scan, site):
    for row in (0, 1):
        library.write(f"site/{row}.jsonl", library.lines([library.items[row]]))
    for row, cached in ((0, 0), (1, 0), (1, 1)):
        report = scan(f"{site.url}/{row}.jsonl")
        assert (library.found(report), report["cached_shards"]) == ([row], cached)
