"""Fetches public models from the Hugging Face Hub, as a visitor with no account would.

The library sends the user's token, and answers from the user's cache when the Hub says no. Either
would hand the maintainer's private models to a stranger's run, so neither is used.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.config.rebuild import Asset, size_text
from harness.errors import HarnessError
from harness.hashing import digest, file_digest
from harness.runners.interface import refusal
from harness.runners.staging import MAX_FILES, Staged, copy_plain
from harness.runners.workspace import Workspace, read_record, write_record


def stage_model(asset: Asset, workspace: Workspace, room: int) -> tuple[str, Staged]:
    """The commit that the asset is held to, and a copy of the files that it includes."""
    try:
        from huggingface_hub import HfApi
        from huggingface_hub.utils import filter_repo_objects  # type: ignore[attr-defined]
    except ImportError:
        raise HarnessError("a Hugging Face asset needs `pip install benchvet[hub]`.") from None
    hub, model, revision = HfApi(token=False), str(asset.huggingface), asset.revision or "main"
    cache = workspace.cache / "models"
    with _hub_errors(model, revision):
        commit = workspace.pinned(
            "model", [model, revision], lambda: hub.model_info(model, revision=revision).sha
        )
        # Kept, so that a model that was fetched once needs no network.
        listing = cache / f"{digest([model, commit])}.json"
        if not listing.exists():
            tree = hub.list_repo_tree(model, revision=commit, recursive=True)
            write_record(listing, {"sizes": {e.path: e.size for e in tree if hasattr(e, "size")}})
    sizes = read_record(listing)["sizes"]
    names = sorted(filter_repo_objects(sizes, allow_patterns=list(asset.include) or None))
    size = sum(sizes[name] for name in names)
    if not names:
        raise refusal("assets", f"{model} has no such files. Check `include`")
    if size > room:
        left = f"`limits.assets` leaves {size_text(room)}"
        raise refusal("assets", f"{model} has {size_text(size)}, and {left}. Check `include`")
    if len(names) > MAX_FILES:
        raise refusal("assets", f"{model} has over {MAX_FILES:,} files. Check `include`")
    folder = workspace.folder()
    for name in names:
        with _hub_errors(model, revision):
            cached = hub.hf_hub_download(model, name, revision=commit, cache_dir=cache, token=False)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        copy_plain(Path(cached), folder / name)
    for inner in folder.glob("**/"):
        inner.chmod(0o755)
    return commit, Staged(folder, {name: file_digest(folder / name) for name in names}, size, {})


@contextmanager
def _hub_errors(model: str, revision: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError):
        raise refusal("assets", f"there is no public model {model} at {revision}") from None
    except HarnessError:
        raise
    except Exception as error:  # The library lets its HTTP client's errors through.
        raise HarnessError(f"{model} could not be fetched ({error}).") from None
