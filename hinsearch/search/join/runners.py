"""Run a job's chunks on local threads or on Dask workers. Both run `Job.run`, and yield in the chunks' order."""

import secrets
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from hinsearch.engine.arrays import Integers
from hinsearch.engine.order import Pairs
from hinsearch.errors import HinsearchError, import_extra
from hinsearch.search.join.job import Job
from hinsearch.support.threads import cores

# Enough chunks under way to keep every thread busy, and few enough to bound the memory.
CHUNKS_PER_THREAD = 8
CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60


def on_threads(job: Job, chunks: Iterable[Integers], threads: int | None) -> Generator[Pairs, None, None]:
    threads = threads or cores()
    pool = ThreadPoolExecutor(threads)
    try:
        yield from _in_order(lambda chunk: pool.submit(job.run, chunk), chunks, threads)
    finally:
        pool.shutdown(cancel_futures=True)


def on_cluster(job: Job, chunks: Iterable[Integers], scheduler: str) -> Generator[Pairs, None, None]:
    distributed = import_extra("distributed", "cluster")
    name = f"hinsearch-join-{secrets.token_hex(8)}"
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HinsearchError(
            f"Cannot reach a Dask scheduler at {scheduler}. Start one with `dask scheduler`."
        ) from error

    # The scheduler gives a plugin to each worker once, also to one that joins late or is restarted.
    class Carrier(distributed.WorkerPlugin):  # type: ignore[misc, name-defined]
        def __init__(self, job: Job) -> None:
            self.job = job

    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        client.register_plugin(Carrier(job), name=name)
        threads = sum(client.nthreads().values())
        yield from _in_order(lambda chunk: client.submit(_run_on_worker, name, chunk, pure=False), chunks, threads)
    except Exception as error:
        hint = "It needs workers (`dask worker`) with the same hinsearch installed. Run the join again to resume it."
        raise HinsearchError(f"The cluster at {scheduler} failed: {type(error).__name__}: {error}. {hint}") from error
    finally:
        with suppress(Exception):
            client.unregister_worker_plugin(name)
        client.close()


def _run_on_worker(name: str, chunk: Integers) -> Pairs:
    from distributed import get_worker

    carrier: Any = get_worker().plugins[name]
    return carrier.job.run(chunk)


def _in_order(submit: Callable[[Integers], Any], chunks: Iterable[Integers], threads: int) -> Iterator[Pairs]:
    under_way: deque[Any] = deque()
    for chunk in chunks:
        under_way.append(submit(chunk))
        if len(under_way) > CHUNKS_PER_THREAD * threads:
            yield under_way.popleft().result()
    while under_way:
        yield under_way.popleft().result()
