"""`join`: the top k of every node, or of many."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import digest
from hinsearch.engine.network import Network
from hinsearch.engine.order import PAIR, Pairs
from hinsearch.errors import QueryError, UsageError, import_extra
from hinsearch.model.metapath import Metapath
from hinsearch.nodes.directory import directory_of
from hinsearch.nodes.resolve import Place, resolve
from hinsearch.results import Table
from hinsearch.search.askers import Nodes, asker_at
from hinsearch.search.explain.reasons import reasons
from hinsearch.search.filters import Restrictions
from hinsearch.search.join.job import Job, Workers
from hinsearch.search.planning import link_ends, plan_for
from hinsearch.search.plans import Plan, Scoring, omission_note, path_texts
from hinsearch.support import memory
from hinsearch.support.arguments import as_tuple, whole_number
from hinsearch.support.files import FilePath, check_output
from hinsearch.support.progress import working

if TYPE_CHECKING:
    import pyarrow

BYTES_PER_ROW = 120


class Destination(NamedTuple):
    """Where the pairs go, and whether they get the nodes' names and the reasons."""

    file: FilePath | None = None
    names: bool = False
    why: bool = False


def join(
    network: Network,
    nodes: Nodes,
    kind: str | None,
    scoring: Scoring,
    restrictions: Restrictions,
    k: int,
    destination: Destination,
    workers: Workers,
) -> "PairTable | Table[PairFile]":
    from hinsearch.nodes import pairs as pair_files
    from hinsearch.search.join import spool

    if (output := destination.file) is not None:
        check_output(Path(output), pair_files.SUFFIXES, network.snapshot.store.path)
    readings = scoring.metapaths(network) if scoring.link is None else link_ends(network, scoring.link)
    kind, sources = _sources(network, kind and network.schema.type_named(kind), readings, nodes)
    plan = plan_for(network, kind, scoring)
    k = min(whole_number("k", k), network.size(plan.target) + 1)
    wanted = restrictions.for_all(network, plan.target)
    wanted = wanted.masking(list(wanted.excluded))
    job = Job(plan.scorer, k, wanted, kind == plan.target, restrictions.reach(network, kind, plan.target))
    chunks = job.chunks(sources)
    notes = [*plan.notes, *(omission_note(network, link) for link in plan.omits[:1])]

    def labelled(pairs: Pairs) -> "pyarrow.Table":
        why = list(_reasons(network, plan, pairs)) if destination.why else None
        return pair_files.labelled(network, plan.source, plan.target, pairs, destination.names, why)

    if output is None:
        memory.require(len(sources) * k * BYTES_PER_ROW, "Holding this join", "Write it to a file", network.budget)
        pairs = np.concatenate([np.empty(0, PAIR), *workers.run(job, chunks)])
        return PairTable(labelled(pairs), notes)
    versions = list(map(network.snapshot.version, network.snapshot.versions))
    question = scoring, kind, k, path_texts(restrictions.exclude_path), wanted.allowed, sources, len(chunks)
    with spool.spool_for(Path(output), digest(network.cache.version, versions, *question)) as finished:
        for pairs in workers.run(job, chunks, finished.resumed_chunks):
            finished.append(pairs)
        with working(f"Writing {output}"):
            pair_files.write_pairs(Path(output), map(labelled, chain([np.empty(0, PAIR)], finished)))
        written = PairFile(str(output), len(sources), finished.rows())
    resumed = sum(map(len, chunks[: finished.resumed_chunks]))
    notes += [f"Resumed after {resumed:,} of {len(sources):,} sources."] if resumed else []
    if finished.dropped_chunks:
        notes.append("An interrupted join to this file had other options or data, so this one started afresh.")
    return Table(PairFile._fields, [written], notes)


def _reasons(network: Network, plan: Plan, pairs: Pairs) -> Iterator[str]:
    for source, own in groupby(pairs, itemgetter("source")):
        yield from reasons(
            network, plan, asker_at(network, Place(plan.source, int(source))), [int(pair["target"]) for pair in own]
        )


def _sources(network: Network, kind: str | None, paths: Sequence[Metapath], nodes: Nodes) -> tuple[str, Integers]:
    """The type of the sources, and their positions, each once."""
    preferred = kind or (paths[0].source if paths else None)
    places = list(dict.fromkeys(resolve(network, node, preferred) for node in as_tuple(nodes)))
    # A relation may be asked from either end.
    if places and not kind and (not paths or any(path.source == places[0].type for path in paths)):
        preferred = places[0].type
    if not (kind := preferred):
        raise UsageError("Say which nodes to join: give a path, a link, a type or some nodes.")
    if stray := next((place.type for place in places if place.type != kind), None):
        raise QueryError(f"The nodes of a join must all be of type {kind}, and one is of type {stray}.")
    size = len(directory_of(network, kind))
    return kind, np.arange(size) if nodes is None else np.array([place.position for place in places], int)


class Pair(NamedTuple):
    source: str
    target: str
    rank: int
    score: float


class DescribedPair(NamedTuple):
    """A pair with the names, the reason, or both."""

    source: str
    target: str
    rank: int
    score: float
    source_name: str | None = None
    target_name: str | None = None
    why: str | None = None


class PairFile(NamedTuple):
    file: str
    sources: int
    rows: int


class PairTable(Table[Any]):
    """Ranked pairs with their nodes as `type:id`. They are held in `arrow`, and become tuples only when read."""

    def __init__(self, arrow: "pyarrow.Table", notes: Sequence[str] = ()) -> None:
        super().__init__(_row_type(arrow)._fields, _ArrowRows(arrow), notes)
        self.arrow = arrow

    def to_pandas(self) -> Any:
        import_extra("pandas", "pandas")
        return self.arrow.to_pandas()


def _row_type(arrow: "pyarrow.Table") -> type[Pair | DescribedPair]:
    return Pair if arrow.num_columns == len(Pair._fields) else DescribedPair


class _ArrowRows(Sequence[Any]):
    def __init__(self, arrow: "pyarrow.Table") -> None:
        self._arrow = arrow

    def __len__(self) -> int:
        return len(self._arrow)

    def __iter__(self) -> Iterator[Any]:
        make = _row_type(self._arrow)
        for batch in self._arrow.to_batches(10_000):
            yield from (make(**row) for row in batch.to_pylist())

    def __getitem__(self, place: Any) -> Any:
        chosen = range(len(self))[place]
        rows = list(_ArrowRows(self._arrow.take(np.array(chosen, int, ndmin=1))))
        return rows if isinstance(place, slice) else rows[0]
