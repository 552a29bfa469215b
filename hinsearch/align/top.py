"""The best entries in each row of any scores, without holding them all.

The engine's `cut` serves one query, and drops scores of 0 and below. An aligner's scores may be negative or NaN.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from hinsearch.align.scores import Floats, MatrixScores, Nodes, Scores
from hinsearch.engine.arrays import spans
from hinsearch.engine.order import Pairs, Top, first_pairs

SCORES_PER_BLOCK = 2**22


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
    order, counts = np.lexsort((entries.col, -entries.data, entries.row)), np.minimum(np.diff(matrix.indptr), k)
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
