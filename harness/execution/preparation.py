"""Everything that a run needs, made from a submission and its benchmark."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.report.run import Manifest, TestLabels
from harness.case import Case
from harness.config.benchmark import Benchmark
from harness.config.submission import FILE_NAME
from harness.errors import InputError
from harness.execution.assets import Assets, gather_assets
from harness.execution.fingerprint import extended, sealed
from harness.execution.outputs import Outputs
from harness.hashing import digest
from harness.intake.git import commit_date, revision
from harness.items.blinding import Blinder, asked_sets, link_tree
from harness.items.datasets import Splits, reference_files
from harness.runners.interface import DETERMINISM, Fault, Job, Lock, Recipe, Runner
from harness.runners.notebook import command_of, tools_for
from harness.runners.packages.store import package_hashes
from harness.runners.staging import HELD_OUT, Exclusions, Staged, stage
from harness.runners.workspace import Workspace

MAX_LISTED_FILES = 500


@dataclass(frozen=True)
class Blinded:
    """One data set as a run sees it."""

    folder: Path
    ids: list[str]
    """The opaque id of each row, in the data set's own order."""
    rows: Sequence[str] = ()
    """The same ids in the order of the file, where answers may go by that order."""


class Preparation:
    """Each step is taken once, when it is first needed. Any of them may raise a Fault."""

    transcribes = False
    """Whether it is benchvet's code that writes the answers down."""

    def __init__(
        self, case: Case, runner: Runner, workspace: Workspace, left_out: Mapping[Path, str] = {}
    ) -> None:
        self.case, self.runner, self.workspace = case, runner, workspace
        self.build_seconds: float | None = None
        submission = case.submission
        named = {"requirements": submission.requirements, "dockerfile": submission.dockerfile}
        named |= {f"assets.{name}": asset.path for name, asset in submission.assets.items()}
        for key, path in named.items():
            if path and not path.exists():
                raise InputError(case.folder / FILE_NAME, f"{key}: there is no file {path.name}.")
        self._exclusions = held_out_files(case)
        mounted = {a.path.resolve(): "an asset" for a in submission.assets.values() if a.path}
        exclusions = Exclusions(
            {**self._exclusions.paths, **mounted, **left_out}, self._exclusions.contents
        )
        case.progress.step("Copying the submission")
        self.code = stage(case.folder, workspace.folder(), exclusions, case.benchmark.limits.code)

    @cached_property
    def assets(self) -> Assets:
        self.case.progress.step("Fetching assets")
        wanted, limit = self.case.submission.assets, self.case.benchmark.limits.assets
        return gather_assets(wanted, self.workspace, self._exclusions, limit)

    @property
    def own_files(self) -> dict[str, Path]:
        return _originals(self.code, lambda name: self.case.folder / name)

    @property
    def asset_files(self) -> dict[str, Path]:
        """Those that came from the submission's folder. Each is named after its asset."""
        assets = self.case.submission.assets

        def original(name: str) -> Path:
            asset, _, inner = name.partition("/")
            return Path(assets[asset].path or "", inner)

        return {n: p for staged in self.assets.own for n, p in _originals(staged, original).items()}

    @cached_property
    def recipe(self) -> Recipe:
        submission, benchmark = self.case.submission, self.case.benchmark
        if submission.base_image and not benchmark.containers.own_base_image:
            raise Fault(
                "build-failed",
                "base_image: this benchmark has a base image of its own. Remove the key, "
                "or ask the maintainer to set `containers.own_base_image`.",
            )
        return Recipe(
            self.code,
            benchmark.limits,
            staged_name(submission.requirements, self.case.folder, self.code),
            staged_name(submission.dockerfile, self.case.folder, self.code),
            submission.base_image,
            as_of=submission.as_of,
            committed=commit_date(self.case.folder),
            tools=tools_for(str(submission.run), self.code),
        )

    @cached_property
    def lock(self) -> Lock:
        self.case.progress.step("Pinning the environment")
        return self.runner.lock(self.recipe)

    @cached_property
    def environment(self) -> str:
        lock, started = self.lock, time.monotonic()
        self.case.progress.step("Building the environment")
        built = self.runner.build(self.recipe, lock)
        self.build_seconds = round(time.monotonic() - started, 2)
        return built

    @property
    def labels(self) -> TestLabels:
        return "absent"

    def blinder(self, *labels: Sequence[str]) -> Blinder:
        """The labels are in the key, so that a run cannot work the shuffle out from its code."""
        key = sealed(self.case, "blinding", digest([self.code.digest, *labels]))
        return Blinder(self.case.benchmark, key, self.case.data.test.table.is_json)

    @cached_property
    def blinded(self) -> dict[str, Blinded]:
        case, train = self.case, self.workspace.folder()
        if case.data.train:
            self.blinder().write_train(case.data.train, train)
        sets = {}
        for name, dataset in asked_sets(case.data).items():
            link_tree(train, folder := self.workspace.folder())
            sets[name] = Blinded(folder, self.blinder(dataset.labels).write_test(dataset, folder))
        return sets

    def on(self, data: Splits, workspace: Workspace) -> Self:
        """The same code and environment, given other rows, which are staged in `workspace`."""
        other = copy(self)
        vars(other).pop("blinded", None)
        other.case, other.workspace = replace(self.case, data=data), workspace
        # The classes are those of all the data, whichever of them these rows hold.
        vars(other.case)["rule"] = self.case.rule
        return other

    def job(self, data: str, seed: int) -> Job:
        command = command_of(str(self.case.submission.run), self.code)
        inputs = self.blinded[data].folder
        limits = self.case.benchmark.limits
        job = Job(command, self.code.folder, inputs, limits, seed, self.assets.folder)
        return replace(job, with_files=self.case.benchmark.label_files is not None)

    def read(self, left: Outputs, data: str, notes: Notes, rule: Rule | None) -> Predictions:
        return left.predictions(self.blinded[data].ids, notes, rule)

    def explained(self, fault: Fault) -> Fault:
        """In the submission's own terms."""
        return fault

    def describe_code(self, manifest: Manifest) -> Manifest:
        seeds = self.case.submission.seeds
        commit, dirty = revision(self.case.folder, self.code.files)
        files = sorted(item for item in self.code.files.items() if item[0] != FILE_NAME)
        return extended(
            manifest,
            {"code": self.code.digest, "seeds": digest(seeds)},
            seeds=seeds,
            files={name: hashed[:12] for name, hashed in files[:MAX_LISTED_FILES]},
            commit=commit,
            dirty=dirty,
            hardware=self.runner.hardware(),
            determinism=DETERMINISM,
        )

    def describe_environment(self, manifest: Manifest) -> Manifest:
        lock, mounted = self.lock, self.assets.mounted
        parts = lock_parts(self.runner, self.recipe, lock)
        if mounted:
            parts["assets"] = digest([(asset.name, asset.sha256) for asset in mounted])
        return extended(
            manifest,
            parts,
            base_images=lock.base_images,
            python=lock.python,
            packages=lock.packages,
            as_of=lock.dating.as_of if lock.dating and lock.dating.applied else None,
            assets=mounted,
        )


