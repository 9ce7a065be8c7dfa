"""Gathers the model that a log names: from a folder that the user gave, or from the Hub."""

import re
from importlib.util import find_spec
from pathlib import Path

from harness.config.model import Model
from harness.config.rebuild import HUB_NAME
from harness.errors import HarnessError, InputError
from harness.models.weights import Weights, consent_by_flag, gather_weights
from harness.rerun.given import Given
from harness.rerun.options import RerunOptions
from harness.rerun.tool import CannotRerunError, Setup, shown
from harness.runners.interface import Fault
from harness.runners.workspace import Workspace

_NAME_IT = "If you have the model, name its folder with `--rerun-with`."


def weights_of(setup: Setup, given: Given, options: RerunOptions, workspace: Workspace) -> Weights:
    remote_code = None if setup.remote_code else False
    if folder := _folder(setup, given, options):
        model = Model.model_construct(path=folder, trust_remote_code=remote_code)
    elif re.fullmatch(HUB_NAME, setup.model) and re.fullmatch(
        r"\w[\w./-]{0,199}", setup.revision or "main"
    ):
        model = Model(name=setup.model, revision=setup.revision, trust_remote_code=remote_code)
    else:
        why = f"The log's model, {shown(setup.model)}, is no Hub name and no folder given."
        raise CannotRerunError(why, _NAME_IT)
    try:
        return gather_weights(
            model, options.policy, workspace, options.limits.assets, token=options.hf_token
        )
    except Fault as fault:
        if consent := consent_by_flag(fault):
            raise CannotRerunError(*consent) from None
        why = f"The model could not be had: {fault.reason.removeprefix('model: ')}"
        raise CannotRerunError(why, _NAME_IT) from None
    except HarnessError as error:
        if not find_spec("huggingface_hub"):
            raise
        why = f"The Hub did not serve the model {shown(setup.model)}."
        raise CannotRerunError(why, _NAME_IT, re.sub(r"\w+://\S+", "…", str(error))) from None
    except InputError as error:
        if not folder:
            raise
        raise CannotRerunError(f"The model's folder {error.problem}", _NAME_IT) from None


def _folder(setup: Setup, given: Given, options: RerunOptions) -> Path | None:
    """A folder that came with the log does not stand in for a model on the Hub."""
    named = [path.resolve() for path in options.named if _is_model(path)]
    found = given.one(setup.model, _is_model)
    if not re.fullmatch(HUB_NAME, setup.model):
        return found or (named[0] if len(named) == 1 else None)
    if found in named:
        return found
    whole = found and given.ends_with(found, setup.model)
    return found if whole and not setup.revision else None


def _is_model(path: Path) -> bool:
    return (path / "config.json").is_file()
