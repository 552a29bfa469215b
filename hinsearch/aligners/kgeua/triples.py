"""The edges of both networks as (head, relation, tail) triples, their positive expansion, and negative triples.

Left nodes keep their numbers, and right nodes follow them. Relations are numbered after all nodes,
so that one table holds every vector.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Problem
from hinsearch.align.scores import Floats, Nodes, Scores, top

HEAD, TAIL = 0, 2


def network_triples(problem: Problem) -> Nodes:
    """One row for each edge. Each link of each side is a relation of its own."""
    nodes = problem.left.size + problem.right.size
    links = [(link, 0) for link in problem.left.links] + [(link, problem.left.size) for link in problem.right.links]
    blocks = []
    for relation, (link, first_node) in enumerate(links, nodes):
        heads, tails = (link.matrix if link.directed else link.matrix + link.matrix.T).nonzero()
        block = np.column_stack([heads + first_node, np.full(len(heads), relation), tails + first_node])
        blocks.append(block[heads != tails])
    return np.vstack(blocks).astype(np.int32)


def joint_numbers(problem: Problem, pairs: Nodes) -> Nodes:
    """Pairs (left node, right node), numbered as in the triples."""
    return pairs + np.array([0, problem.left.size])


def expand(triples: Nodes, pairs: Nodes, nodes: int) -> Nodes:
    """Add, for each end of an edge that is in one of `pairs`, the same edge with that node's counterpart."""
    counterpart = np.full(nodes, -1)
    counterpart[pairs] = pairs[:, ::-1]
    blocks = [triples]
    for end in (HEAD, TAIL):
        swapped = triples[counterpart[triples[:, end]] >= 0]
        swapped[:, end] = counterpart[swapped[:, end]]
        blocks.append(swapped)
    return np.vstack(blocks)


def neighbours(triples: Nodes, nodes: int) -> sparse.csr_array:
    """Which nodes a triple joins, in either direction."""
    joined = sparse.csr_array((np.ones(len(triples)), (triples[:, HEAD], triples[:, TAIL])), shape=(nodes, nodes))
    return sparse.csr_array(joined + joined.T > 0, dtype=np.float32)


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
