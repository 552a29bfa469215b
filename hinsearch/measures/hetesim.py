"""HeteSim."""

from typing import Any

import numpy as np

from hinsearch.engine import chains
from hinsearch.engine.arrays import inverse
from hinsearch.engine.factors import Factors, Normaliser
from hinsearch.engine.matrix import Matrix, diagonal, scale_rows
from hinsearch.engine.network import Network
from hinsearch.measures.base import PathMeasure
from hinsearch.model.metapath import NEAR, Metapath


class HeteSim(PathMeasure):
    """Relevance between nodes of any two types: how alike the places are where walks from both ends meet.

        the cosine of the distributions that walks from x and from y reach in the path's middle

    With an odd number of steps, each edge of the middle step becomes a node, joined to both its ends with weight √w.
    Two authors whose papers are spread over venues in the same proportions score 1, however many each wrote.

    Shi, Kong, Yu, Xie and Wu, "Relevance Search in Heterogeneous Networks", EDBT 2012.
    """

    def factors(self, network: Network, path: Metapath) -> Factors:
        if len(path) % 2 and path.steps[len(path) // 2].relation.name in network.guessed:
            # The ends of a guessed link are one thing, so the walks meet there.
            back = network.walks(path.reversed().half()) or [
                diagonal(network.cache, path.target, np.ones(network.size(path.target)))
            ]
            return Factors(network.walks(path.steps[: len(path) // 2 + 1]), back, Normaliser.COSINE, len(path) // 2 + 1)
        if len(path) == 1:
            return _one_step(network.step(path.steps[0]))
        left, right = network.walks(path.half()), network.walks(path.reversed().half())
        if len(path) % 2:
            middle = network.step(path.steps[len(path) // 2])
            left.append(middle.derive("sources by edges", lambda matrix: _by_edges(matrix, 0)).transitions)
            right.append(middle.derive("targets by edges", lambda matrix: _by_edges(matrix, 1)).transitions)
        return Factors(left, right, Normaliser.COSINE)

    def searched_factors(self, network: Network, path: Metapath) -> Factors:
        """An edge belongs to one node at either end. So the walks can meet without a column for each edge."""
        if len(path) == 1 or len(path) % 2 == 0 or path.uses([*network.guessed, NEAR]):
            return self.factors(network, path)
        halves = network.walks(path.half()), network.walks(path.reversed().half())
        if not all(chains.worth_building(half, network.budget) for half in halves):
            return self.factors(network, path)
        roots = network.step(path.steps[len(path) // 2]).derive("roots", lambda matrix: matrix.sqrt())
        onto, back = roots.transitions, roots.transposed.transitions
        meeting = onto.derive("meeting", lambda matrix: matrix.multiply(back.scipy().T))
        left, right = (_unit(chains.product(half), edges) for half, edges in zip(halves, (onto, back), strict=True))
        return Factors([left, meeting, right.transposed])


def _unit(half: Matrix, edges: Matrix) -> Matrix:
    """Each row of a half, divided by the norm that it would have after one more step, onto the edges."""

    def divide(rows: Any) -> Any:
        return scale_rows(rows, inverse(np.sqrt(rows.power(2) @ edges.squared_norms())))

    return half.derive(f"unit on {edges.key}", divide, by_row=True)


def _one_step(step: Matrix) -> Factors:
    """The cosine is then w / √(x's total weight · y's total weight), which a node outside the store can have too."""
    sources = step.derive(
        "by root of sum", lambda rows: scale_rows(rows, inverse(rows.sum(axis=1)) ** 0.5), by_row=True
    )
    totals = np.bincount(step.rows.indices, step.rows.data, step.rows.width).astype(np.float64)
    return Factors([sources], [diagonal(step.cache, step.key, inverse(totals) ** 0.5)])


def _by_edges(matrix: Any, axis: int) -> Any:
    """The nodes along one axis of a matrix, by its entries."""
    ends = matrix.tocoo().coords[axis]
    return type(matrix)((np.sqrt(matrix.data), (ends, np.arange(matrix.nnz))), shape=(matrix.shape[axis], matrix.nnz))
