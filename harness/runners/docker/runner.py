"""The runner for strangers' code: pinned images and confined containers."""

import json
from functools import cached_property
from pathlib import Path

from audit.report.run import BaseImage, Hardware, Limit, RunnerName
from harness.config.rebuild import Containers, Limits
from harness.errors import HarnessError
from harness.runners.docker.capacity import confirm_shared_files, enforced_limits
from harness.runners.docker.dockerfile import build_dockerfile, lock_dockerfile
from harness.runners.docker.engine import Engine
from harness.runners.docker.images import Images
from harness.runners.docker.python import platform_of, python_in, with_conda, with_wheels
from harness.runners.docker.sandbox import Layout, Sandbox, inspect_layout
from harness.runners.hardware import describe_limits, gpu_names, processor_name
from harness.runners.interface import Ending, Fault, Job, Lock, Recipe
from harness.runners.packages.store import Store
from harness.runners.resolver import Resolver, is_conda
from harness.runners.workspace import Workspace


class ContainerRunner:
    name: RunnerName = "docker"

    def __init__(self, engine: Engine, workspace: Workspace, policy: Containers, base: str) -> None:
        self._engine = engine
        self._workspace = workspace
        self._policy = policy
        self._base = base
        self._images = Images(engine, workspace)
        self._layouts: dict[str, Layout] = {}

    def lock(self, recipe: Recipe) -> Lock:
        benchmarks = self._benchmarks_base
        if recipe.dockerfile:
            return lock_dockerfile(self._images, recipe, self._base, self._policy.build_network)
        base = self._images.pin(recipe.base_image) if recipe.base_image else benchmarks
        image = self._images.obtain(base)
        target = (platform_of if is_conda(recipe) else python_in)(self._images, image)
        if target is None and (recipe.requirements or recipe.tools):
            raise Fault("build-failed", f"{base.reference} has no python3 for the requirements.")
        lock = Lock(base_images=(base,))
        return self._resolver(recipe).lock(lock, target) if target else lock

    def build(self, recipe: Recipe, lock: Lock) -> str:
        confirm_shared_files(self._images, self._trusted_image)
        if recipe.dockerfile:
            network = self._policy.build_network
            image = build_dockerfile(self._images, recipe, lock, self._base, network)
        else:
            image = self._images.obtain(lock.base_images[0])
        if lock.wheels:
            target = (platform_of if lock.conda else python_in)(self._images, image)
            assert target
            wheels = self._resolver(recipe).wheelhouse(lock, target)
        if lock.conda:
            image = with_conda(self._images, image, lock, Store(self._workspace), recipe.limits)
        if lock.wheels:
            image = with_wheels(self._images, image, lock, wheels, recipe.limits)
        self._layouts[image] = inspect_layout(self._images, image, recipe.limits, lock.python)
        return image

    def run(self, environment: str, job: Job, into: Path) -> Ending:
        sandbox = Sandbox(self._engine, self._workspace, self._trusted_image, self._policy.gpus)
        return sandbox.run(environment, self._layouts[environment], job, into)

    def limits(self, requested: Limits) -> tuple[Limit, ...]:
        enforced = enforced_limits(self._engine, self._trusted_image, requested, self._policy.gpus)
        return describe_limits(requested, **enforced)

    def hardware(self) -> Hardware:
        info = self._engine.info
        return Hardware(
            platform=self._engine.platform,
            processor=processor_name(),
            cpus=info["NCPU"],
            memory=info["MemTotal"],
            kernel=info["KernelVersion"],
            engine=self._engine.version,
            runtime=self._policy.runtime or info.get("DefaultRuntime"),
            gpus=gpu_names() if self._policy.gpus else (),
        )

    def save(self, environment: str, lock: Lock, folder: Path) -> None:
        images = {"run": environment, "keeper": self._trusted_image}
        (folder / "images.json").write_text(json.dumps(images | {"python": lock.python}))
        for number, image in enumerate(dict.fromkeys(images.values())):
            self._images.save(image, folder / f"image-{number}.tar")

    def load(self, folder: Path, limits: Limits) -> str:
        images = json.loads((folder / "images.json").read_bytes())
        python = images["python"]
        ids = {}  # An image may have another id here than on the engine that saved it.
        for number, saved in enumerate(dict.fromkeys((images["run"], images["keeper"]))):
            image = self._images.find(saved) or self._images.load(folder / f"image-{number}.tar")
            ids[saved] = self._images.runnable(image, "in this bundle")
        run, self._trusted_image = ids[images["run"]], ids[images["keeper"]]
        confirm_shared_files(self._images, self._trusted_image)
        self._layouts[run] = inspect_layout(self._images, run, limits, python)
        return run

    def _resolver(self, recipe: Recipe) -> Resolver:
        return Resolver(self, self._workspace, self._policy, recipe)

    @cached_property
    def _benchmarks_base(self) -> BaseImage:
        try:
            return self._images.pin(self._base)
        except Fault:
            raise HarnessError(
                f"there is no base image {self._base}. Check BENCHVET_BASE_IMAGE and `base_image`."
            ) from None

    @cached_property
    def _trusted_image(self) -> str:
        return self._images.obtain(self._benchmarks_base)
