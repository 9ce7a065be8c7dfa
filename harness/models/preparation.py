"""Everything that a run needs, where the submission is only a model."""

from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import JsonValue

from audit.report.run import Manifest
from harness.case import Case
from harness.execution.assets import Assets
from harness.execution.fingerprint import extended, sealed
from harness.execution.preparation import Blinded, Preparation, held_out_files
from harness.hashing import digest
from harness.items.blinding import Blinder, asked_sets, link_tree
from harness.items.datasets import Splits
from harness.models.environment import engine_recipe
from harness.models.questions import examples, prompt_of, questions, write_lines
from harness.models.weights import Weights, gather_weights
from harness.runners.interface import DETERMINISM, Job, Runner
from harness.runners.workspace import Workspace

_SCRIPT = Path(__file__).with_name("ask.py")
# Threads that spin while they wait make PyTorch many times slower on a busy machine.
_COMMAND = f"OMP_WAIT_POLICY=PASSIVE TQDM_MININTERVAL=30 python {_SCRIPT.name}"


class ModelPreparation(Preparation):
    """The code is benchvet's, and the model is its one asset."""

    transcribes = True

    def __init__(self, case: Case, runner: Runner, workspace: Workspace) -> None:
        assert case.submission.model
        self.case, self.runner, self.workspace = case, runner, workspace
        self.build_seconds = None
        self._model, self._prompt = case.submission.model, prompt_of(case)
        # First, so that a slip in the prompt costs no download.
        self._word(case.data)
        self.recipe = engine_recipe(_SCRIPT, workspace, case.benchmark.limits)
        self.code = self.recipe.code

    def on(self, data: Splits, workspace: Workspace) -> Self:
        other = super().on(data, workspace)
        other._word(data)
        return other

    def _word(self, data: Splits) -> None:
        benchmark, prompt, train = self.case.benchmark, self._prompt, data.training
        self._asked = {n: questions(benchmark, prompt, d) for n, d in asked_sets(data).items()}
        self._examples = examples(benchmark, prompt, train) if train and prompt.shots else []

    @cached_property
    def weights(self) -> Weights:
        case = self.case
        case.progress.step("Fetching the model")
        return gather_weights(
            self._model,
            case.benchmark.containers,
            self.workspace,
            case.benchmark.limits.assets,
            token=case.hf_token,
            exclusions=held_out_files(case),
        )

    @cached_property
    def assets(self) -> Assets:
        return Assets(self.weights.assets, (self.weights.mounted,))

    @property
    def own_files(self) -> dict[str, Path]:
        return {}

    @property
    def asset_files(self) -> dict[str, Path]:
        """A chat template could hold a table of answers."""
        folder, names = self._model.path, self.weights.staged.files
        return {name: folder / name for name in names} if folder else {}

    @cached_property
    def blinded(self) -> dict[str, Blinded]:
        case, shared, sets = self.case, self.workspace.folder(), {}
        write_lines(shared / "settings.json", [self._settings])
        if self._examples:
            write_lines(shared / "train.jsonl", self._examples)
        for name, dataset in asked_sets(case.data).items():
            key = sealed(case, "blinding", digest([self.weights.mounted.sha256, dataset.labels]))
            ids = Blinder(case.benchmark, key, as_json=True).opaque_ids(dataset)
            rows = [{"id": item, **one} for item, one in zip(ids, self._asked[name], strict=True)]
            # lm-eval draws each item's examples in turn, so another order would change them.
            if not (self._prompt.shots or case.benchmark.keep_order):
                # It also cannot start on an item that has an empty choice.
                rows.sort(key=lambda row: ("" in row.get("choices", ()), row["id"]))
            link_tree(shared, folder := self.workspace.folder())
            write_lines(folder / "test.jsonl", rows)
            sets[name] = Blinded(folder, ids)
        return sets

    def job(self, data: str, seed: int) -> Job:
        inputs, limits = self.blinded[data].folder, self.case.benchmark.limits
        return Job(
            _COMMAND,
            self.code.folder,
            inputs,
            limits,
            seed,
            self.assets.folder,
            "predictions.jsonl",
        )

    def describe_code(self, manifest: Manifest) -> Manifest:
        seeds = self.case.submission.seeds
        # The texts too, since they can rest on a column that no other part covers.
        texts = sealed(self.case, "prompts", digest([self._asked, self._examples]))
        prompt = self._prompt.model_dump(mode="json", exclude_defaults=True)
        return extended(
            _configured(manifest, {"prompt": prompt}, texts),
            {"code": self.code.digest, "seeds": digest(seeds)},
            seeds=seeds,
            hardware=self.runner.hardware(),
            determinism=DETERMINISM,
        )

    def describe_environment(self, manifest: Manifest) -> Manifest:
        # The model comes first: it may be refused, and locking the environment takes minutes.
        held = {"model": self._model.name, "revision": self.weights.mounted.revision}
        settings = {key: value for key, value in self._settings.items() if key != "prompt"}
        return super().describe_environment(_configured(manifest, {**held, **settings}))

    @property
    def _settings(self) -> dict[str, JsonValue]:
        return self._model.model_dump(include={"dtype", "chat", "batch_size"}) | {
            "trust_remote_code": self.weights.remote_code,
            "gpus": bool(self.case.benchmark.containers.gpus),
            "prompt": self._prompt.model_dump(mode="json"),
        }


def _configured(manifest: Manifest, settings: dict[str, JsonValue], unlisted: str = "") -> Manifest:
    part = digest([manifest.parts["config"], settings, unlisted])
    return extended(manifest, {"config": part}, config=manifest.config | settings)
