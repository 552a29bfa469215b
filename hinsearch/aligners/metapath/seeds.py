"""Matches that the evidence alone makes certain, to start from where anchors are lacking."""

from collections.abc import Sequence

import numpy as np

from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.evidence import Evidence
from hinsearch.aligners.metapath.sources import Sources

RIVALS = 15
MIN_SIMILARITY = 0.5
# A seed is this many times as similar as any other pair of either of its nodes.
LEAD = 1.2
PASSES_WITH_LINKS = 2


def with_seeds(sources: Sources, known: Pairs) -> Pairs:
    """The known anchors, and the pairs that names and shared types make certain.

    Links then get a say. Otherwise all seeds would have near-equal names, and teach that nothing else counts.
    """
    anchors = _with_certain(sources.own, known)
    for _ in range(PASSES_WITH_LINKS if sources.networks and len(anchors) > len(known) else 0):
        anchors = _with_certain(sources.evidence(anchors.matrix()), known)
    return anchors


def _with_certain(evidence: Sequence[Evidence], known: Pairs) -> Pairs:
    """Add the pairs that are alike in some respect, and far ahead of all rivals in the sum of their similarities."""
    pairs = Pairs.union((marks for piece in evidence for marks in piece.propose(RIVALS)), known.shape)
    total, strongest = np.zeros((2, len(pairs)))
    for piece in evidence:
        similarity = np.nan_to_num(piece.similarity(pairs))
        total, strongest = total + similarity, np.maximum(strongest, similarity)
    certain = (strongest >= MIN_SIMILARITY) & (pairs.ends_in(known) == 0)
    for nodes, best in zip((pairs.rows, pairs.columns), pairs.maxima(total), strict=True):
        close = LEAD * total > best[nodes]
        certain &= close & (np.bincount(nodes, close)[nodes] == 1)
    return Pairs.union([known.matrix(), pairs[certain].matrix()], known.shape)
