"""What an engine really enforces, and how much it can hold."""

import tempfile
from pathlib import Path

from docker.errors import APIError
from docker.types import Mount

from audit.values import Value
from harness.config.rebuild import Limits
from harness.errors import HarnessError
from harness.runners.docker.dockerfile import has_buildkit
from harness.runners.docker.engine import Engine, connect, engine_failure
from harness.runners.docker.images import Images, base_reference
from harness.runners.docker.sandbox import resource_limits
from harness.runners.workspace import open_workspace

# Each line tries cgroup v2, then v1.
_READ_CGROUP = """cd /sys/fs/cgroup; exec 2>/dev/null
echo memory $(cat memory.max || cat memory/memory.limit_in_bytes)
echo cpus $(cat cpu.max || cat cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us)
echo processes $(cat pids.max || cat pids/pids.max)
"""


class EngineFacts(Value):
    reachable: bool
    problem: str | None = None
    """Why the engine could not be reached or tried."""
    version: str | None = None
    platform: str | None = None
    buildkit: bool = False
    base_image: str
    base_image_present: bool = False
    limits_enforced: dict[str, bool] | None = None
    """For `memory`, `cpus` and `processes`. Null without the base image to try them in."""


def confirm_shared_files(images: Images, image: str) -> None:
    """Inputs, assets and wheels are mounted from this machine, which a remote engine cannot do."""
    engine, folder = images.engine, images.workspace.folder()
    (folder / "marker").touch()
    host = {"mounts": [Mount("/benchvet", str(folder), type="bind", read_only=True)]}
    try:
        with engine.container(image, ["none"], host) as unstarted:
            list(engine.api.get_archive(unstarted, "/benchvet/marker")[0])
    except APIError as error:
        if folder.name not in str(error.explanation) and "marker" not in str(error):
            raise
        raise HarnessError(
            f"the container engine cannot see {images.workspace.cache}, from which a run's files "
            "are mounted. It is probably on another machine (DOCKER_HOST, or a Docker context). "
            "Run benchvet there, or share that folder with it under the same path."
        ) from None


def enforced_limits(
    engine: Engine, image: str, limits: Limits, gpus: str | None = None
) -> dict[str, float | None]:
    """The limits that a container sees in its own cgroup. Some engines accept and ignore them."""
    ending = engine.probe(image, _READ_CGROUP, resource_limits(engine, limits, gpus))
    if ending.status != 0:
        raise engine_failure(f"the base image cannot run a shell: {ending.log.strip()}")
    return read_limits(ending.log, limits)


def read_limits(cgroup: str, limits: Limits) -> dict[str, float | None]:
    enforced: dict[str, float | None] = dict.fromkeys(("memory", "cpus", "processes"))
    for name, *words in map(str.split, filter(str.strip, cgroup.splitlines())):
        if name in enforced and words and all(map(str.isdigit, words)):
            seen = int(words[0]) / (int(words[1]) if words[1:] else 1)
            # A looser value is some outer limit, not ours.
            enforced[name] = seen if seen <= getattr(limits, name) * 1.001 else None
    return enforced


def audits_at_once(limits: Limits) -> int:
    """How many runs the engine can give their full limits at the same time. At least one."""
    with connect() as api:
        info = api.info()
    by_memory = info["MemTotal"] // (limits.memory + limits.output)
    return max(int(min(info["NCPU"] // limits.cpus, by_memory)), 1)


def engine_facts(base_image: str | None = None) -> EngineFacts:
    """What `benchvet doctor` shows. Nothing is pulled, and nothing is raised."""
    facts = EngineFacts(reachable=False, base_image=base_reference(base_image))
    try:
        with (
            connect() as api,
            tempfile.TemporaryDirectory() as home,
            open_workspace(Path(home), Path(home)) as workspace,
        ):
            engine = Engine(api, workspace.lease)
            images = Images(engine, workspace)
            image = images.find(facts.base_image)
            facts = EngineFacts(
                reachable=True,
                version=engine.version,
                platform=engine.platform,
                buildkit=has_buildkit(engine.version),
                base_image=facts.base_image,
                base_image_present=image is not None,
            )
            if image is None:
                return facts
            confirm_shared_files(images, image["Id"])
            seen = enforced_limits(engine, image["Id"], Limits(cpus=1))
            enforced = {name: value is not None for name, value in seen.items()}
            return facts.model_copy(update={"limits_enforced": enforced})
    except HarnessError as error:
        return facts.model_copy(update={"problem": str(error)})
