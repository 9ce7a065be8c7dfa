"""The work on one file. Every process imports this, so it imports little."""

from dataclasses import dataclass, field
from pathlib import Path

from audit.leakage.images.search import Match, Proposal, best_match
from harness.errors import InputError
from harness.formats.images import NoPixelsError, read_identifiers
from harness.items.images.cache import ViewCache


@dataclass(frozen=True)
class Read:
    views: int = 0
    problem: str | None = None
    identifiers: dict[str, str] = field(default_factory=dict, repr=False)


def read_file(cache: ViewCache, path: Path, content: str) -> Read:
    # Read afresh each time, so that the cache names no patient.
    identifiers = read_identifiers(path)
    try:
        views = cache.count(content)
        return Read(cache.add(path, content) if views is None else views, None, identifiers)
    except NoPixelsError:
        return Read(0, None, identifiers)
    except InputError as error:
        return Read(0, error.problem, identifiers)


def verify_file(
    cache: ViewCache, content: str, proposals: list[Proposal], train: dict[int, str]
) -> Match | None:
    return best_match(cache.load(content), proposals, lambda file: cache.load(train[file]))
