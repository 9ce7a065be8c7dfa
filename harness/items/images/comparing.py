"""Decodes two lists of image files and looks for one in the other, on every core."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from audit.leakage.images.comparison import ImageComparison, Show
from audit.leakage.images.identifiers import Identifiers
from audit.leakage.images.search import Match, Search
from harness.config.project import user_cache
from harness.errors import HarnessError
from harness.hashing import digest, file_digest
from harness.items.images.cache import ViewCache, version
from harness.items.images.workers import read_file, verify_file
from harness.progress import Progress

T = TypeVar("T")
# Fewer files, unless they are large, are done before a worker has started.
_FEW, _LARGE = 200, 50 << 20
_FEATURELESS = "is blank, tiny or only a shape."


@dataclass(frozen=True)
class ImageFile:
    name: str
    path: Path
    digest: str


def compare_images(
    train: Sequence[ImageFile | None],
    test: Sequence[ImageFile | None],
    show: Show,
    progress: Progress,
) -> ImageComparison:
    """None stands for a row that names no file."""
    files, cache = [*train, *test], ViewCache(user_cache().absolute() / "images" / version())
    contents = [file.digest if file else "" for file in files]
    # A worker that is reused may have started in another folder.
    paths = {file.digest: file.path.absolute() for file in files if file}
    many = len(paths) > _FEW or sum(map(_size, paths.values())) > _LARGE
    progress.step("Reading images", len(paths))
    jobs = ((cache, path, content) for content, path in paths.items())
    read = dict(zip(paths, _each(read_file, jobs, many, progress), strict=True))
    first = {contents[row]: row for row in reversed(range(len(train))) if contents[row]}
    found = {content: Match(row) for content, row in first.items()}
    known = sorted((content for content in first if read[content].views), key=first.__getitem__)
    asked = dict.fromkeys(
        c for c in contents[len(train) :] if c and c not in first and read[c].views
    )
    alike = set()
    if known and asked:
        progress.step("Indexing the training images")
        search = Search(len(known), lambda file: cache.load(known[file]))
        progress.step("Comparing images", len(asked))
        proposed = ((content, search.propose(cache.load(content))) for content in asked)
        pairs = ((cache, c, some, {p.train: known[p.train] for p in some}) for c, some in proposed)
        for content, match in zip(asked, _each(verify_file, pairs, many, progress), strict=True):
            if match and match.look_alike:
                alike.add(content)
            elif match:
                found[content] = replace(match, train=first[known[match.train]])
    rows = {row: read[content] for row, content in enumerate(contents) if content}
    return ImageComparison(
        split=len(train),
        files=[file.name if file else "" for file in files],
        digests=contents,
        matches={r: found[contents[r]] for r in rows if r >= len(train) and contents[r] in found},
        unreadable={row: one.problem for row, one in rows.items() if one.problem},
        featureless={r: _FEATURELESS for r, one in rows.items() if not (one.views or one.problem)},
        look_alikes=[row for row in rows if contents[row] in alike],
        identifiers=Identifiers([read[c].identifiers if c else {} for c in contents], len(train)),
        show=show,
    )


def digests(paths: Sequence[Path]) -> list[str]:
    """A file that is missing or empty equals no other. Reading it will give the cause."""

    def one(path: Path) -> str:
        with suppress(OSError):
            if _size(path):
                return file_digest(path)
        return digest(str(path))

    with ThreadPoolExecutor() as pool:
        return list(pool.map(one, paths))


def _size(path: Path) -> int:
    with suppress(OSError, ValueError):
        return path.stat().st_size if path.is_file() else 0
    return 0


def _each(
    work: Callable[..., T], jobs: Iterable[tuple[Any, ...]], many: bool, progress: Progress
) -> Iterator[T]:
    from joblib import Parallel, delayed

    pool = Parallel(n_jobs=-1 if many else 1, return_as="generator")
    try:
        for result in pool(delayed(work)(*job) for job in jobs):
            progress.advance(1)
            yield result
    except BrokenProcessPool:
        raise HarnessError(
            "a process that reads images was killed, perhaps for lack of memory. "
            "Run it again to resume, with LOKY_MAX_CPU_COUNT=2 for fewer processes."
        ) from None
