import gzip
import json
import os
import shutil
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pytest
import yaml
from filelock import FileLock

from harness.config.model import Model
from harness.config.rebuild import Containers, Limits
from harness.models.environment import engine_recipe
from harness.models.weights import gather_weights
from harness.runners.choice import open_runner
from harness.runners.interface import Job
from harness.runners.workspace import open_workspace

MODELS = ("distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct")


@dataclass
class LmEval:
    """lm-eval's environment and the two small models, made once for every test and worker."""

    home: Path

    def lend(self, state, cache):
        """Give a workspace the pins, wheels and weights, so that it fetches and builds nothing."""
        for name, folder in {"state": state, "cache": cache}.items():
            shutil.copytree(
                self.home / name,
                folder,
                symlinks=True,
                ignore=shutil.ignore_patterns("scratch", "locks", ".locks"),
                copy_function=os.link,
                dirs_exist_ok=True,
            )

    def by_hand(self, model, command, inputs):
        """Run a shell command there, and return what it wrote to $OUT. The model is in $MODEL."""
        limits, written = Limits(memory="4g"), inputs / "written"
        with (
            open_workspace(self.home / "state", self.home / "cache") as workspace,
            open_runner("docker", workspace, Containers()) as runner,
        ):
            recipe = engine_recipe(Path(__file__), workspace, limits)
            environment = runner.build(recipe, runner.lock(recipe))
            weights = gather_weights(Model(name=model), Containers(), workspace, limits.assets)
            inputs.chmod(0o755)
            names = "export OUT=$BENCHVET_OUTPUT/out MODEL=$BENCHVET_ASSETS/model"
            job = Job(
                f"{names}; {command}", recipe.code.folder, inputs, limits, 0, weights.assets, "out"
            )
            runner.run(environment, job, written)
        return written


@pytest.fixture(scope="session")
def lm_eval(engine, tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    # Naming a folder keeps the downloads from one session to the next.
    made = LmEval(Path(os.environ.get("BENCHVET_TEST_MODELS") or shared / "lm-eval"))
    for name in ("state", "cache"):
        (made.home / name).mkdir(parents=True, exist_ok=True)
    with FileLock(made.home / "making"):
        for model in MODELS:
            made.by_hand(model, "touch $OUT", tmp_path_factory.mktemp("inputs"))
    return made


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@dataclass
class Lab:
    """A project whose one benchmark, `b`, has a prompt."""

    root: Path

    def configure(self, test, train=None, **keys):
        keys = {"metric": "accuracy", "label": "answer"} | keys
        for name, rows in {"test": test, "train": train}.items():
            if isinstance(rows, list):
                write_lines(self.root / f"{name}.jsonl", rows)
            if rows:
                keys[name] = rows if isinstance(rows, str) else f"{name}.jsonl"
        (self.root / "benchmarks.yaml").write_text(yaml.safe_dump({"benchmarks": {"b": keys}}))

    def submit(self, model, **keys):
        (folder := self.root / "entry").mkdir(exist_ok=True)
        keys = {"name": "entry", "benchmark": "b", "model": model} | keys
        (folder / "submission.yaml").write_text(yaml.safe_dump(keys))
        return folder


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture
def ready_lab(lab, lm_eval):
    lm_eval.lend(lab.root / ".benchvet/state", lab.root / ".benchvet/cache")
    return lab


@pytest.fixture(scope="session")
def items(data):
    """Rows of a real benchmark."""

    def read(name, start, stop):
        path = data / "items" / name
        with (gzip.open if name.endswith(".gz") else open)(path, "rt") as lines:
            return list(map(json.loads, islice(lines, start, stop)))

    return read
