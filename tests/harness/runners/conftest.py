import functools
import hashlib
import http.server
import io
import json
import os
import random
import textwrap
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import yaml

from harness.checks.interface import Record
from harness.checks.label_leaks import LabelLeakCheck
from harness.config.project import Project
from harness.config.rebuild import Containers, Limits
from harness.intake.options import AuditOptions
from harness.intake.submission import submission_case
from harness.runners.choice import open_runner
from harness.runners.docker.engine import OWNER, connect
from harness.runners.interface import Job, Recipe
from harness.runners.staging import Exclusions, stage
from harness.runners.workspace import open_workspace
from harness.sources import answer as obtain
from tests.harness.runners.engines import own_engine, registry  # noqa: F401

PREDICT = """
import csv, json, os, random, sys
inputs = os.environ["BENCHVET_INPUT"]
seed = int(os.environ["BENCHVET_SEED"])
rows = list(csv.DictReader(open(inputs + "/test.csv")))
{before}
with open(os.environ["BENCHVET_OUTPUT"] + "/predictions.csv", "w") as out:
    print("id,prediction", file=out)
    for position, row in enumerate(rows):
        print(row["id"], {answer}, sep=",", file=out)
"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`-m engine` chooses the tests that use the engine which `containers/with-engine` gives."""
    for item in items:
        runner = item.callspec.params.get("runner_name") if hasattr(item, "callspec") else None
        uses = set(item.fixturenames)
        if runner == "docker" or ("engine" in uses and "own_engine" not in uses):
            item.add_marker("engine")


def pytest_configure(config):
    config.addinivalue_line("markers", "engine: uses the container engine in DOCKER_HOST")


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_text(textwrap.dedent(content))
    return folder


def synthetic_rows(count, seed, prefix):
    """Patients whose label follows `dose`, with noise."""
    rng, lines = random.Random(seed), ["id,patient,age,dose,weight,pulse,height,label,grade"]
    for row in range(count):
        dose = round(rng.random(), 3)
        label = int(dose + rng.gauss(0, 0.2) > 0.5)
        measured = (rng.randint(20, 90), dose, *(rng.randint(50, 190) for _ in range(3)))
        cells = (f"{prefix}{row}", f"{prefix}p{row // 2}", *measured, label, label * (1 + row % 3))
        lines.append(",".join(map(str, cells)))
    return "\n".join(lines) + "\n"


@dataclass
class Bench:
    """A project with one synthetic benchmark, `toy`, and submissions to it."""

    root: Path
    findings: list = field(default_factory=list)

    def __post_init__(self):
        sets = {"test": (80, 0, "t"), "train": (120, 1, "r"), "other": (40, 2, "o")}
        self.write({f"{name}.csv": synthetic_rows(*made) for name, made in sets.items()})
        self.configure()

    def write(self, files):
        write(self.root, files)

    def configure(self, **keys):
        toy = {"metric": "accuracy", "test": "test.csv", "train": "train.csv", "id": "id"}
        toy |= {"label": "label", "hidden": ["grade"], "group": "patient"} | keys
        toy = {key: value for key, value in toy.items() if value is not None}
        self.write({"benchmarks.yaml": yaml.safe_dump({"benchmarks": {"toy": toy}})})

    def submit(
        self, answer='int(float(row["dose"]) > 0.5)', before="", files=None, at="entry", **keys
    ):
        keys = {"name": "entry", "benchmark": "toy", "run": "python predict.py"} | keys
        script = PREDICT.format(answer=answer, before=textwrap.dedent(before))
        written = {"submission.yaml": yaml.safe_dump(keys), "predict.py": script}
        return write(self.root / at, written | (files or {}))

    def case(self, source="entry"):
        project = Project.open(self.root / "benchmarks.yaml")
        return submission_case(project, str(self.root / source), AuditOptions())

    def rerun(self, runner="local", source="entry", **options):
        with self.case(source) as case:
            obtained = obtain(case, runner, **options)
            leaks = LabelLeakCheck(case).run(Record(files=obtained.result.files))
        self.data, self.findings = case.data, [*obtained.findings, *leaks.findings]
        return obtained.result

    @property
    def codes(self):
        return {finding.code for finding in self.findings} - {"not-isolated"}

    def accuracy(self, obtained):
        pairs = zip(obtained.answers["test"][0].values, self.data.test.labels, strict=True)
        return sum(given == label for given, label in pairs) / len(self.data.test)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@dataclass
