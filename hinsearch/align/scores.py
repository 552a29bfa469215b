"""What an aligner returns: a score for each pair, in a form that need not be n × n. And the best of those scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hinsearch.engine.arrays import spans
from hinsearch.engine.order import Pairs, Top, first_pairs

Floats = NDArray[np.floating[Any]]
Nodes = NDArray[np.integer[Any]]
# Scores the pairs (left[i], right[i]) from 0 to 1, with NaN where it cannot tell.
PairScorer = Callable[[Nodes, Nodes], Floats]
SCORES_PER_BLOCK = 2**22


class Scores(ABC):
    """Left nodes by right nodes. Higher is likelier."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def block(self, rows: Nodes) -> Floats:
        """The scores of some left nodes against every right node."""

    @abstractmethod
    def transposed(self) -> "Scores":
        """The scores from right to left."""


@dataclass(frozen=True)
class MatrixScores(Scores):
    """Scores held in a matrix, dense or sparse. A pair that a sparse matrix lacks scores 0."""

    matrix: Floats | sparse.csr_array

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], self.matrix.shape[1]

    def block(self, rows: Nodes) -> Floats:
        block = self.matrix[rows]
        return block if isinstance(block, np.ndarray) else block.toarray()

    def transposed(self) -> "MatrixScores":
        return MatrixScores(self.matrix.T if isinstance(self.matrix, np.ndarray) else self.matrix.T.tocsr())


@dataclass(frozen=True)
class FactorScores(Scores):
    """Scores `left @ right.T`, such as the cosines of two sets of unit vectors."""

    left: Floats
    right: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    def block(self, rows: Nodes) -> Floats:
        return self.left[rows] @ self.right.T

    def transposed(self) -> "FactorScores":
        return FactorScores(self.right, self.left)


@dataclass(frozen=True)
class ExplainedScores(MatrixScores):
    """Candidate pairs scored by confidence: the probability that the two nodes are one entity."""

    matrix: sparse.csr_array
    # For each kind of evidence, the log-odds that it adds to each candidate pair. Above 0, it speaks for the pair.
    evidence: Mapping[str, sparse.csr_array] = field(default_factory=dict)
    # What the user should know about the result, in plain sentences.
    notes: Sequence[str] = ()


def top(scores: Scores, k: int) -> sparse.csr_array:
    """The `k` highest scores of each row, as the stored entries of a matrix. Of tied entries, the first are kept.

    Scores in a sparse matrix give only what that matrix holds, so a row may have fewer than `k`. NaN is left out.
    """
    held = sparse_form(scores)
    if held is not None:
        return _best_stored(held, k)
    k = min(k, scores.shape[1])
    parts = [_best_stored(_reaching(block, k), k) for _, block in blocks(scores, np.arange(scores.shape[0]))]
    return sparse.vstack([sparse.csr_array((0, scores.shape[1])), *parts], format="csr")


def sparse_form(scores: Scores) -> sparse.csr_array | None:
    """The sparse matrix that holds the scores, if there is one."""
    return scores.matrix if isinstance(scores, MatrixScores) and not isinstance(scores.matrix, np.ndarray) else None


def blocks(scores: Scores, rows: Nodes) -> Iterator[tuple[slice, Floats]]:
    """Dense blocks of bounded size, each with the part of `rows` that it covers."""
    step = max(1, SCORES_PER_BLOCK // max(scores.shape[1], 1))
    for start in range(0, len(rows), step):
        yield slice(start, start + step), scores.block(rows[start : start + step])


def ranked(matrix: sparse.csr_array, k: int) -> Pairs:
    """The `k` best entries of each row, in order. Equal scores come in the order of their nodes in the store."""
    entries = matrix.tocoo(copy=False)
    order = np.lexsort((entries.col, -entries.data, entries.row))
    counts = np.minimum(np.diff(matrix.indptr), k)
    best = order[spans(matrix.indptr[:-1], counts)]
    return first_pairs(np.arange(len(counts)), Top(counts, entries.col[best], entries.data[best]), k)


def _reaching(block: Floats, k: int) -> sparse.csr_array:
    """The entries that reach their row's k-th highest."""
    kth = np.partition(np.where(np.isnan(block), -np.inf, block), -k, axis=1)[:, [-k]] if k else np.inf
    rows, columns = np.nonzero(block >= kth)
    return sparse.csr_array((block[rows, columns], (rows, columns)), shape=block.shape)


def _best_stored(matrix: sparse.csr_array, k: int) -> sparse.csr_array:
    best = ranked(matrix, k)
    best = best[~np.isnan(best["score"])]
    return sparse.csr_array((best["score"], (best["source"], best["target"])), shape=matrix.shape)
