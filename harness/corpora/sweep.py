"""One pass over a corpus: cut it up, share out the pieces, and put their findings together."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from audit.contamination.result import Coverage, Problem
from audit.contamination.search import Search
from audit.contamination.short import vouched_for
from audit.contamination.summary import CorpusMatches
from audit.contamination.tally import Tally
from harness.corpora.account import MOST_PROBLEMS, Account
from harness.corpora.cache import open_cache
from harness.corpora.pieces import PIECE, Piece, cut
from harness.corpora.reading import require_text
from harness.corpora.shards import Listing, Shard
from harness.corpora.tasks import Task, run_tasks
from harness.corpora.workers import Done, Results, Work, processors, run_locally, run_on_cluster
from harness.progress import Progress

_BUNDLE_BYTES, _BUNDLE_TASKS = PIECE // 8, 256

Job = TypeVar("Job")


@dataclass(frozen=True)
class Resources:
    cache: Path | None = None
    workers: int | None = None
    """By default one for each processor, where the corpus is large enough to gain by it."""
    scheduler: str | None = None


def sweep(
    search: Search,
    name: str,
    listing: Listing,
    fields: Sequence[str],
    resources: Resources,
    progress: Progress,
) -> CorpusMatches:
    pieces = list(cut(listing.shards))
    size = sum(piece.size for piece in pieces)
    progress.step(f"Scanning {name}", size or None)
    tally, accounts, fresh = Tally(), [Account()] * len(pieces), set()
    left, text = Counter(piece.shard for piece in pieces), Counter[Shard]()
    unfinished: dict[Shard, Tally] = {}
    with open_cache(resources.cache, search) as cache:
        sent: dict[int, Task] = {}

        def tasks() -> Iterator[Task]:
            for number, piece in enumerate(pieces):
                task = Task(number, piece, tuple(fields))
                sent[number] = cache.prepare(task) if cache else task
                yield sent[number]

        results = share_out(run_tasks, search, tasks(), pieces, resources, progress)
        with closing(results):
            for bundle in results:
                if cache:
                    cache.store(
                        [(sent[d.number], d.digest, d.reading) for d in bundle if d.reading]
                    )
                for done in bundle:
                    task, reading = sent.pop(done.number), done.reading
                    if reading:
                        fresh.add(task.piece.shard)
                    else:
                        assert cache is not None
                        reading = cache.load(task, done.digest)
                    accounts[done.number] = reading.account
                    shard = task.piece.shard
                    unfinished.setdefault(shard, Tally()).absorb(reading.tally, done.number)
                    left[shard] -= 1
                    text[shard] += reading.account.size
                    # A short question is decided by its whole file, however that was cut.
                    if not left[shard]:
                        whole = unfinished.pop(shard)
                        tally.absorb(vouched_for(whole, text[shard], search.benchmark_of))
                    progress.advance(task.piece.size)

    first_record = [0] * len(pieces)
    for number in range(1, len(pieces)):
        if pieces[number].shard is pieces[number - 1].shard:
            first_record[number] = first_record[number - 1] + accounts[number - 1].records
    require_text(name, fields, pieces, accounts)
    coverage = coverage_of(listing, pieces, accounts, first_record)
    matches = {
        item: tuple(m.placed(pieces[m.piece].shard.name, first_record[m.piece]) for m in best)
        for item, best in sorted(tally.best.items())
    }
    cached = len(listing.shards) - len(fresh)
    return CorpusMatches(coverage, cached, matches, tally.documents, tally.pieces_seen)


def share_out(
    work: Work[list[Job], Done],
    search: Search,
    jobs: Iterable[Job],
    pieces: Sequence[Piece],
    resources: Resources,
    progress: Progress,
) -> Results[Done]:
    """There is a job for each piece. Their results come in any order."""
    bundles = _bundles(jobs, pieces)
    if resources.scheduler:
        return run_on_cluster(work, search, bundles, resources.scheduler, progress)
    size = sum(piece.size for piece in pieces)
    workers = resources.workers or min(processors(), 1 + size // _BUNDLE_BYTES // 2)
    return run_locally(work, search, bundles, max(1, min(workers, len(pieces))))


def _bundles(jobs: Iterable[Job], pieces: Sequence[Piece]) -> Iterator[list[Job]]:
    """Small files travel together, since sending each would cost more than scanning it."""
    bundle: list[Job] = []
    size = 0
    for job, piece in zip(jobs, pieces, strict=True):
        bundle.append(job)
        size += piece.size
        if size >= _BUNDLE_BYTES or len(bundle) == _BUNDLE_TASKS or piece.shard.remote:
            yield bundle
            bundle, size = [], 0
    if bundle:
        yield bundle


def coverage_of(
    listing: Listing, pieces: Sequence[Piece], accounts: Sequence[Account], first: Sequence[int]
) -> Coverage:
    problems = (
        Problem(
            shard=piece.shard.name,
            line=None if record is None else start + record + 1,
            cause=cause,
            scanned=scanned,
        )
        for scanned in (False, True)
        for piece, account, start in zip(pieces, accounts, first, strict=True)
        for record, cause in (account.bad if scanned else account.unread)
    )
    broken = {piece.shard for piece, a in zip(pieces, accounts, strict=True) if a.unread}
    return Coverage(
        complete=not broken,
        shards=len(listing.shards),
        documents=sum(account.documents for account in accounts),
        bytes=sum(account.size for account in accounts),
        bad_records=sum(account.bad_records for account in accounts),
        incomplete_shards=len(broken),
        skipped_files=listing.skipped,
        problems=tuple(islice(problems, MOST_PROBLEMS)),
    )
