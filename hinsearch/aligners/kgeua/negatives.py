"""Negative triples: one end of an edge is kept, and the other is replaced by a node of the kept end's network."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hinsearch.align.scores import Floats, Nodes, Scores
from hinsearch.align.top import top
from hinsearch.aligners.kgeua.triples import HEAD, TAIL


@dataclass(frozen=True)
class StrangerCosines(Scores):
    """The cosines among the nodes of one network, with NaN for a node with itself or with a neighbour."""

    vectors: Floats
    neighbours: sparse.csr_array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.vectors), len(self.vectors)

    def block(self, rows: Nodes) -> Floats:
        cosines = self.vectors[rows] @ self.vectors.T
        cosines[self.neighbours[rows].nonzero()] = np.nan
        cosines[np.arange(len(rows)), rows] = np.nan
        return cosines

    def transposed(self) -> "StrangerCosines":
        return self


class NegativeSampler:
    """Draws from the `near` nodes most like the kept end that have no edge to it, or from all if `near` is 0."""

    def __init__(self, vectors: Floats, neighbours: sparse.csr_array, left_size: int, near: int) -> None:
        sides = [slice(0, left_size), slice(left_size, len(vectors))]
        # Node v draws from pool[first[v] : first[v] + count[v]].
        if near:
            found = [top(StrangerCosines(vectors[side], neighbours[side, side]), near) for side in sides]
            table = sparse.block_diag(found, format="csr")
            self._pool, self._first, self._count = table.indices, table.indptr[:-1], np.diff(table.indptr)
        else:
            sizes = [left_size, len(vectors) - left_size]
            self._pool = np.arange(len(vectors))
            self._first, self._count = np.repeat([0, left_size], sizes), np.repeat(sizes, sizes)

    def corrupt(self, triples: Nodes, each: int, random: np.random.Generator) -> Nodes:
        """`each` negatives with a new tail and `each` with a new head, for each triple whose kept end has a pool."""
        blocks = []
        for kept, replaced in ((HEAD, TAIL), (TAIL, HEAD)):
            block = np.repeat(triples[self._count[triples[:, kept]] > 0], each, axis=0)
            nodes = block[:, kept]
            draws = (random.random(len(block)) * self._count[nodes]).astype(np.int64)
            block[:, replaced] = self._pool[self._first[nodes] + draws]
            blocks.append(block)
        return np.vstack(blocks)
