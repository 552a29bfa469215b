"""`join`: the top k of every node, or of many."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import digest
from hinsearch.engine.network import Network
from hinsearch.engine.order import PAIR
from hinsearch.errors import QueryError, UsageError, import_extra
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import resolve
from hinsearch.results import Table
from hinsearch.search.filters import Nodes, Restrictions
from hinsearch.search.join.job import Job, Workers
from hinsearch.search.plans import (
    Scoring,
    plan_for,
)
from hinsearch.support import memory
from hinsearch.support.arguments import as_tuple, whole_number
from hinsearch.support.files import FilePath, check_output
from hinsearch.support.progress import working

if TYPE_CHECKING:
    import pyarrow

BYTES_PER_ROW = 120


def join(
    network: Network,
    nodes: Nodes,
    kind: str | None,
    scoring: Scoring,
    restrictions: Restrictions,
    k: int,
    output: FilePath | None,
    workers: Workers,
) -> "PairTable | Table[PairFile]":
    from hinsearch.nodes import pairs as pair_files
    from hinsearch.search.join import spool

    if output is not None:
        check_output(Path(output), pair_files.SUFFIXES, network.snapshot.store.path)
    kind, sources = _sources(network, network.schema.type_named(kind) if kind else scoring.source(network), nodes)
    plan = plan_for(network, kind, scoring)
    k = min(whole_number("k", k), network.size(plan.target) + 1)
    job = Job(plan.scorer, k, restrictions.filter(network, plan.target).allowed, kind == plan.target)
    chunks = job.chunks(sources)
    if output is None:
        memory.require(len(sources) * k * BYTES_PER_ROW, "Holding this join", "Write it to a file", network.budget)
        pairs = np.concatenate([np.empty(0, PAIR), *workers.run(job, chunks)])
        return PairTable(pair_files.labelled(network, kind, plan.target, pairs), plan.notes)
    versions = list(map(network.snapshot.version, network.snapshot.versions))
    question = (kind, plan.target, plan.measure, plan.used, scoring.tolerance, k, job.allowed, sources, len(chunks))
    with spool.spool_for(Path(output), digest(versions, *question)) as finished:
        for pairs in workers.run(job, chunks, finished.resumed_chunks):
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


def _sources(network: Network, kind: str | None, nodes: Nodes) -> tuple[str, Integers]:
    """The type of the sources, and their positions, each once."""
    places = list(dict.fromkeys(resolve(network, node, kind) for node in as_tuple(nodes)))
    if not (kind := kind or (places[0].type if places else None)):
        raise UsageError("Say which nodes to join: give a path, a type or some nodes.")
    if stray := next((place.type for place in places if place.type != kind), None):
        raise QueryError(f"The nodes of a join must all be of type {kind}, and one is of type {stray}.")
    size = len(directory_of(network, kind))
    return kind, np.arange(size) if nodes is None else np.array([place.position for place in places], int)


class Pair(NamedTuple):
    source: str
    target: str
    rank: int
    score: float


class PairFile(NamedTuple):
    file: str
    sources: int
    rows: int


class PairTable(Table[Pair]):
    """Ranked pairs with their nodes as `type:id`. They are held in `arrow`, and become tuples only when read."""

    def __init__(self, arrow: "pyarrow.Table", notes: Sequence[str] = ()) -> None:
        super().__init__(Pair._fields, _ArrowRows(arrow), notes)
        self.arrow = arrow

    def to_pandas(self) -> Any:
        import_extra("pandas", "pandas")
        return self.arrow.to_pandas()


class _ArrowRows(Sequence[Pair]):
    def __init__(self, arrow: "pyarrow.Table") -> None:
        self._arrow = arrow

    def __len__(self) -> int:
        return len(self._arrow)

    def __iter__(self) -> Iterator[Pair]:
        for batch in self._arrow.to_batches(10_000):
            yield from map(Pair, *(column.to_pylist() for column in batch.columns))

    def __getitem__(self, place: Any) -> Any:
        chosen = range(len(self))[place]
        rows = list(_ArrowRows(self._arrow.take(np.array(chosen, int, ndmin=1))))
        return rows if isinstance(place, slice) else rows[0]
