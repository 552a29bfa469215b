"""`join`: the top k of every node, or of many."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import digest
from hinsearch.engine.network import Network
from hinsearch.engine.order import PAIR, Pairs
from hinsearch.errors import QueryError, UsageError
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import NodeName, resolve
from hinsearch.results import Table
from hinsearch.search.join.job import Job
from hinsearch.search.join.results import PairFile, PairTable
from hinsearch.search.plans import (
    Conditions,
    Paths,
    Weights,
    allowed_by,
    parsed,
    plan_for,
    settings_of,
    weighted_paths,
)
from hinsearch.support import memory
from hinsearch.support.arguments import as_tuple, whole_number
from hinsearch.support.files import FilePath, check_output
from hinsearch.support.progress import working

BYTES_PER_ROW = 120


def join(
    network: Network,
    path: Paths,
    *,
    weight: Weights,
    measure: str | None,
    k: int,
    nodes: NodeName | Sequence[NodeName] | None,
    type: str | None,
    to: str | None,
    where: Conditions,
    max_steps: int,
    tolerance: float,
    output: FilePath | None,
    threads: int | None,
    scheduler: str | None,
) -> PairTable | Table[PairFile]:
    from hinsearch.nodes import pairs as pair_files
    from hinsearch.search.join import spool

    paths = weighted_paths(path, weight)
    if output is not None:
        check_output(Path(output), pair_files.SUFFIXES, network.snapshot.store.path)
    kind = network.schema.type_named(type) if type else parsed(network, paths[0][0]).source if paths else None
    kind, sources = _sources(network, kind, nodes)
    plan = plan_for(network, kind, paths, to, measure, max_steps, settings_of(tolerance, True))
    k = min(whole_number("k", k), len(directory_of(network, plan.target)) + 1)
    job = Job(plan.scorer, k, allowed_by(network, plan.target, where), kind == plan.target)
    chunks, threads = job.chunks(sources), None if threads is None else whole_number("threads", threads)
    if output is None:
        memory.require(len(sources) * k * BYTES_PER_ROW, "Holding this join", "Write it to a file", network.budget)
        pairs = np.concatenate([np.empty(0, PAIR), *_run(job, chunks, 0, threads, scheduler)])
        return PairTable(pair_files.labelled(network, kind, plan.target, pairs), plan.notes)
    versions = list(map(network.snapshot.version, network.snapshot.versions))
    question = (kind, plan.target, plan.measure, plan.used, tolerance, k, job.allowed, sources, len(chunks))
    with spool.spool_for(Path(output), digest(versions, *question)) as finished:
        for pairs in _run(job, chunks, finished.resumed_chunks, threads, scheduler):
            finished.append(pairs)
        tables = (pair_files.labelled(network, kind, plan.target, pairs) for pairs in finished)
        with working(f"Writing {output}"):
            pair_files.write_pairs(Path(output), tables)
        written = PairFile(str(output), len(sources), finished.rows())
    resumed = sum(map(len, chunks[: finished.resumed_chunks]))
    notes = [f"Resumed after {resumed:,} of {len(sources):,} sources."] if resumed else []
    if finished.dropped_chunks:
        notes.append("An interrupted join to this file had other options or data, so this one started afresh.")
    return Table(PairFile._fields, [written], [*plan.notes, *notes])


def _sources(network: Network, kind: str | None, nodes: NodeName | Sequence[NodeName] | None) -> tuple[str, Integers]:
    """The type of the sources, and their positions, each once."""
    places = list(dict.fromkeys(resolve(network, node, kind) for node in as_tuple(nodes)))
    if not (kind := kind or (places[0].type if places else None)):
        raise UsageError("Say which nodes to join: give a path, a type or some nodes.")
    if stray := next((place.type for place in places if place.type != kind), None):
        raise QueryError(f"The nodes of a join must all be of type {kind}, and one is of type {stray}.")
    size = len(directory_of(network, kind))
    return kind, np.arange(size) if nodes is None else np.array([place.position for place in places], int)


def _run(job: Job, chunks: list[Integers], done: int, threads: int | None, scheduler: str | None) -> Iterator[Pairs]:
    from hinsearch.search.join.runners import on_cluster, on_threads

    results = on_cluster(job, chunks[done:], scheduler) if scheduler else on_threads(job, chunks[done:], threads)
    with closing(results), working("Joining", len(chunks)) as advance:
        advance(done)
        for pairs in results:
            yield pairs
            advance(1)
