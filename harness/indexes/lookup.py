"""Every item of a search, looked up in one index."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress

from audit.contamination.excerpts import judge_excerpts
from audit.contamination.items import ItemSet
from audit.contamination.lookup import QueryError, Retrieved, look_up
from audit.contamination.phrases import Sought, choose_phrases
from audit.contamination.result import IndexLookup, Scan
from audit.contamination.search import Search
from audit.contamination.summary import CorpusMatches, summarise
from harness.corpora.sweep import Resources
from harness.indexes.address import Address, Served, parse_address
from harness.indexes.cache import Cache, open_cache
from harness.indexes.folder import Folder
from harness.indexes.privacy import refuse_private
from harness.indexes.queries import Count, InfiniGram
from harness.indexes.server import Server
from harness.progress import Progress

CONNECTIONS, MOST_CONNECTIONS = 4, 16


def scan_index(
    benchmarks: Sequence[ItemSet],
    where: str,
    resources: Resources,
    progress: Progress,
    *,
    send_private: bool = False,
) -> Scan:
    """What `benchvet scan --index` does. Each benchmark's name is the path of its file."""
    address = parse_address(where)
    if isinstance(address, Served) and not send_private:
        refuse_private(benchmarks, address)
    progress.step("Indexing the items")
    search = Search(benchmarks)
    return summarise(search, look_up_items(search, address, resources, progress), 0)


def open_engine(address: Address) -> Server | Folder:
    return Server(address) if isinstance(address, Served) else Folder(address)


def check_index(address: Address) -> None:
    """Refuse a damaged folder or an unknown name. A server that is down may yet come back."""
    with closing(open_engine(address)) as engine, suppress(QueryError):
        engine.ask(Count, "count", query="")


def look_up_items(
    search: Search, address: Address, resources: Resources, progress: Progress
) -> CorpusMatches:
    remote = isinstance(address, Served)
    with closing(open_engine(address)) as engine:
        sought = [one for benchmark in search.benchmarks for one in choose_phrases(benchmark)]
        progress.step(f"Looking the items up in {address.name}", len(set(sought)))
        try:
            index = InfiniGram(engine)
        except QueryError as error:
            got = dict.fromkeys(sought, Retrieved(doubt=str(error), failed=True))
            tokens, cached = None, 0
        else:
            tokens, version = index.tokens, (address, index.tokens, index.terms)
            with open_cache(resources.cache if remote else None, version) as cache:
                got = {one: kept for one in sought if cache and (kept := cache.load(one))}
                cached = sum(one in got for one in sought)
                progress.advance(len(got))
                waiting = [one for one in dict.fromkeys(sought) if one not in got]
                if waiting and isinstance(address, Served):
                    progress.tell(f"Sending phrases of {len(waiting):,} items to {address.host}.")
                if waiting and index.terms == 1:
                    progress.tell("It takes one phrase a query, so more edited copies are missed.")
                threads = min(resources.workers or (CONNECTIONS if remote else 1), MOST_CONNECTIONS)
                got |= _ask(index, engine, waiting, threads, cache, progress)
    about = IndexLookup(
        name=address.name,
        remote=remote,
        tokens=tokens,
        requests=engine.requests,
        cached_items=cached,
    )
    progress.step("Aligning the passages")
    return judge_excerpts(search, [got[one] for one in sought], about)


def _ask(
    index: InfiniGram,
    engine: Server | Folder,
    waiting: Sequence[Sought],
    threads: int,
    cache: Cache | None,
    progress: Progress,
) -> dict[Sought, Retrieved]:
    got = {}
    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = {pool.submit(look_up, one, index): one for one in waiting}
            for future in as_completed(futures):
                got[futures[future]] = future.result()
                if cache:
                    cache.store(futures[future], future.result())
                progress.advance(1)
        finally:
            # On Ctrl-C, threads that are backing off wake, and those not begun never start.
            pool.shutdown(wait=False, cancel_futures=True)
            engine.close()
    return got