class Rig:
    """A runner on its own, below the audit."""

    runner: object
    workspace: object

    def recipe(self, files=None, limits=None, **names):
        source = write(self.workspace.folder(), files or {})
        code = stage(source, self.workspace.folder(), Exclusions(), 10**9)
        return Recipe(code, Limits(**limits or {}), **names)

    def run(self, command, files=None, limits=None, seed=0, **names):
        """What the command wrote to $OUT, and how it ended."""
        recipe = self.recipe(files, limits, **names)
        environment = self.runner.build(recipe, self.runner.lock(recipe))
        inputs = write(self.workspace.folder(), {"test.csv": "id\na\n"})
        command = f"export OUT=$BENCHVET_OUTPUT/predictions.csv; {command}"
        job = Job(command, recipe.code.folder, inputs, recipe.limits, seed)
        written = self.workspace.folder() / "written"
        ending = self.runner.run(environment, job, written)
        return written.read_text(), ending


@pytest.fixture
def open_rig(tmp_path):
    @contextmanager
    def opened(name, **policy):
        with (
            open_workspace(tmp_path, tmp_path) as workspace,
            open_runner(name, workspace, Containers(**policy)) as runner,
        ):
            yield Rig(runner, workspace)

    return opened


@pytest.fixture(params=["local", "docker"])
def runner_name(request):
    if request.param == "docker":
        request.getfixturevalue("engine")
    return request.param


@pytest.fixture
def rig(runner_name, open_rig):
    with open_rig(runner_name) as opened:
        yield opened


@pytest.fixture
def docker_rig(engine, open_rig):
    with open_rig("docker") as opened:
        yield opened


@pytest.fixture
def owned(tmp_path):
    """Lists the containers and volumes that this test's audits hold."""

    def listing():
        with connect() as api:
            containers = api.containers(all=True, filters={"label": OWNER})
            volumes = api.volumes(filters={"label": OWNER})["Volumes"] or []
        return [one for one in containers + volumes if str(tmp_path) in one["Labels"][OWNER]]

    return listing


@dataclass
class Index:
    """A package index on loopback."""

    folder: Path
    url: str

    def publish(self, name, version, requires=(), tag="py3-none-any", day=None):
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        info = f"{name}-{version}.dist-info"
        path = self.folder / name / f"{name}-{version}-{tag}.whl"
        path.parent.mkdir(exist_ok=True)
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr(f"{name}.py", f"version = {version!r}\n")
            needs = "".join(f"Requires-Dist: {one}\n" for one in requires)
            wheel.writestr(f"{info}/METADATA", about + needs)
            layout = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
            wheel.writestr(f"{info}/WHEEL", layout)
            wheel.writestr(f"{info}/RECORD", "")
        return self.dated(path, day)

    def dated(self, path, day):
        """With a day, the project's page is served as JSON, which alone can hold dates."""
        if day:
            page = path.with_name("page.json")
            files = json.loads(page.read_text())["files"] if page.exists() else []
            hashes = {"sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
            about = {"filename": path.name, "url": path.name, "hashes": hashes}
            files.append(about | {"upload-time": f"{day}T23:30:00Z"})
            page.write_text(json.dumps({"meta": {"api-version": "1.1"}, "files": files}))
        return path


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def list_directory(self, path):
        if not (page := Path(path, "page.json")).exists():
            return super().list_directory(path)
        self.send_response(200)
        self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        self.end_headers()
        return io.BytesIO(page.read_bytes())

    def log_message(self, *_):
        pass


@pytest.fixture
def index(tmp_path_factory, monkeypatch):
    """The only index that pip is configured with."""
    folder = tmp_path_factory.mktemp("index")
    handler = functools.partial(QuietHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name in [name for name in os.environ if name.startswith("PIP_")]:
            monkeypatch.delenv(name)
        settings = {
            "CONFIG_FILE": os.devnull,
            "INDEX_URL": url,
            "RETRIES": "0",
            "NO_CACHE_DIR": "1",
        }
        for name, value in settings.items():
            monkeypatch.setenv(f"PIP_{name}", value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield Index(folder, url)
        server.shutdown()
