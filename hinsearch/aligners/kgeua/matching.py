"""Greedy matching under the adaptive threshold: the pairs that the next round trains on."""

import numpy as np
from scipy import sparse

from hinsearch.align.scores import MatrixScores, Nodes, Scores
from hinsearch.align.top import blocks, top
from hinsearch.aligners.kgeua.similarity import Anchored

# A left node's match is sought among this many of its best candidates, so that no list of n × n pairs is sorted.
CANDIDATES = 10


def adaptive_threshold(scores: Scores, anchors: Nodes, threshold: float) -> float:
    """Raise `threshold` to the lowest similarity of a known pair, if that is higher."""
    lowest = min(np.take_along_axis(block, anchors[part, 1:], 1).min() for part, block in blocks(scores, anchors[:, 0]))
    return max(threshold, float(lowest))


def greedy_matches(scores: Scores, anchors: Nodes, threshold: float) -> Nodes:
    """`anchors`, and from the most similar down to `threshold`, each pair whose nodes are both still free."""
    candidates = _candidates(Anchored(scores, anchors), threshold)
    matches = dict(anchors.tolist())
    taken = set(matches.values())
    for left, right in np.column_stack(candidates.coords)[np.argsort(-candidates.data, kind="stable")].tolist():
        if left not in matches and right not in taken:
            matches[left] = right
            taken.add(right)
    return np.array(list(matches.items()))


def _candidates(scores: Scores, threshold: float) -> sparse.coo_array:
    reaching = (
        sparse.csr_array(block * (block >= threshold)) for _, block in blocks(scores, np.arange(scores.shape[0]))
    )
    return sparse.vstack([top(MatrixScores(part), CANDIDATES) for part in reaching], format="coo")
