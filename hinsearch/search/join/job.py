"""A join, cut into chunks that local threads or Dask workers run."""

import secrets
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hinsearch.engine.arrays import Integers
from hinsearch.engine.order import Pairs, Top, first_pairs
from hinsearch.engine.query import Filter, Source
from hinsearch.engine.scorer import Scorer
from hinsearch.errors import HinsearchError, import_extra
from hinsearch.support.arguments import whole_number
from hinsearch.support.progress import working
from hinsearch.support.threads import cores

MIN_CHUNKS = 32
MAX_ROWS_PER_CHUNK = 20_000
# Where each source takes milliseconds, smaller chunks keep progress and interruption prompt.
MAX_SLOW_SOURCES_PER_CHUNK = 32
# Enough chunks under way to keep every thread busy, and few enough to bound the memory.
CHUNKS_PER_THREAD = 8
CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Job:
    scorer: Scorer
    k: int
    # With all its exclusions in its mask.
    wanted: Filter
    # Whether sources and targets are of one type, so that each source must be left out of its own results.
    same_type: bool
    # Above zero for the targets that a source leaves out.
    reach: Scorer | None = None

    def chunks(self, sources: Integers) -> list[Integers]:
        """They do not depend on the threads or workers, so a join can resume on others."""
        most = MAX_ROWS_PER_CHUNK // self.k if self.scorer.prunes else MAX_SLOW_SOURCES_PER_CHUNK
        size = max(1, min(most, len(sources) // MIN_CHUNKS))
        return [sources[first : first + size] for first in range(0, len(sources), size)]

    def run(self, sources: Integers) -> Pairs:
        top = self._top(sources, self.k + self.same_type)
        owners = np.repeat(np.arange(len(sources)), top.counts)
        others = np.flatnonzero((top.nodes != sources[owners]) | (not self.same_type))
        counts = np.bincount(owners[others], minlength=len(sources))
        return first_pairs(sources, Top(counts, top.nodes[others], top.scores[others]), self.k)

    def _top(self, sources: Integers, k: int) -> Top:
        if self.reach is None:
            return self.scorer.top_of_each(sources, k, self.wanted.allowed)
        each = []
        for source in sources.tolist():
            wanted = self.wanted.masking(self.reach.scores(source).nodes)
            each.append(self.scorer.row(Source([source])).top(k, wanted.allowed))
        return Top.of(each)


class Workers(NamedTuple):
    """Who runs a job: some local threads, by default one for each core, or the workers of a Dask scheduler."""

    threads: int | None = None
    scheduler: str | None = None

    def run(self, job: Job, chunks: list[Integers], done: int = 0) -> Iterator[Pairs]:
        """The pairs of each chunk after those that are `done`, in order."""
        threads = cores() if self.threads is None else whole_number("threads", self.threads)
        rest = chunks[done:]
        results = _on_cluster(job, rest, self.scheduler) if self.scheduler else _on_threads(job, rest, threads)
        with closing(results), working("Joining", len(chunks)) as advance:
            advance(done)
            for pairs in results:
                yield pairs
                advance(1)


def _on_threads(job: Job, chunks: Iterable[Integers], threads: int) -> Generator[Pairs, None, None]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield from _in_order(lambda chunk: pool.submit(job.run, chunk), chunks, threads)
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(job: Job, chunks: Iterable[Integers], scheduler: str) -> Generator[Pairs, None, None]:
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
