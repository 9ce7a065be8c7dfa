"""Opens the runner that was asked for, and never another."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from audit.report.run import RunnerName
from harness.config.rebuild import Containers
from harness.runners.docker.engine import Engine, connect
from harness.runners.docker.images import base_reference
from harness.runners.docker.runner import ContainerRunner
from harness.runners.docker.watchdog import watchdog
from harness.runners.interface import Runner
from harness.runners.local import LocalRunner
from harness.runners.workspace import Workspace


@contextmanager
def open_runner(
    name: RunnerName, workspace: Workspace, policy: Containers, base_image: str | None = None
) -> Iterator[Runner]:
    if name == "local":
        yield LocalRunner(workspace, policy)
        return
    with connect() as api, watchdog(workspace.lease):
        engine = Engine(api, workspace.lease, policy.runtime)
        engine.sweep()
        try:
            yield ContainerRunner(engine, workspace, policy, base_reference(base_image))
        finally:
            # Ctrl-C can fall between making a container and learning its id.
            with suppress(OSError):
                engine.sweep()
