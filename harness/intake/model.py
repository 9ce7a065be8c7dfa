"""A submission that is only a model, made from `--model` and `--benchmark`."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import JsonValue

from harness.config.model import Model, is_folder
from harness.config.project import Project
from harness.config.prompt import Prompt
from harness.config.submission import FILE_NAME, read_submission
from harness.errors import InputError
from harness.models.weights import may_be_needed
from harness.runners.workspace import open_workspace


@contextmanager
def sources_of(
    given: Sequence[str],
    config: Path | None,
    model: str | None,
    benchmark: str | None,
    *,
    chat: bool,
) -> Iterator[Sequence[str]]:
    """What to audit. Beside a source, `model` only picks one of its logs."""
    if given and (benchmark or chat):
        flag = "--benchmark" if benchmark else "--chat"
        raise InputError(flag, "goes with --model alone. A submission or a log says this itself.")
    if given:
        yield given
        return
    if not (model and benchmark):
        problem = "give a submission, evaluation logs, or --model NAME with --benchmark B."
        raise InputError("audit", problem)
    project = Project.open(config)
    if benchmark not in project.config.suites:
        project.benchmark(benchmark)
    with open_workspace(project.state, project.cache) as workspace:
        folder = _write(workspace.folder(), model, benchmark, chat)
        try:
            read_submission(folder)
        except InputError as error:
            raise InputError("--model", error.problem.partition(": ")[2]) from None
        yield [str(folder)]


def terms_of(model: Model, prompt: Prompt) -> dict[str, JsonValue]:
    """What a board shows beside the score."""
    terms: dict[str, JsonValue] = {"shots": str(prompt.shots)}
    return terms | {"chat_template": "yes" if model.chat else "no"}


def _write(parent: Path, model: str, benchmark: str, chat: bool) -> Path:
    local = Path(model).resolve() if is_folder(model, Path()) else None
    if local and not local.is_dir():
        raise InputError(model, "there is no such folder.")
    name = (local.name if local else model) + (" (chat)" if chat else "")
    # Reports go to a folder that is named after the source.
    folder = parent / (
        re.sub(r"[^\w.-]+", "-", f"{name[:150]}-{benchmark[:50]}").strip(".-") or "model"
    )
    folder.mkdir()
    if local:
        keys = {"path": f"./{local.name}"}
        link_model(local, folder / local.name)
    else:
        hub, _, revision = model.partition("@")
        keys = {"name": hub} | ({"revision": revision} if revision else {})
    submission = {"name": name, "benchmark": benchmark, "model": {**keys, "chat": chat}}
    (folder / FILE_NAME).write_text(json.dumps(submission, ensure_ascii=False), "utf-8")
    return folder


def link_model(source: Path, folder: Path) -> None:
    """The folder is the user's own choice, so its links are followed, as in the Hub's cache."""
    folder.mkdir()
    for path in source.iterdir():
        if path.is_file() and may_be_needed(path.name):
            try:
                os.link(path.resolve(), folder / path.name)
            except OSError:  # It is on another file system.
                shutil.copyfile(path, folder / path.name)
