"""The `lm_eval` fixture, for every test that runs a language model."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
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
            names += " OMP_WAIT_POLICY=PASSIVE"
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
