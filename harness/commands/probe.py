"""Tests a model for having seen a file of items, outside any audit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from audit.contamination.items import Item
from audit.findings import Finding, Notes
from audit.probe.assess import assess_probe
from audit.probe.design import Plan
from audit.probe.result import Probe
from audit.probe.trials import Replies
from audit.report.run import MountedAsset, RunnerName
from audit.values import NotChecked
from harness.config.model import Model, is_folder
from harness.config.project import user_cache
from harness.corpora.items import ItemFields, read_benchmarks
from harness.errors import HarnessError, InputError
from harness.formats.logs import is_log
from harness.formats.table import read_table
from harness.intake.model import link_model
from harness.models.endpoint import Endpoint
from harness.models.probing import Loaded, Prober
from harness.models.weights import consent_by_flag, gather_weights
from harness.progress import Progress
from harness.rerun.options import RerunOptions, most_of
from harness.runners.choice import open_runner
from harness.runners.interface import Fault
from harness.runners.workspace import Workspace, open_workspace

_USUAL_TEXT = ("text", "question", "prompt", "problem")
_USUAL_OPTIONS = ("choices", "options")


class ProbeReport(Probe):
    model: str
    weights: MountedAsset | None = None
    """Null for an endpoint, or if the model was not needed."""
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()


@dataclass(frozen=True)
class Local:
    """Weights that benchvet runs itself."""

    model: Model
    references: Sequence[Model]
    runner: RunnerName
    options: RerunOptions


def named_model(name: str, dtype: str) -> Model:
    hub, _, revision = name.partition("@")
    if is_folder(name, Path()):
        if not Path(name).is_dir():
            raise InputError(name, "there is no such folder.")
        return Model.model_validate({"path": name, "dtype": dtype})
    try:
        return Model.model_validate({"name": hub, "revision": revision or None, "dtype": dtype})
    except ValidationError:
        raise InputError(name, "is neither a folder nor a name like owner/name.") from None


def read_items(path: Path, fields: Sequence[str], answer: str | None) -> tuple[Item, ...]:
    if not (fields or is_log(path)):
        table = read_table(path)
        text = next(filter(table.find, _USUAL_TEXT), "text")
        fields = [text, *filter(table.find, _USUAL_OPTIONS)] if table.find(text) else [text]
    [found] = read_benchmarks([path], ItemFields(tuple(dict.fromkeys(fields)), answer), None)
    return found.items


def probe_model(
    name: str,
    subject: Local | Endpoint,
    plan: Plan,
    control: Path | None,
    progress: Progress,
) -> ProbeReport:
    own: Replies = {}
    references: list[Replies] = []
    mounted = None
    if isinstance(subject, Local):
        own, references, mounted = _run(subject, plan, progress)
    elif asks := {ask for design in plan.designs for ask in design.asks}:
        own = subject.replies(asks, progress)
    notes, compared = Notes(), control.name if control else None
    result = notes.take(assess_probe(plan, own, references, control=compared))
    return ProbeReport(
        **dict(result),
        model=name,
        weights=mounted,
        findings=tuple(notes.findings),
        not_checked=tuple(gap for gap in notes.not_checked if gap.check != "probe"),
    )


def _run(
    local: Local, plan: Plan, progress: Progress
) -> tuple[Replies, list[Replies], MountedAsset | None]:
    if not plan.designs:
        return {}, [], None
    options, cache = local.options, user_cache()
    with open_workspace(cache, cache) as workspace:
        progress.step("Fetching the model")
        # Packages stay pinned from one run to the next, but a model's branch does not.
        fetching = replace(workspace, state=workspace.folder())
        model, *references = (
            _fetched(one, options, fetching) for one in (local.model, *local.references)
        )
        with open_runner(local.runner, workspace, options.policy) as runner:
            limits = most_of(runner.hardware(), options.limits)
            try:
                prober = Prober(runner, workspace, options.policy, limits, progress)
                return *prober.replies(plan, model, references), model[1].mounted
            except Fault as fault:
                last = "".join(f"\n{line}" for line in fault.log.strip().splitlines()[-8:])
                raise HarnessError(f"The model could not be probed. {fault.reason}{last}") from None


def _fetched(model: Model, options: RerunOptions, workspace: Workspace) -> Loaded:
    name = str(model.name or model.path)
    if model.path:
        link_model(model.path, linked := workspace.folder() / model.path.resolve().name)
        model = model.model_copy(update={"path": linked})
    try:
        size = options.limits.assets
        return model, gather_weights(model, options.policy, workspace, size, token=options.hf_token)
    except Fault as fault:
        problem = " ".join(consent_by_flag(fault) or [fault.reason.removeprefix("model: ")])
        raise InputError(name, problem) from None
