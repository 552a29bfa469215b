"""Matches that names and shared types alone make certain, to start from where anchors are lacking."""

from collections.abc import Sequence

import numpy as np

from hinsearch.aligners.metapath.evidence import Evidence
from hinsearch.aligners.metapath.pairs import Pairs

RIVALS = 10
LEAST_SIMILARITY = 0.5
# A seed is this many times as similar as any other pair of either of its nodes.
LEAD = 1.3


def certain_matches(evidence: Sequence[Evidence], known: Pairs) -> Pairs:
    """Pairs of nodes outside `known` that are alike in some respect, and far ahead of all rivals in their sum."""
    pairs = Pairs.union((marks for piece in evidence for marks in piece.propose(RIVALS)), known.shape)
    total, strongest = np.zeros((2, len(pairs)))
    for piece in evidence:
        similarity = np.nan_to_num(piece.similarity(pairs))
        total, strongest = total + similarity, np.maximum(strongest, similarity)
    left_best, right_best = pairs.maxima(total)
    left_close, _ = pairs.sums(np.float64(1) * (LEAD * total > left_best[pairs.rows]))
    _, right_close = pairs.sums(np.float64(1) * (LEAD * total > right_best[pairs.columns]))
    best = (total == left_best[pairs.rows]) & (total == right_best[pairs.columns])
    alone = (left_close[pairs.rows] == 1) & (right_close[pairs.columns] == 1)
    return pairs[best & alone & (strongest >= LEAST_SIMILARITY) & (pairs.ends_in(known) == 0)]
