"""How well scores rank the true pairs, and how well an assignment agrees with them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from hinsearch.align.scores import Nodes, Scores, blocks, sparse_form
from hinsearch.engine.arrays import Mask
from hinsearch.errors import QueryError


def ranking_metrics(scores: Scores, truth: Nodes, ks: Sequence[int] = (1, 10, 30)) -> dict[str, float]:
    """Figures from 0 to 1 for the true pairs, one (left, right) in each row of `truth`.

    With r the rank of the counterpart among all n nodes of the other side, these are means over both directions:

        hits@k          r ≤ k
        mrr             1 / r, which is also MAP where each node has one counterpart
        auc             (n − r) / (n − 1)
        hit_precision   (n − r + 1) / n

    `accuracy` is the share of pairs that come first in both directions. A node's other true counterparts are no rivals.

    Shu et al., "User identity linkage across online social networks: a review", SIGKDD Explorations 2017.
    """
    if not len(truth):
        raise QueryError("There are no true pairs to evaluate against.")
    rank = np.array([_filtered_ranks(scores, truth), _filtered_ranks(scores.transposed(), truth[:, ::-1])])
    size = np.array(scores.shape)[::-1, np.newaxis]
    per_pair = {
        **{f"hits@{k}": rank <= k for k in ks},
        "accuracy": (rank == 1).all(axis=0),
        "mrr": 1 / rank,
        "auc": 1 - (rank - 1) / np.maximum(size - 1, 1),
        "hit_precision": (size - rank + 1) / size,
    }
    return {name: float(values.mean()) for name, values in per_pair.items()}


def ranks(scores: Scores, truth: Nodes) -> Nodes:
    """The rank of each true right node in its left node's row, from 1. Every tie, and every NaN, ranks ahead of it."""
    rows, columns = truth.T
    held = sparse_form(scores)
    if held is not None:
        return scores.shape[1] - _stored_below(held[rows], columns)
    below = np.zeros(len(truth), np.int64)
    for part, block in blocks(scores, rows):
        below[part] = (block < np.take_along_axis(block, columns[part, np.newaxis], axis=1)).sum(axis=1)
    return scores.shape[1] - below


def assignment_metrics(assigned: Nodes, truth: Nodes) -> dict[str, float]:
    """Precision, recall and F1 of assigned pairs. Those that touch no true pair cannot be judged, and are left out."""
    judged = assigned[touching(assigned, truth)]
    right = len(set(map(tuple, judged.tolist())) & set(map(tuple, truth.tolist())))
    return {
        "precision": right / max(len(judged), 1),
        "recall": right / max(len(truth), 1),
        "f1": 2 * right / max(len(judged) + len(truth), 1),
    }


def touching(pairs: Nodes, others: Nodes) -> Mask:
    """Which pairs share a node with one of the `others`."""
    return np.isin(pairs[:, 0], others[:, 0]) | np.isin(pairs[:, 1], others[:, 1])


def _filtered_ranks(scores: Scores, truth: Nodes) -> Nodes:
    """The ranks, less the true counterparts of the same node that rank ahead or tie."""
    rank = ranks(scores, truth)
    keys = truth[:, 0].astype(np.int64) * (scores.shape[1] + 1) + rank
    ordered = np.sort(keys)
    return rank + 1 - (np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys - rank))


def _stored_below(matrix: sparse.csr_array, columns: Nodes) -> Nodes:
    """How many scores in each row are under that of the row's given column, with the absent ones as 0."""
    count, width = matrix.shape
    true_scores = matrix[np.arange(count), columns]
    entries = matrix.tocoo()
    stored = np.bincount(entries.row[entries.data < true_scores[entries.row]], minlength=count)
    return stored + (true_scores > 0) * (width - np.diff(matrix.indptr))
