"""Puts the probe's texts to a model's weights, in the pinned environment."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import FiniteFloat, NonNegativeInt, TypeAdapter, ValidationError

from audit.probe.design import Plan
from audit.probe.trials import Ask, Replies, Reply
from harness.config.model import Model
from harness.config.rebuild import Containers, Limits
from harness.execution.outputs import outputs_of
from harness.hashing import digest
from harness.models.environment import engine_recipe
from harness.models.questions import write_lines
from harness.models.weights import Weights
from harness.progress import Progress
from harness.runners.interface import Fault, Job, Runner
from harness.runners.workspace import Workspace

_SCRIPT = Path(__file__).with_name("likelihoods.py")
_COMMAND = f"OMP_WAIT_POLICY=PASSIVE HF_HUB_DISABLE_PROGRESS_BARS=1 python {_SCRIPT.name}"
_REPLIES = TypeAdapter(list[tuple[bool, FiniteFloat, NonNegativeInt]])

Loaded = tuple[Model, Weights]


@dataclass(frozen=True)
class Prober:
    """Whatever goes wrong in a run is a Fault."""

    runner: Runner
    workspace: Workspace
    policy: Containers
    limits: Limits
    progress: Progress

    def replies(
        self, plan: Plan, model: Loaded, references: Sequence[Loaded]
    ) -> tuple[Replies, list[Replies]]:
        """The model's, and those of each reference, which only the twin test needs."""
        own = self._ask(model, {ask for design in plan.designs for ask in design.asks})
        twins = [design.asks for design in plan.designs if design.name == "twin"]
        return own, [self._ask(reference, asks) for asks in twins for reference in references]

    def _ask(self, loaded: Loaded, wanted: set[Ask]) -> Replies:
        (model, weights), runner, limits = loaded, self.runner, self.limits
        # So that a text's place does not say which set or version it belongs to.
        asks = sorted(wanted, key=digest)
        self.progress.step("Building the environment")
        recipe = engine_recipe(_SCRIPT, self.workspace, limits)
        environment = runner.build(recipe, runner.lock(recipe))
        settings = {
            "dtype": model.dtype,
            "trust_remote_code": weights.remote_code,
            "gpus": bool(self.policy.gpus),
        }
        write_lines((inputs := self.workspace.folder()) / "asks.jsonl", [settings, *asks])
        job = Job(_COMMAND, recipe.code.folder, inputs, limits, 0, weights.assets, "replies.json")
        self.progress.step(f"Scoring {len(asks):,} texts with {weights.mounted.source}")
        with outputs_of(runner, environment, job, self.workspace) as left:
            try:
                given = _REPLIES.validate_json((left.folder / left.name).read_bytes())
            except ValidationError:
                given = []
        if len(given) != len(asks):
            reason = "The model did not give a finite likelihood for every text. Try float32."
            raise Fault("invalid-output", reason)
        return {ask: Reply(*reply) for ask, reply in zip(asks, given, strict=True)}
