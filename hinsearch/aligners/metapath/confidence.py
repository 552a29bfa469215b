"""From scores to the probability that a pair is one entity, also where many nodes have no counterpart.

A hidden anchor always has a counterpart, so its own candidates would teach too much confidence. Instead, all
candidates are examples, and the hidden anchors are a labelled sample of the true pairs among them:

    P(hidden anchor | scores) = labelled share · P(same entity | scores)

Elkan and Noto, "Learning classifiers from only positive and unlabeled data", KDD 2008.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from hinsearch.align.scores import Floats
from hinsearch.aligners.metapath.pairs import Pairs

BINS_PER_UNIT = 4
# The surest pairs, which show the labelled share, hold this part of the hidden anchors, and at least this many.
SUREST_PART, FEWEST_SUREST = 0.2, 40
# Slopes stay positive, so that confidence keeps the ranker's order even where the anchors teach nothing.
SLOPES = (0.02, 3.0)
PENALTY = 0.1


@dataclass(frozen=True)
class Tally:
    """One chain's candidates, counted in bins of their scores."""

    scores: Floats
    pairs: Floats
    hidden: Floats
    # Nodes that belong to a hidden anchor, halved, so that a hidden anchor counts once.
    touching: Floats


def scores_of(log_odds: Floats, shares: Floats) -> Floats:
    """What confidence is read from: a pair's own log-odds, and how it fares against its rivals."""
    return np.array([log_odds, logit(np.clip(shares, 1e-20, 0.999))], np.float32)


def tally(pairs: Pairs, scores: Floats, hidden: Pairs) -> Tally:
    cells = np.round(scores * BINS_PER_UNIT).astype(np.int32)
    _, firsts, bins = np.unique(cells[0] * 2**16 + cells[1], return_index=True, return_inverse=True)
    counts = (np.bincount(bins, weights) for weights in (None, pairs.among(hidden), pairs.ends_in(hidden) / 2))
    return Tally(cells[:, firsts] / BINS_PER_UNIT, *counts)


class Calibration:
    def __init__(self, tallies: list[Tally], least_labelled: float) -> None:
        """`least_labelled` is the labelled share if every node of the smaller side has a counterpart."""
        scores = np.hstack([part.scores for part in tallies])
        pairs, hidden, touching = np.hstack([(part.pairs, part.hidden, part.touching) for part in tallies])
        labelled = float(np.clip(_labelled_share(scores, pairs, touching), least_labelled, 0.99))
        start, bounds = [0.5, 0.5, 0.0], [SLOPES, SLOPES, (-30, 30)]
        self._curve = minimize(_surprise, start, (scores, pairs, hidden, labelled), bounds=bounds).x

    def confidence(self, pairs: Pairs, scores: Floats) -> Floats:
        """Probabilities, of which no node's add up to more than 1."""
        chances = _chances(self._curve.astype(np.float32), scores)
        left, right = (np.maximum(total, 1).astype(np.float32) for total in pairs.sums(chances))
        return chances / np.maximum(left[pairs.rows], right[pairs.columns])


def _labelled_share(scores: Floats, pairs: Floats, touching: Floats) -> float:
    """The share of hidden anchors among the nodes of the surest pairs, which are taken to have counterparts."""
    order = np.argsort(-scores.sum(axis=0), kind="stable")
    seen = np.cumsum(touching[order])
    surest = order[: np.searchsorted(seen, max(FEWEST_SUREST, SUREST_PART * touching[scores[1] > 0].sum())) + 1]
    return (touching[surest].sum() + 1) / (pairs[surest].sum() + 1)


def _chances(curve: Floats, scores: Floats) -> Floats:
    return expit(np.maximum(curve[0] * scores[0] + curve[1] * scores[1] + curve[2], -80))


def _surprise(curve: Floats, scores: Floats, pairs: Floats, hidden: Floats, labelled: float) -> float:
    """The negative log-likelihood of which pairs are hidden anchors."""
    chances = labelled * _chances(curve, scores)
    return PENALTY * float(curve @ curve) - float(hidden @ np.log(chances) + (pairs - hidden) @ np.log1p(-chances))
