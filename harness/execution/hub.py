"""Fetches models from the Hugging Face Hub, as a visitor with no account would.

The library sends the user's token, and answers from the user's cache when the Hub says no. Either
would hand the maintainer's private models to a stranger's run, so neither is used unasked.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from harness.config.rebuild import Asset, size_text
from harness.errors import HarnessError, InputError
from harness.hashing import digest, file_digest
from harness.runners.interface import refusal
from harness.runners.staging import MAX_FILES, Staged, copy_plain
from harness.runners.workspace import Workspace, read_record, write_record


class HubModel:
    """A model or a data set, held to the commit that its revision meant at first use."""

    def __init__(
        self,
        name: str,
        revision: str | None,
        workspace: Workspace,
        key: str,
        *,
        token: bool = False,
        kind: Literal["model", "dataset"] = "model",
    ) -> None:
        """`key` is where the submission names it. With `token`, the user's own is sent."""
        try:
            from huggingface_hub import HfApi, get_token
        except ImportError:
            raise HarnessError("a Hugging Face model needs `pip install benchvet[hub]`.") from None
        if token and not get_token():
            raise InputError(
                "--hf-token", "there is no token. Set HF_TOKEN, or run `hf auth login`."
            )
        self._name, self._revision, self._key, self._token = name, revision or "main", key, token
        self._kind = kind
        self._hub = hub = HfApi(token=token)
        # Apart, so that what a token fetched is never found by an audit that has none.
        self._cache = workspace.cache / (f"{kind}s-by-token" if token else f"{kind}s")
        with self._errors():
            self.commit: str = workspace.pinned(
                kind,
                [name, self._revision],
                lambda: hub.repo_info(name, revision=self._revision, repo_type=kind).sha,
            )
            # Kept, so that a model that was fetched once needs no network.
            listing = self._cache / f"{digest([name, self.commit])}.json"
            if not listing.exists():
                tree = hub.list_repo_tree(
                    name, revision=self.commit, recursive=True, repo_type=kind
                )
                sizes = {entry.path: entry.size for entry in tree if hasattr(entry, "size")}
                write_record(listing, {"sizes": sizes})
        self.sizes: dict[str, int] = read_record(listing)["sizes"]

    def size_within(self, names: Collection[str], room: int, advice: str) -> int:
        size = sum(self.sizes[name] for name in names)
        if size > room:
            left = f"`limits.assets` leaves {size_text(room)}"
            raise refusal(self._key, f"{self._name} has {size_text(size)}, and {left}. {advice}")
        if len(names) > MAX_FILES:
            raise refusal(self._key, f"{self._name} has over {MAX_FILES:,} files. {advice}")
        return size

    def fetch(self, file: str) -> Path:
        with self._errors():
            cached = self._hub.hf_hub_download(
                self._name,
                file,
                repo_type=self._kind,
                revision=self.commit,
                cache_dir=self._cache,
                token=self._token,
            )
        return Path(cached)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        from huggingface_hub import errors

        try:
            yield
        except (
            errors.RepositoryNotFoundError,
            errors.RevisionNotFoundError,
            errors.HFValidationError,
        ):
            model = f"{self._kind} {self._name} at {self._revision}"
            problem = (
                f"the token opens no {model}" if self._token else f"there is no public {model}"
            )
            if self._key == "model" and not self._token:
                problem += ". A gated or private one needs `--hf-token`"
            raise refusal(self._key, problem) from None
        except HarnessError:
            raise
        except Exception as error:  # The library lets its HTTP client's errors through.
            raise HarnessError(f"{self._name} could not be fetched ({error}).") from None


def stage_model(asset: Asset, workspace: Workspace, room: int) -> tuple[str, Staged]:
    """The commit that the asset is held to, and a copy of the files that it includes."""
    model = HubModel(str(asset.huggingface), asset.revision, workspace, "assets")
    from huggingface_hub.utils import filter_repo_objects  # type: ignore[attr-defined]

    names = sorted(filter_repo_objects(model.sizes, allow_patterns=list(asset.include) or None))
    if not names:
        raise refusal("assets", f"{asset.huggingface} has no such files. Check `include`")
    size, folder = model.size_within(names, room, "Check `include`"), workspace.folder()
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        copy_plain(model.fetch(name), folder / name)
    for inner in folder.glob("**/"):
        inner.chmod(0o755)
    hashes = {name: file_digest(folder / name) for name in names}
    return model.commit, Staged(folder, hashes, size, {})
