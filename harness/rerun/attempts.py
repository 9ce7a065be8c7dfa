"""Builds the environment that a log records, runs its tasks there, and reads the new logs."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from audit.findings import Notes
from audit.logs.log import EvalLog
from audit.report.run import Manifest, RunRecord, Timing
from audit.rerun.conditions import Conditions
from harness.case import Case
from harness.errors import InputError
from harness.execution.fingerprint import describe_case, extended
from harness.execution.outputs import outputs_of
from harness.execution.preparation import lock_parts
from harness.formats.documents import read_json
from harness.formats.logs import LogChoice, read_logs
from harness.formats.logs.runs import pool
from harness.hashing import digest
from harness.items.blinding import link_tree
from harness.models.environment import engine_recipe
from harness.models.weights import Weights
from harness.rerun.options import RerunOptions, most_of
from harness.rerun.settings import choices_of_versions, conditions_of
from harness.rerun.supplies import Supplies
from harness.rerun.tool import CannotRerunError, Plan, Setup, Tool, shown
from harness.runners.interface import DETERMINISM, Fault, Job, Runner
from harness.runners.workspace import Workspace

_OWN_WORDS = re.compile(r"^benchvet: (.{1,200})$", re.M)


@dataclass(frozen=True)
class Rerun:
    log: EvalLog
    conditions: Conditions
    record: RunRecord
    manifest: Manifest


@contextmanager
def as_recorded() -> Iterator[None]:
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        cause = f"it lacks {shown(str(error))}" if isinstance(error, KeyError) else "a value is odd"
        raise CannotRerunError(f"The log does not say how the run was set up: {cause}.") from None


@dataclass(frozen=True)
class Attempts:
    case: Case
    log: EvalLog
    options: RerunOptions
    tool: Tool
    setup: Setup
    weights: Weights
    supplies: Supplies
    runner: Runner
    workspace: Workspace

    def first_that_runs(self) -> Rerun:
        failure = None
        for versions in choices_of_versions(self.setup, self.tool):
            try:
                return self._with(versions)
            except Fault as fault:
                failure = fault
                if fault.code in ("timeout", "out-of-memory"):
                    supply = "Raise `--timeout` or `--memory`, or give `--gpus`."
                    raise CannotRerunError(fault.reason, supply, fault.log) from None
        assert failure
        own = _OWN_WORDS.findall(failure.log)
        why = f"{own[-1]}." if own else f"{failure.reason} Its log is in the report."
        supply = "Name the task's folder, with its data, in `--rerun-with`."
        raise CannotRerunError(f"benchvet could not rebuild the run: {why}", supply, failure.log)

    def _with(self, versions: Mapping[str, str]) -> Rerun:
        plans, failure = self.tool.plans(self.log.parts or (self.log,), self.supplies), None
        while True:
            self.case.progress.step("Fetching the data")
            try:
                with as_recorded():
                    plan = next(plans, None)
            except CannotRerunError as error:
                raise failure or error from None
            if plan is None:
                assert failure
                raise failure
            try:
                return self._run(plan, versions)
            except Fault as fault:
                if fault.code != "run-failed":
                    raise
                failure = fault

    def _run(self, plan: Plan, versions: Mapping[str, str]) -> Rerun:
        runner, progress = self.runner, self.case.progress
        limits = most_of(runner.hardware(), self.options.limits)
        recipe = engine_recipe(self.tool.SCRIPT, self.workspace, limits, versions)
        progress.step("Building the environment")
        lock, started = runner.lock(recipe), time.monotonic()
        environment = runner.build(recipe, lock)
        build_seconds = round(time.monotonic() - started, 2)
        told = {
            "runs": plan.runs,
            "arguments": self.setup.arguments,
            "trust_remote_code": self.weights.remote_code,
            "gpus": bool(self.options.policy.gpus),
        }
        link_tree(self.supplies.folder, inputs := self.workspace.folder())
        (inputs / "plan.json").write_text(json.dumps(told))
        (inputs / "plan.json").chmod(0o644)
        # Threads that spin while they wait make a run many times slower on a busy machine.
        command = f"OMP_WAIT_POLICY=PASSIVE TQDM_MININTERVAL=30 python {self.tool.SCRIPT.name}"
        job = Job(command, recipe.code.folder, inputs, limits, 0, self.weights.assets, "logs.json")
        progress.step("Running the evaluation again")
        with outputs_of(runner, environment, job, self.workspace) as left:
            again, changed, dtype = self._read(read_json(left.folder / left.name))
        record = RunRecord(
            rerun=True,
            labels="given",
            runner=runner.name,
            isolated=runner.name == "docker",
            build_seconds=build_seconds,
            timings=(Timing(data="test", seed=0, seconds=round(left.ending.seconds, 2)),),
            limits=runner.limits(limits),
            log=left.ending.log,
        )
        mounted, manifest = self.weights.mounted, describe_case(self.case)
        parts = lock_parts(runner, recipe, lock) | {
            "code": digest([recipe.code.digest, sorted(self.supplies.hashes.values())]),
            "config": digest([manifest.parts["config"], json.dumps(told)]),
            "assets": digest([(mounted.name, mounted.sha256)]),
        }
        manifest = extended(
            manifest,
            parts,
            base_images=lock.base_images,
            image=environment if record.isolated else None,
            python=lock.python,
            packages=lock.packages,
            assets=(mounted,),
            hardware=runner.hardware(),
            determinism=DETERMINISM,
        )
        gpus = bool(self.options.policy.gpus)
        conditions = conditions_of(plan, self.setup, versions, mounted, dtype, gpus=gpus)
        return Rerun(again, replace(conditions, changed=changed), record, manifest)

    def _read(self, written: Any) -> tuple[EvalLog, dict[str, tuple[str, str]], str]:
        """As any log is read, with the facts that it states differently, and the model's dtype."""
        logs: list[EvalLog] = []
        changed: dict[str, tuple[str, str]] = {}
        try:
            for log, one in zip(self.log.parts or (self.log,), written["logs"], strict=True):
                path = self.tool.save(log, one, self.workspace.folder())
                choice = LogChoice(
                    None, log.metric, log.filter, lower_is_better=not log.higher_is_better
                )
                logs += read_logs(path, choice, Notes())
                ours, theirs = self.tool.facts(log.path), self.tool.facts(path)
                changed |= {
                    k: (ours[k], theirs[k]) for k in ours if theirs.get(k, ours[k]) != ours[k]
                }
            dtype = shown(written["dtype"]).removeprefix("torch.")
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            reason = "The rerun's own log lacks the metric, or cannot be read."
            raise Fault("invalid-output", reason, str(error)[:2000]) from None
        return pool(logs, self.log.task) if self.log.parts else logs[0], changed, dtype
