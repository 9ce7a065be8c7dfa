"""Which of a model's files reach a run, from a folder or from a hub on loopback."""

import hashlib
import http.server
import json
import re
import threading

import pytest
from huggingface_hub import constants

from harness.config.model import Model
from harness.config.rebuild import Containers
from harness.errors import InputError
from harness.models.environment import requirements
from harness.models.weights import gather_weights
from harness.runners.interface import Fault
from harness.runners.workspace import open_workspace

SAFE = {"config.json": "{}", "tokenizer.json": "{}", "model.safetensors": "w" * 100}
PICKLED = {"config.json": "{}", "pytorch_model.bin": "p"}
WITH_CODE = SAFE | {"config.json": '{"auto_map": {"AutoModel": "own.Own"}}', "own.py": "pass"}


class Hub(http.server.BaseHTTPRequestHandler):
    """The files of `lab/gated` need a token."""

    def do_GET(self):
        hub, token = self.server, self.headers["Authorization"]
        hub.asked.append((self.path, token))
        file = re.search(r"/resolve/(\w+)/(.+)", self.path)
        status, headers = 200, {"X-Repo-Commit": file[1] if file else hub.commit}
        if file and "gated" in self.path and not token:
            status, headers, body = 401, {"X-Error-Code": "GatedRepo"}, ""
        elif file:
            body = hub.files[file[2]]
        elif "/tree/" in self.path:
            sizes = ((name, len(text)) for name, text in hub.files.items())
            body = json.dumps([{"type": "file", "path": n, "size": s, "oid": n} for n, s in sizes])
        else:
            body = json.dumps({"id": "lab/model", "sha": hub.commit})
        self.send_response(status)
        headers |= {"Content-Length": len(body), "ETag": hashlib.sha1(body.encode()).hexdigest()}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.files, server.commit = [], SAFE, "a" * 40
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
        monkeypatch.setenv("HF_TOKEN", "made-up")
        yield server
        server.shutdown()


@pytest.fixture
def workspace(tmp_path):
    with open_workspace(tmp_path, tmp_path) as opened:
        yield opened


@pytest.fixture(params=["hub", "folder"])
def gather(request, hub, workspace):
    def gathered(files, allow=None, limit=10**6, **keys):
        hub.files, folder = files, workspace.folder()
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        source = {"name": "lab/open"} if request.param == "hub" else {"path": folder}
        policy = Containers(**{allow: True} if allow else {})
        weights = gather_weights(Model(**source, **keys), policy, workspace, limit)
        return {path.name for path in (weights.assets / "model").iterdir()}, weights.remote_code

    return gathered


def test_only_what_loads_the_model_is_mounted(gather):
    others = ["pytorch_model.bin", "training_args.bin", "onnx/config.json", "run.py", "tf_model.h5"]
    files = SAFE | dict.fromkeys([*others, "consolidated.safetensors"], "x")
    assert gather(files, "pickled_weights") == (set(SAFE), False)


def test_pickles_need_consent(gather):
    with pytest.raises(Fault, match=r"containers\.pickled_weights"):
        gather(PICKLED, "trust_remote_code")
    assert gather(PICKLED, "pickled_weights") == (set(PICKLED), False)


def test_code_needs_consent_and_a_refusal_fetches_no_weights(gather, hub):
    with pytest.raises(Fault, match=r"containers\.trust_remote_code"):
        gather(WITH_CODE, "pickled_weights")
    assert not any("safetensors" in path for path, _ in hub.asked)
    assert gather(WITH_CODE, trust_remote_code=False) == (set(SAFE), False)
    assert gather(WITH_CODE, "trust_remote_code") == (set(WITH_CODE), True)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tokenizer_config.json": '{"auto_map": {}}'}, "code of its own"),
        ({"config.json": '{"transformers_weights": "a.txt"}', "a.txt": "p"}, "not among its"),
        ({"model.safetensors.index.json": '{"weight_map": {"w": "a.txt"}}'}, "not among its"),
        ({"config.json": "[1"}, "not a JSON object"),
        ({"config.json": None}, "no config.json"),
        ({"model.safetensors": None, "model.gguf": "g"}, "no weights"),
        ({"adapter_config.json": "{}"}, "adapter"),
    ],
)
def test_what_cannot_be_loaded_safely_is_refused(gather, change, cause):
    with pytest.raises(Fault, match=cause):
        gather({name: text for name, text in (SAFE | change).items() if text})


def test_the_size_is_limited(gather):
    with pytest.raises((Fault, InputError), match=r"(limit of|leaves) 50 bytes"):
        gather(SAFE, limit=50)


def test_a_link_out_of_the_folder_is_not_followed(workspace):
    folder, outside = workspace.folder(), workspace.folder() / "elsewhere"
    outside.write_text("{}")
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").symlink_to(outside)
    with pytest.raises(Fault, match="cannot be mounted"):
        gather_weights(Model(path=folder), Containers(), workspace, 10**6)


def test_a_branch_is_held_to_its_commit_and_fetched_once(hub, workspace):
    first = gather_weights(Model(name="lab/open"), Containers(), workspace, 10**6)
    hub.commit, hub.asked = "b" * 40, []
    again = gather_weights(Model(name="lab/open"), Containers(), workspace, 10**6)
    assert again.mounted == first.mounted and first.mounted.revision == "a" * 40
    assert not hub.asked


def test_a_token_is_sent_only_when_asked_and_opens_nothing_for_later(hub, workspace, monkeypatch):
    arguments = Model(name="lab/gated"), Containers(), workspace, 10**6
    assert set(gather_weights(*arguments, token=True).staged.files) == set(SAFE)
    hub.asked.clear()
    with pytest.raises(Fault, match="--hf-token"):
        gather_weights(*arguments)
    assert {token for _, token in hub.asked} == {None}
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(InputError, match="there is no token"):
        gather_weights(*arguments, token=True)


def test_the_shipped_pins_give_way_to_other_versions():
    assert all("==" in line for line in requirements())
    assert requirements({"lm_eval": "0.4.13"}) == requirements()
    older = requirements({"transformers": "4.44.0"})
    assert {"transformers==4.44.0", "lm-eval==0.4.13", "numpy"} <= set(older)
    assert {line.partition("==")[0] for line in older} < {
        line.partition("==")[0] for line in requirements()
    }
