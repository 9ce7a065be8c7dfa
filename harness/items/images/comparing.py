"""Decodes two lists of image files and looks for one in the other, on every core."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from joblib import Parallel, delayed

from audit.leakage.images.comparison import ImageComparison, Show
from audit.leakage.images.identifiers import Identifiers
from audit.leakage.images.search import Match, Proposal, Search, best_match
from harness.errors import HarnessError, InputError
from harness.formats.images import NoPixelsError, read_identifiers
from harness.items.images.cache import ViewCache, version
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


@dataclass(frozen=True)
class _Read:
    views: int = 0
    problem: str | None = None
    identifiers: dict[str, str] = field(default_factory=dict, repr=False)


def compare_images(
    train: Sequence[ImageFile | None],
    test: Sequence[ImageFile | None],
    show: Show,
    home: Path,
    progress: Progress,
) -> ImageComparison:
    """None stands for a row that names no file. Thumbnails are kept in `home`."""
    files, cache = [*train, *test], ViewCache(home / "images" / version())
    digests = [file.digest if file else "" for file in files]
    paths = {file.digest: file.path for file in files if file}
    many = len(paths) > _FEW or sum(map(_size, paths.values())) > _LARGE
    progress.step("Reading images", len(paths))
    jobs = ((cache, path, content) for content, path in paths.items())
    read = dict(zip(paths, _each(_read, jobs, many, progress), strict=True))
    first = {digests[row]: row for row in reversed(range(len(train))) if digests[row]}
    found = {content: Match(row) for content, row in first.items()}
    known = sorted((content for content in first if read[content].views), key=first.__getitem__)
    asked = dict.fromkeys(
        c for c in digests[len(train) :] if c and c not in first and read[c].views
    )
    if known and asked:
        progress.step("Indexing the training images")
        search = Search(len(known), lambda file: cache.load(known[file]))
        progress.step("Comparing images", len(asked))
        proposed = ((content, search.propose(cache.load(content))) for content in asked)
        pairs = ((cache, c, some, {p.train: known[p.train] for p in some}) for c, some in proposed)
        for content, match in zip(asked, _each(_verify, pairs, many, progress), strict=True):
            if match:
                found[content] = replace(match, train=first[known[match.train]])
    rows = {row: read[content] for row, content in enumerate(digests) if content}
    return ImageComparison(
        split=len(train),
        files=[file.name if file else "" for file in files],
        digests=digests,
        matches={r: found[digests[r]] for r in rows if r >= len(train) and digests[r] in found},
        unreadable={row: one.problem for row, one in rows.items() if one.problem},
        featureless={r: _FEATURELESS for r, one in rows.items() if not (one.views or one.problem)},
        identifiers=Identifiers([read[c].identifiers if c else {} for c in digests], len(train)),
        show=show,
    )


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _each(
    work: Callable[..., T], jobs: Iterable[tuple[Any, ...]], many: bool, progress: Progress
) -> Iterator[T]:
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


def _read(cache: ViewCache, path: Path, content: str) -> _Read:
    # Read afresh each time, so that the cache names no patient.
    identifiers = read_identifiers(path)
    try:
        views = cache.count(content)
        return _Read(cache.add(path, content) if views is None else views, None, identifiers)
    except NoPixelsError:
        return _Read(0, None, identifiers)
    except InputError as error:
        return _Read(0, error.problem, identifiers)


def _verify(
    cache: ViewCache, content: str, proposals: list[Proposal], train: dict[int, str]
) -> Match | None:
    return best_match(cache.load(content), proposals, lambda file: cache.load(train[file]))