def _originals(staged: Staged, original: Callable[[str], Path]) -> dict[str, Path]:
    return {name: path for name in staged.files if (path := original(name)).is_file()}


def lock_parts(runner: Runner, recipe: Recipe, lock: Lock) -> dict[str, str]:
    images = [image.digest for image in lock.base_images]
    return {
        "base": digest([runner.name, images, lock.python, recipe.dockerfile]),
        "packages": digest(package_hashes(lock.packages)),
    }


def staged_name(path: Path | None, folder: Path, code: Staged) -> str | None:
    if path is None:
        return None
    name = path.resolve().relative_to(folder.resolve()).as_posix()
    if name not in code.files:
        raise Fault("build-failed", f"{name} is not a file, or is among those left out.")
    return name


def _tests(benchmark: Benchmark) -> set[Path]:
    return {benchmark.test.path, *(further.data.path for further in benchmark.further.values())}


def held_out_masks(case: Case) -> set[Path]:
    """Those of the project's other benchmarks too, as far as their tables can be read."""
    masks = reference_files(case.benchmark)
    for other in case.project.config.benchmarks.values():
        with suppress(InputError):
            masks |= reference_files(other)
    return masks


def held_out_files(case: Case) -> Exclusions:
    benchmark = case.benchmark
    # Another benchmark's test set is held out too, unless it is this one's training set.
    held_out = {path for other in case.project.config.benchmarks.values() for path in _tests(other)}
    held_out -= {benchmark.train.path} if benchmark.train else set()
    held_out |= _tests(benchmark)
    held_out |= held_out_masks(case)
    paths = dict.fromkeys(held_out, HELD_OUT)
    paths |= dict.fromkeys(case.submission.predictions.values(), "submitted predictions")
    if benchmark.files:
        paths[benchmark.files.folder] = HELD_OUT
    if benchmark.label_files:
        paths[benchmark.label_files] = HELD_OUT
    if benchmark.scorer:
        paths[benchmark.scorer.path] = "the benchmark's scorer"
    return Exclusions(
        {path.resolve(): reason for path, reason in paths.items()},
        [path for path in held_out if path.is_file()],
    )
