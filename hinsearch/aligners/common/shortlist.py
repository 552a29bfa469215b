"""For aligners that judge one pair at a time: the pairs that are worth judging, to learn from and to score."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from hinsearch.align.candidates import part_of
from hinsearch.align.problem import Problem, Side, marks, require_at_least, without_loops
from hinsearch.align.scores import Floats, MatrixScores, Nodes, Scores, top
from hinsearch.aligners.common.neural import Model, Negatives, cross_entropy, fit, torch
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.common.products import rarity_weighted
from hinsearch.support.progress import track

BATCH = 64
PAIRS_AT_ONCE = 2048


@dataclass(frozen=True)
class SparseFactorScores(Scores):
    """Scores `left @ right.T` of sparse rows."""

    left: sparse.csr_array
    right: sparse.csr_array

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[0]

    def block(self, rows: Nodes) -> Floats:
        return (self.right @ self.left[rows].T).T.toarray()

    def transposed(self) -> SparseFactorScores:
        return SparseFactorScores(self.right, self.left)


def tfidf(left: sparse.csr_array, right: sparse.csr_array) -> SparseFactorScores:
    weighted = rarity_weighted(left, right)
    return SparseFactorScores(weighted.left, weighted.right)


def best(scores: Scores, k: int) -> sparse.csr_array:
    """The `k` highest scores of each row, if they are above 0."""
    found = top(scores, k)
    return found * (found > 0)


class Shortlist:
    """The `k` best candidates of each node by a first, cheap score."""

    def __init__(self, problem: Problem, first: Scores, k: int, random: np.random.Generator) -> None:
        require_at_least(1, candidates=k)
        left, right = problem.open_nodes()
        among = part_of(first, left, right)
        rows, columns = (best(among, k) + best(among.transposed(), k).T).nonzero() if min(among.shape) else ([], [])
        self.pairs = Pairs(left[rows].astype(np.int32), right[columns].astype(np.int32), problem.shape)

        anchors = problem.anchors
        listed = best(part_of(first, anchors[:, 0], np.arange(problem.right.size)), k).sign()
        true = marks(np.column_stack([np.arange(len(anchors)), anchors[:, 1]]), listed.shape)
        # An anchor that the first score misses would teach that a poor first score speaks for a pair.
        found = (listed * true).sum(axis=1) > 0
        kept = np.flatnonzero(found if found.any() else ~found)
        self._anchors = anchors[kept]
        self._rivals = (listed > true)[kept]
        self._negatives = Negatives(np.ones(problem.right.size), random)
        self._random = random

    def examples(self, count: int) -> tuple[Nodes, Nodes]:
        """The rows and the columns of `count` anchors, followed by as many wrong candidates of the same left nodes."""
        drawn = self._random.integers(len(self._anchors), size=count)
        rows, columns = self._anchors[drawn].T
        return np.r_[rows, rows], np.r_[columns, self._negatives.rivals(self._rivals, drawn)]

    def scored(self, judge: Callable[[Nodes, Nodes], Floats]) -> MatrixScores:
        """The candidates with the scores that `judge` gives to rows and columns. All other pairs score 0."""
        scores = np.zeros(len(self.pairs))
        for start in track(range(0, len(scores), PAIRS_AT_ONCE), "Judging pairs"):
            part = slice(start, start + PAIRS_AT_ONCE)
            scores[part] = judge(self.pairs.rows[part], self.pairs.columns[part])
        return MatrixScores(sparse.csr_array((scores, (self.pairs.rows, self.pairs.columns)), shape=self.pairs.shape))

    def classified(
        self, model: Model, logits: Callable[[Nodes, Nodes], torch.Tensor], steps: int, rate: float
    ) -> MatrixScores:
        """Train a model to tell anchors from their rivals, and score the candidates by its probabilities."""
        fit(model.parameters(), lambda _: cross_entropy(*logits(*self.examples(BATCH)).chunk(2)), steps, rate)
        with torch.no_grad():
            return self.scored(lambda rows, columns: expit(logits(rows, columns).double().numpy()))


def best_matches(problem: Problem, first: Scores) -> sparse.csr_array:
    """Marks the anchors, and the pairs of other nodes that are each other's best candidate."""
    left, right = problem.open_nodes()
    among = part_of(first, left, right)
    rows, columns = (best(among, 1) * best(among.transposed(), 1).T).nonzero()
    return marks(np.vstack([problem.anchors, np.column_stack([left[rows], right[columns]])]), problem.shape)


def closest_friends(side: Side, k: int) -> sparse.csr_array:
    """Marks each node's `k` heaviest links."""
    weights = sum((link.matrix + link.matrix.T for link in side.links), sparse.csr_array((side.size, side.size)))
    return best(MatrixScores(sparse.csr_array(without_loops(weights))), k).sign()
