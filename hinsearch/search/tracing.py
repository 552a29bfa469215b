"""Find the metapaths that join a node to some others, by spreading from both ends until the halves meet."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from hinsearch.engine.network import Network, memoize
from hinsearch.engine.query import Source
from hinsearch.engine.sparse import CSR, Vector
from hinsearch.model.metapath import Metapath, Step, enumerate_paths, steps_from
from hinsearch.search.candidates import appeal

# For each node and each number of steps: the halves that are followed, and the edges that they may cross.
MAX_HALVES = 400
MAX_EDGES = 20_000_000
# For each other node and each length.
MAX_MEETINGS = 200


class Half(NamedTuple):
    """Some steps from a node, and the unit vector of the path counts at their end."""

    steps: tuple[Step, ...]
    end: str
    counts: Vector


def few_paths(network: Network, source: str, target: str, max_steps: int, most: int) -> list[Metapath] | None:
    """All the schema's paths between two types, or None if there are more than `most`."""
    paths = list(islice(enumerate_paths(network.schema, source, target, max_steps), most + 1))
    return paths if len(paths) <= most else None


def trace(
    network: Network, kind: str, source: Source, target: str, others: Sequence[int], max_steps: int
) -> list[Metapath]:
    """Paths from a node to others: first those that reach most of them, and among these the strongest.

    A path's strength is the cosine of its two halves' counts, discounted for its length.
    """
    near = _halves(network, kind, source, (max_steps + 1) // 2)
    reached: Counter[Metapath] = Counter()
    strength: defaultdict[Metapath, float] = defaultdict(float)
    for other in others:
        far = _halves(network, target, Source([other]), max_steps // 2)
        for length in range(1, max_steps + 1):
            for path, cosine in _meetings(network, near[(length + 1) // 2], far[length // 2]):
                reached[path] += 1
                strength[path] += cosine * appeal(path)
    return sorted(reached, key=lambda path: (-reached[path], -strength[path]))


def _halves(network: Network, kind: str, source: Source, depth: int) -> list[list[Half]]:
    """The halves of each length from 0. Where there are too many, the narrow ones are kept, since they say most."""
    leaving = _leaving(network)
    levels = [[Half((), kind, _unit(Vector(np.array(source.members, int), np.ones(len(source.members)))))]]
    if source.outsider:
        levels.append([Half((step,), step.end.type, _unit(links)) for step, links in source.outsider.links.items()])
    while len(levels) <= depth:
        moves = [
            (edges, half, step, rows)
            for half in levels[-1]
            for step, rows in leaving[half.end]
            if (edges := int((rows.indptr[half.counts.nodes + 1] - rows.indptr[half.counts.nodes]).sum()))
        ]
        moves.sort(key=lambda move: move[0])
        within = np.searchsorted(np.cumsum([move[0] for move in moves]), MAX_EDGES)
        levels.append(
            [
                Half((*half.steps, step), step.end.type, _unit(rows.spread(half.counts)))
                for _, half, step, rows in moves[: min(int(within), MAX_HALVES)]
            ]
        )
    return levels


@memoize
def _leaving(network: Network) -> dict[str, list[tuple[Step, CSR]]]:
    schema = network.schema
    return {kind: [(step, network.step(step).rows) for step in steps_from(schema, kind)] for kind in schema.types}


def _unit(vector: Vector) -> Vector:
    return Vector(vector.nodes, vector.values / np.linalg.norm(vector.values))


def _meetings(network: Network, near: Sequence[Half], far: Sequence[Half]) -> Iterator[tuple[Metapath, float]]:
    if not near or not far:
        return
    sizes = {kind: network.size(kind) for kind in dict.fromkeys(half.end for half in (*near, *far))}
    cosines = (_stacked(near, sizes) @ _stacked(far, sizes).T).tocoo()
    for entry in np.lexsort((cosines.col, cosines.row, -cosines.data))[:MAX_MEETINGS]:
        back = (step.reversed() for step in reversed(far[cosines.col[entry]].steps))
        yield Metapath((*near[cosines.row[entry]].steps, *back)), cosines.data[entry]


def _stacked(halves: Sequence[Half], sizes: dict[str, int]) -> Any:
    """A row for each half, and a column for each node of any type."""
    from scipy.sparse import csr_array

    offsets = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
    columns = np.concatenate([half.counts.nodes + offsets[half.end] for half in halves])
    starts = np.cumsum([0, *(len(half.counts.nodes) for half in halves)])
    values = np.concatenate([half.counts.values for half in halves])
    return csr_array((values, columns, starts), shape=(len(halves), sum(sizes.values())))
