"""Runs bundles of tasks here, in other processes, or on a dask cluster."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import TypeVar

from audit.contamination.batch import Batch
from audit.contamination.search import Search
from harness.errors import HarnessError, InputError
from harness.progress import Progress

Bundle = TypeVar("Bundle")
Done = TypeVar("Done")
Work = Callable[[Search, Bundle], Done]
"""A function that a worker can import."""
Results = Generator[Done, None, None]

_search: Search


def processors() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_locally(
    work: Work[Bundle, Done], search: Search, bundles: Iterable[Bundle], workers: int
) -> Results[Done]:
    if workers == 1:
        yield from (work(search, bundle) for bundle in bundles)
        return
    # A forked worker starts at once, sharing the index and the code that this loads.
    search.scan([Batch.of_text([""])])
    forks = sys.platform == "linux" and not search.paraphrases
    context = multiprocessing.get_context("fork" if forks else "spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, context, _start, (search,)) as pool:
        try:
            yield from _in_turn(
                lambda bundle: pool.submit(_run, work, bundle), bundles, lambda: workers
            )
        except BrokenProcessPool:
            raise HarnessError(
                "a worker was killed, perhaps for lack of memory. Run it again to resume."
            ) from None
        except BaseException:
            # Leaving the pool would otherwise wait for shards that may take minutes.
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def run_on_cluster(
    work: Work[Bundle, Done],
    search: Search,
    bundles: Iterable[Bundle],
    address: str,
    progress: Progress,
) -> Results[Done]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler", "needs `pip install 'benchvet[cluster]'`.") from None
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except ValueError as error:
        raise InputError("--scheduler", f"{address!r} is not an address: {error}.") from None
    except OSError:
        raise HarnessError(f"no dask scheduler answers at {address}.") from None
    with client:
        if not client.nthreads():
            progress.tell(f"Waiting for a worker to join {address}.")
        # Unlike scattered data, a task's result is made again if the worker that held it dies.
        index = client.submit(pickle.loads, pickle.dumps(search), pure=False)
        executor = client.get_executor(pure=False)
        try:
            yield from _in_turn(
                lambda bundle: executor.submit(work, index, bundle),
                bundles,
                lambda: max(1, sum(client.nthreads().values())),
            )
        except (distributed.KilledWorker, CancelledError, OSError, ImportError) as error:
            raise HarnessError(f"the cluster failed: {error}. Run it again to resume.") from None


def _in_turn(
    submit: Callable[[Bundle], Future[Done]],
    bundles: Iterable[Bundle],
    threads: Callable[[], int],
) -> Results[Done]:
    """Keep every worker fed, without holding a future or a result for each shard."""
    waiting = iter(bundles)
    running: set[Future[Done]] = set()
    while running := running | {
        *map(submit, islice(waiting, max(0, 2 * threads() - len(running))))
    }:
        finished, running = wait(running, timeout=5, return_when=FIRST_COMPLETED)
        yield from (future.result() for future in finished)


def _start(search: Search) -> None:
    global _search
    _search = search
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(work: Work[Bundle, Done], bundle: Bundle) -> Done:
    return work(_search, bundle)
