"""One plain graph, made from a whole network or from a path's half, for measures that walk freely."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from hinsearch.engine import chains
from hinsearch.engine.arrays import Floats, reduce_rows
from hinsearch.engine.cache import cache_key, versioned
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.network import Network
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import Vector
from hinsearch.model.metapath import Metapath
from hinsearch.support import memory

# The graph holds each edge twice, and so does each matrix derived from it.
BYTES_PER_EDGE = 96


@dataclass(frozen=True)
class WalkGraph:
    edges: Matrix
    directed: bool
    # Where the queries and the results lie among the graph's nodes.
    sources: range
    targets: range
    budget: int
    compiled: bool

    def strengths(self) -> Floats:
        """The total weight of the edges that leave each node."""
        key = cache_key("strengths", self.edges.key)
        return self.edges.cache.array(key, lambda: reduce_rows(np.add, self.edges.rows.data, self.edges.rows.indptr))

    def between_types(self, scorer: Scorer) -> Scorer:
        return _Window(scorer, self.sources, self.targets)


@dataclass(frozen=True)
class _Window(Scorer):
    whole: Scorer
    sources: range
    targets: range

    def scores(self, source: int) -> Vector:
        nodes, values = self.whole.scores(self.sources[source])
        inside = slice(*np.searchsorted(nodes, [self.targets.start, self.targets.stop]))
        return Vector(nodes[inside] - self.targets.start, values[inside])


def of_half(network: Network, path: Metapath) -> WalkGraph:
    """The bipartite graph between a symmetric path's end and its middle, weighted by the number of paths."""
    chain = network.counts(path.half())
    chains.check_range(chain, tiny_matters=True)
    needed = max(chains.entries(chain), chains.cost(chain)) * BYTES_PER_EDGE
    memory.require(needed, "The graph of this path's half", "Use a shorter path or another measure", network.budget)
    half, ends = chains.product(chain), range(network.size(path.source))
    sizes = [len(ends), network.size(path.half()[-1].end.type)]
    return WalkGraph(
        _joined(network, sizes, [(0, 1, half, False)]), False, ends, ends, network.budget, network.compiled
    )


def of_network(network: Network, source: str, target: str) -> WalkGraph:
    """All types and relations together. A relation that is not directed leads both ways.

    Guessed links count only from one type to another.
    """
    kinds = list(network.schema.types)
    relations = [r for r in network.schema.relations.values() if source != target or r.name not in network.guessed]
    needed = sum(network.edge_count(relation.name) for relation in relations) * BYTES_PER_EDGE
    memory.require(needed, "A walk on the whole graph", "Give a path", network.budget)
    sizes = [network.size(kind) for kind in kinds]
    blocks = [
        (kinds.index(r.source), kinds.index(r.target), network.adjacency(r), r.directed or r.symmetric)
        for r in relations
    ]
    spans = {kind: range(end - size, end) for kind, size, end in zip(kinds, sizes, accumulate(sizes), strict=True)}
    directed = any(relation.directed for relation in relations)
    edges = _joined(network, sizes, blocks)
    return WalkGraph(edges, directed, spans[source], spans[target], network.budget, network.compiled)


def _joined(network: Network, sizes: list[int], blocks: list[tuple[int, int, Matrix, bool]]) -> Matrix:
    """One square matrix of blocks, each given by its row, its column, its matrix and whether it goes in as it is."""

    def build() -> Any:
        from scipy import sparse

        grid = [[sparse.csr_array((height, width)) for width in sizes] for height in sizes]
        for row, column, matrix, as_it_is in blocks:
            grid[row][column] += matrix.scipy()
            if not as_it_is:
                grid[column][row] += matrix.scipy().T
        return sparse.block_array(grid, format="csr")

    parts = [(row, column, matrix.key, as_it_is) for row, column, matrix, as_it_is in blocks]
    return Matrix(network.cache, cache_key("joined", versioned("sizes", sizes), parts), build)
