"""The files that a path, folder, glob or URL stands for."""

import glob
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from harness.errors import HarnessError, InputError
from harness.formats.limits import COMPRESSED, TABLE_FORMATS, extension

if TYPE_CHECKING:
    from harness.corpora.tokens.vocabulary import Vocabulary

_FORMATS = TABLE_FORMATS | {".wet": "wet", "": "unnamed"}
_MAYBE_RECORDS = ("json", "csv", "excel")
_NOT_TEXT = re.compile(
    r"\..*|.*\.(png|jpe?g|gif|webp|ico|bmp|tiff?|mp[34]|wav|flac|ogg|webm|woff2?|[ot]tf"
    r"|pyc|nb[ci]|so|o|a|dll|exe|class|wasm)",
    re.IGNORECASE,
)
"""Hidden files, media and compiled code."""
_BUFFER = 1 << 18


@dataclass(frozen=True)
class Shard:
    location: str
    """An absolute path or a URL."""
    name: str
    size: int
    etag: str | None = None
    """The store's mark of this version. Another file may have the same one."""
    incidental: bool = False
    """A JSON or CSV file among other files, such as `package.json`, which may hold no records."""
    vocabulary: "Vocabulary | None" = None
    """Where the file holds token ids."""
    companions: tuple["Shard", ...] = ()
    """The files that describe it, such as Megatron's `.idx`."""

    @property
    def remote(self) -> bool:
        return is_url(self.location)

    @property
    def compressed(self) -> bool:
        return PurePosixPath(self.name).suffix.lower() in COMPRESSED

    @property
    def format(self) -> str:
        if self.vocabulary is not None:
            return "tokens"
        return _FORMATS.get(extension(PurePosixPath(self.name)), "text")

    def open(self) -> io.BufferedReader:
        if not self.remote:
            return io.BufferedReader(io.FileIO(self.location), _BUFFER)
        if _is_web(self.location):
            from harness.corpora.web import WebFile

            return io.BufferedReader(WebFile(self.location, self.size), _BUFFER)
        store, path = _store(self.location)
        return io.BufferedReader(store.open(path, "rb"), _BUFFER)


@dataclass(frozen=True)
class Listing:
    shards: tuple[Shard, ...]
    skipped: int
    aliases: tuple[str, ...] = ()
    """Local files and folders that, through a link, were already listed under another name."""


def is_url(pattern: str) -> bool:
    return "://" in pattern


def _is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def list_shards(pattern: str, *, within: Path | None = None, base: Path | None = None) -> Listing:
    """No file may lie outside `within`. Local shards are named relative to `base`."""
    remote = _web if _is_web(pattern) else _remote
    aliases: list[str] = []
    listed = list(remote(pattern) if is_url(pattern) else _local(pattern, within, base, aliases))
    shards = sorted(filter(None, listed), key=lambda shard: shard.location)
    if not shards:
        raise InputError(pattern, "no text files are there. Give a file, folder, glob or URL.")
    tables = [shard.size for shard in shards if shard.format in _MAYBE_RECORDS]
    if 2 * sum(tables) < sum(shard.size for shard in shards) or 4 * len(tables) <= len(shards):
        shards = [replace(shard, incidental=shard.format in _MAYBE_RECORDS) for shard in shards]
    return Listing(tuple(shards), len(listed) - len(shards), tuple(aliases))


def list_corpora(patterns: Sequence[str], tokenizer: str | None = None) -> Listing:
    """Each file once, however many patterns name it."""
    listings = [list_shards(pattern) for pattern in patterns]
    shards = {shard.location: shard for listing in listings for shard in listing.shards}
    aliases = tuple(dict.fromkeys(name for listing in listings for name in listing.aliases))
    listing = Listing(tuple(shards.values()), sum(one.skipped for one in listings), aliases)
    return tokenised(listing, tokenizer)


def tokenised(listing: Listing, tokenizer: str | None, within: Path | None = None) -> Listing:
    if tokenizer is None:
        return listing
    from harness.corpora.tokens.listing import with_tokenizer

    return with_tokenizer(listing, tokenizer, within)


