"""The similarity of a left and a right node: the cosine of their vectors, plus the matched neighbours they share."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Problem, Side
from hinsearch.align.scores import Floats, Nodes, Scores, blocks
from hinsearch.aligners.common.shortlist import SparseFactorScores

# The bounds of a weighted mean of a cosine and a share.
LOWEST, HIGHEST = -1.0, 1.0


@dataclass(frozen=True)
class Blend(Scores):
    """`alpha · first + (1 − alpha) · second`."""

    first: Scores
    second: Scores
    alpha: float

    @property
    def shape(self) -> tuple[int, int]:
        return self.first.shape

    def block(self, rows: Nodes) -> Floats:
        return self.alpha * self.first.block(rows) + (1 - self.alpha) * self.second.block(rows)

    def transposed(self) -> "Blend":
        return Blend(self.first.transposed(), self.second.transposed(), self.alpha)


@dataclass(frozen=True)
class Anchored(Scores):
    """`scores`, except that a node with a known counterpart scores highest with it and lowest with all others."""

    scores: Scores
    anchors: Nodes

    @property
    def shape(self) -> tuple[int, int]:
        return self.scores.shape

    def block(self, rows: Nodes) -> Floats:
        counterpart = np.full(self.shape[0], -1)
        counterpart[self.anchors[:, 0]] = self.anchors[:, 1]
        known = np.flatnonzero(counterpart[rows] >= 0)
        block = self.scores.block(rows)
        block[known] = block[:, self.anchors[:, 1]] = LOWEST
        block[known, counterpart[rows[known]]] = HIGHEST
        return block

    def transposed(self) -> "Anchored":
        return Anchored(self.scores.transposed(), self.anchors[:, ::-1])


def structural_similarity(problem: Problem, pairs: Nodes) -> SparseFactorScores:
    """Sum, over the `pairs` that both nodes have an edge with, the mean of the pair's influence on the two."""
    left_influence, left_related = _influence(problem.left, pairs[:, 0])
    right_influence, right_related = _influence(problem.right, pairs[:, 1])
    return SparseFactorScores(
        sparse.hstack([left_influence, left_related], format="csr", dtype=np.float32) / 2,
        sparse.hstack([right_related, right_influence], format="csr", dtype=np.float32),
    )


def _influence(side: Side, matched: Nodes) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Nodes by `matched` nodes: the edges between the two over the latter's neighbours, and whether there are any."""
    edges = side.adjacency(directed=True)
    edges = (edges + edges.T)[:, matched]
    related = edges.sign()
    return edges @ sparse.diags_array(1 / np.maximum(related.sum(axis=0), 1)), related


def scaled(scores: SparseFactorScores, per_node: bool) -> SparseFactorScores:
    """Divide by the largest score, or by the geometric mean of the largest in the row and in the column."""
    factors = []
    for direction in (scores, scores.transposed()):
        largest = np.concatenate([block.max(axis=1) for _, block in blocks(direction, np.arange(direction.shape[0]))])
        if not per_node:
            largest = np.full_like(largest, largest.max())
        factors.append(sparse.diags_array(1 / np.sqrt(np.where(largest > 0, largest, 1))) @ direction.left)
    return SparseFactorScores(*factors)
