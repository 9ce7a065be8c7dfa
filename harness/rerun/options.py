"""What the person who asks for a rerun gives and allows. A log has no `benchmarks.yaml`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from audit.report.run import Hardware
from harness.config.rebuild import GIB, Containers, Limits
from harness.errors import InputError

DAY = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class RerunOptions:
    named: tuple[Path, ...] = ()
    """Model folders, data and task files that a log may use."""
    logs: Path | None = None
    """The logs as the user gave them. If it is a folder, a log may use what lies inside."""
    policy: Containers = field(default_factory=Containers)
    limits: Limits = field(default_factory=lambda: Limits(timeout=DAY))
    hf_token: bool = False


def most_of(machine: Hardware, asked: Limits) -> Limits:
    """Nothing says what a run outside a benchmark needs, so it may use most of the machine."""
    usual = {
        "memory": (machine.memory or 8 * GIB) * 3 // 4,
        "cpus": machine.cpus or asked.cpus,
        "processes": 4096,
        "output": GIB,
    }
    return asked.model_copy(
        update={key: one for key, one in usual.items() if key not in asked.model_fields_set}
    )


def rerun_options(
    rerun: bool,
    rerun_with: Sequence[str | PathLike[str]] = (),
    *,
    pickled_weights: bool = False,
    trust_remote_code: bool = False,
    gpus: str | None = None,
    memory: str | None = None,
    cpus: float | None = None,
    timeout: float | None = None,
    hf_token: bool = False,
) -> RerunOptions | None:
    allowed = {"pickled_weights": pickled_weights, "trust_remote_code": trust_remote_code}
    limits = {"memory": memory, "cpus": cpus, "timeout": timeout}
    if not rerun:
        for name, value in {"rerun_with": rerun_with, **allowed, "gpus": gpus, **limits}.items():
            if value:
                raise InputError(f"--{name.replace('_', '-')}", "goes with --rerun.")
        return None
    paths = [rerun_with] if isinstance(rerun_with, str | PathLike) else rerun_with
    if absent := [path for path in paths if not Path(path).exists()]:
        raise InputError(Path(absent[0]), "--rerun-with: there is no such file or folder.")
    try:
        return RerunOptions(
            named=tuple(map(Path, paths)),
            policy=Containers.model_validate({**allowed, "gpus": gpus}),
            limits=Limits.model_validate(
                {"timeout": DAY}
                | {key: value for key, value in limits.items() if value is not None}
            ),
            hf_token=hf_token,
        )
    except ValidationError as error:
        first = error.errors()[0]
        flag = next(iter(first["loc"]), "memory")
        problem = first["msg"].removeprefix("Value error, ").removeprefix("memory: ")
        problem = "should be `all`, a count, or `device=0,1`" if flag == "gpus" else problem
        raise InputError(f"--{flag}", f"{problem.rstrip('.')}.") from None