def _local(
    pattern: str, within: Path | None, base: Path | None, aliases: list[str]
) -> Iterator[Shard | None]:
    """Each file, and None for each that is passed over."""
    path, visited = Path(os.path.expanduser(pattern)), dict[Path, Path]()  # noqa: PTH111
    for match in _links_last(local_matches(pattern, within)):
        for file in _walk(match, visited, aliases):
            if file is None or (file != path and _NOT_TEXT.fullmatch(file.name)):
                yield None
                continue
            inside = base is not None and file.is_relative_to(base)
            name = str(file.relative_to(base) if base and inside else file)
            readable = name.encode(errors="replace").decode()
            # A broken link is listed, so that the scan reports it as unread.
            yield Shard(str(file.absolute()), readable, file.stat().st_size if file.exists() else 0)


def local_matches(pattern: str, within: Path | None) -> list[Path]:
    """The files and folders that a path or glob names. None may lie outside `within`."""
    path = Path(os.path.expanduser(pattern))  # noqa: PTH111
    fixed = next(parent for parent in (path, *path.parents) if os.path.exists(parent))  # noqa: PTH110
    if within is not None:
        _confine(fixed, path, within)
    matches = [path]
    if fixed != path:
        names = glob.glob(str(path.relative_to(fixed)), root_dir=fixed, recursive=True)  # noqa: PTH207
        matches = [fixed / name for name in sorted(names)]
    return matches


def _links_last(paths: Iterable[Path]) -> list[Path]:
    """So that `latest`, a link to `v2` beside it, does not take that folder's name."""
    return sorted(paths, key=lambda path: (path.is_symlink(), path))


def _walk(path: Path, visited: dict[Path, Path], aliases: list[str]) -> Iterator[Path | None]:
    real = Path(os.path.realpath(path))
    if real in visited:
        if visited[real] != path:
            aliases.append(str(path).encode(errors="replace").decode())
        return
    visited[real] = path
    if path.is_dir():
        for child in _links_last(path.iterdir()):
            yield from [None] if child.name.startswith(".") else _walk(child, visited, aliases)
    elif path.is_file() or not path.exists():
        yield path
    else:
        raise InputError(path, "is not a regular file. Save the corpus to a file first.")


def _confine(fixed: Path, pattern: Path, within: Path) -> None:
    """Refuse before any matching, since even a list of what is outside would say too much."""
    root = within.resolve()
    climbs = ".." in pattern.relative_to(fixed).parts
    # Links within the folder can lead to any part of it, so each one's target is checked in turn.
    pending, checked = [fixed], set()
    while pending:
        path = pending.pop()
        real = Path(os.path.realpath(path))
        if climbs or not real.is_relative_to(root):
            raise InputError(path, "leads outside the submission's folder. Copy the corpus inside.")
        if real.is_dir() and real not in checked:
            checked.add(real)
            pending += path.iterdir()


def _web(url: str) -> Iterator[Shard | None]:
    from harness.corpora.web_folders import list_web, plain_name

    for entry in list_web(url, _NOT_TEXT.fullmatch):
        yield Shard(entry.url, plain_name(entry.url), entry.size, entry.etag) if entry else None


def _store(url: str) -> tuple[Any, str]:
    import fsspec

    try:
        store, path = fsspec.core.url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise InputError(url, f"cannot be opened: {error}.") from None
    return store, path


def _remote(url: str) -> Iterator[Shard | None]:
    store, path = _store(url)
    store.invalidate_cache()
    try:
        wild = re.search(r"[*\[]", path)
        found = store.glob(path, detail=True) if wild else {path: store.info(path)}
        for name, about in list(found.items()):
            if about["type"] == "directory":
                found |= store.find(name, detail=True)
    except FileNotFoundError as error:
        # fsspec gives any failure of HTTP, under an archive or a cache, as a missing file.
        if getattr(error.__cause__, "status", 404) != 404:
            raise HarnessError(f"{url}: could not be listed: {error.__cause__}") from None
        return
    except Exception as error:  # Each store's client has errors of its own.
        raise HarnessError(f"{url}: could not be listed: {error}") from None
    # In a chain such as zip://a.jsonl::s3://bucket/b.zip, only the first link names the file.
    rest = "".join(url.partition("::")[1:])
    for name, about in found.items():
        if about["type"] == "directory":
            continue
        location = store.unstrip_protocol(name)
        shard = Shard(
            location + rest, location.partition("?")[0], about.get("size") or 0, about.get("ETag")
        )
        yield None if name != path and _NOT_TEXT.fullmatch(PurePosixPath(name).name) else shard
