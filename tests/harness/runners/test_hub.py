"""Assets from the Hugging Face Hub, through the real library and a hub on loopback."""

import hashlib
import http.server
import json
import re
import threading

import pytest
from huggingface_hub import constants, snapshot_download

from harness.config.rebuild import Asset
from harness.execution.assets import gather_assets
from harness.rerun.given import Given
from harness.rerun.supplies import LackingError, Supplies
from harness.runners.interface import Fault
from harness.runners.staging import Exclusions
from harness.runners.workspace import open_workspace

COMMIT = "a" * 40
FILES = {"config.json": b"{}", "deep/weights": b"w" * 1000}


class Hub(http.server.BaseHTTPRequestHandler):
    """`lab/private` needs a token. So do the files of `lab/gated`, but not its listing."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        file = re.search(r"/resolve/\w+/(.+)", self.path)
        closed = "private" in self.path or ("gated" in self.path and file)
        status, headers = 200, {"X-Repo-Commit": COMMIT}
        if closed and not self.headers["Authorization"]:
            code = "GatedRepo" if "gated" in self.path else "RepoNotFound"
            status, headers, body = 401, {"X-Error-Code": code}, b""
        elif file:
            body = FILES[file[1]]
        elif "/tree/" in self.path:
            files = [
                {"type": "file", "path": n, "size": len(c), "oid": n} for n, c in FILES.items()
            ]
            body = json.dumps([{"type": "directory", "path": "deep", "oid": "0"}, *files]).encode()
        else:
            body = json.dumps({"id": "lab/model", "sha": COMMIT}).encode()
        self.send_response(status)
        headers |= {"Content-Length": len(body), "ETag": hashlib.sha1(body).hexdigest()}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def requests(tmp_path, monkeypatch):
    """What the hub was asked, by a maintainer who is logged in."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "maintainers"))
        monkeypatch.setenv("HF_TOKEN", "maintainers")
        yield server.requests
        server.shutdown()


@pytest.fixture
def gather(tmp_path):
    with open_workspace(tmp_path, tmp_path) as workspace:
        yield lambda limit=10**6, **assets: gather_assets(assets, workspace, Exclusions(), limit)


@pytest.mark.parametrize("model", ["lab/private", "lab/gated"])
@pytest.mark.parametrize("revision", [None, COMMIT])
def test_a_model_in_the_maintainers_cache_is_not_staged(requests, gather, model, revision):
    snapshot_download(model)
    requests.clear()
    with pytest.raises(Fault, match="no public model"):
        gather(model=Asset(huggingface=model, revision=revision))
    assert {token for _, token in requests} == {None}


def test_a_public_model_is_fetched_once(requests, gather, tmp_path):
    asset = Asset(huggingface="lab/open", include=["deep/*"])
    first = gather(model=asset)
    assert [path.name for path in first.folder.rglob("*")] == ["model", "deep", "weights"]
    assert (first.mounted[0].revision, first.mounted[0].size) == (COMMIT, 1000)
    requests.clear()
    assert gather(model=asset).mounted == first.mounted
    assert not requests and not (tmp_path / "maintainers").exists()


def test_the_limit_is_checked_before_downloading_and_covers_all_assets(requests, gather):
    asset = Asset(huggingface="lab/open")
    with pytest.raises(Fault, match=r"has 1002 bytes, .* leaves 999 bytes"):
        gather(999, model=asset)
    assert not any("/resolve/" in path for path, _ in requests)
    with pytest.raises(Fault, match="leaves 498 bytes"):
        gather(1500, one=asset, two=asset)


def test_a_rerun_fetches_a_data_set_without_its_script_or_a_token(requests, tmp_path, monkeypatch):
    monkeypatch.setitem(FILES, "load.py", b"print()")
    with open_workspace(tmp_path, tmp_path) as workspace:
        supplies = Supplies(Given(()), Given(()), workspace, token=False)
        place, commit = supplies.data_set("lab/quiz", None)
        folder = supplies.folder / place.partition("/")[2]
        assert commit == COMMIT and (folder / "deep/weights").read_bytes() == FILES["deep/weights"]
        assert not (folder / "load.py").exists()
        with pytest.raises(LackingError):
            supplies.data_set("lab/private", None)
    assert all("/datasets/lab/" in path and not token for path, token in requests if "lab/" in path)
