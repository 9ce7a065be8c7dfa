"""Sorts the model's and the libraries' settings into those recorded and those assumed."""

from collections.abc import Mapping
from dataclasses import replace

from audit.report.run import MountedAsset
from audit.rerun.conditions import Conditions
from harness.rerun.tool import Plan, Setup, Tool, release, shown, stated


def choices_of_versions(setup: Setup, tool: Tool) -> list[dict[str, str]]:
    """The recorded releases, and then benchvet's own in case those cannot be built or run."""
    usual = dict(tool.VERSIONS)
    recorded = {name: release(setup.versions[name]) or usual[name] for name in usual}
    return [recorded] if recorded == usual else [recorded, usual]


def conditions_of(
    plan: Plan,
    setup: Setup,
    versions: Mapping[str, str],
    model: MountedAsset,
    dtype: str,
    *,
    gpus: bool,
) -> Conditions:
    recorded = stated(model=setup.model, **setup.arguments)
    assumed = {}
    if model.revision is None:
        assumed["weights"] = f"the folder {shown(model.source)}"
    else:
        (recorded if model.revision == setup.revision else assumed)["model revision"] = (
            model.revision
        )
    if setup.arguments.get("dtype", setup.arguments.get("torch_dtype", "auto")) == "auto":
        assumed["dtype"] = dtype
    if setup.engine:
        assumed["engine"] = f"transformers, in place of {setup.engine}"
    others = []
    for name, used in versions.items():
        logged = setup.versions[name]
        # The part after a plus sign names a build, such as PyTorch's for one version of CUDA.
        if logged and logged.partition("+")[0] == used:
            recorded[name] = used
        else:
            assumed[name] = f"{used}, in place of {shown(logged)}" if logged else used
            others += [name] if logged else []
    assumed["other libraries"] = "as the manifest lists them"
    assumed["hardware"] = "this machine's " + ("GPUs" if gpus else "processor")
    tool = next(iter(versions))
    return replace(
        plan.conditions,
        recorded=recorded | dict(plan.conditions.recorded),
        assumed=assumed | dict(plan.conditions.assumed),
        weights_folder=None if model.revision else shown(model.source),
        full_precision=dtype in ("float32", "float64") and not setup.engine,
        other_tool=tool in others,
        other_libraries=bool(setup.engine or set(others) - {tool}),
    )
