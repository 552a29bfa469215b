"""The best entries in each row of any scores, without holding them all."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from hinsearch.align.scores import Floats, MatrixScores, Nodes, Scores

SCORES_PER_BLOCK = 2**22


def top(scores: Scores, k: int) -> sparse.csr_array:
    """The `k` highest scores of each row, as the stored entries of a matrix. Of tied entries, the first are kept.

    Scores in a sparse matrix give only what that matrix holds, so a row may have fewer than `k`. NaN is left out.
    """
    held = sparse_form(scores)
    if held is not None:
        return _best_stored(held, k)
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


def _reaching(block: Floats, k: int) -> sparse.coo_array:
    """The entries that reach their row's k-th highest."""
    filled = np.where(np.isnan(block), -np.inf, block)
    if 0 < k < block.shape[1]:
        rows, columns = np.nonzero(block >= np.partition(filled, -k, axis=1)[:, [-k]])
    else:
        rows, columns = np.nonzero(~np.isnan(block))
    return sparse.coo_array((block[rows, columns], (rows, columns)), shape=block.shape)


def _best_stored(matrix: sparse.csr_array | sparse.coo_array, k: int) -> sparse.csr_array:
    entries = matrix.tocoo()
    order = np.lexsort((entries.col, -entries.data, entries.row))
    rows = entries.row[order]
    kept = order[(np.arange(len(rows)) - np.searchsorted(rows, rows) < k) & ~np.isnan(entries.data[order])]
    return sparse.csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])), shape=matrix.shape)
