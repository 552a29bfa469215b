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

from hinsearch.align.pairs import Pairs
from hinsearch.align.scores import Floats
from hinsearch.aligners.metapath.matching import soft_matching

BINS_PER_UNIT = 4
# The surest pairs, which show the labelled share, hold this part of the matched hidden anchors, and at least this many.
SUREST_PART, FEWEST_SUREST = 0.5, 20
# The log-odds are a sum of two broken lines, one for each score, that bend at these points.
KNOTS = np.array([-50, -6, -3, 0, 3, 6, 50])
# Slopes stay positive, so that confidence keeps the ranker's order even where the anchors teach nothing.
USUAL_SLOPE, SLOPES = 0.5, (0.05, 3.0)
PENALTY = 2.0


@dataclass(frozen=True)
class Tally:
    """Candidates, counted in bins of their scores."""

    scores: Floats
    pairs: Floats
    hidden: Floats
    # Nodes that belong to a hidden anchor, halved, so that a hidden anchor counts once.
    touching: Floats

    @classmethod
    def of(cls, pairs: Pairs, scores: Floats, hidden: Pairs) -> "Tally":
        cells = np.round(scores * BINS_PER_UNIT).astype(np.int32)
        _, firsts, bins = np.unique(cells[0] * 2**16 + cells[1], return_index=True, return_inverse=True)
        weights = None, pairs.among(hidden), pairs.ends_in(hidden) / 2
        counts = (np.bincount(bins, weight).astype(np.float64) for weight in weights)
        return cls(cells[:, firsts] / BINS_PER_UNIT, *counts)

    @classmethod
    def pooled(cls, parts: list["Tally"]) -> "Tally":
        counts = np.hstack([(part.pairs, part.hidden, part.touching) for part in parts])
        return cls(np.hstack([part.scores for part in parts]), *counts)

    @property
    def sureness(self) -> Floats:
        return self.scores.sum(axis=0)


class Calibration:
    def __init__(self, tally: Tally, labelled: float) -> None:
        slopes = 2 * (len(KNOTS) - 1)
        start, bounds = [0.0] + [USUAL_SLOPE] * slopes, [(-30.0, 30.0)] + [SLOPES] * slopes
        self._curve = minimize(_surprise, start, (tally, labelled), bounds=bounds).x

    def confidence(self, pairs: Pairs, scores: Floats) -> Floats:
        """Probabilities, of which no node's add up to more than 1."""
        chances = _chances(self._curve, scores).astype(np.float32)
        left, right = (np.maximum(total, 1) for total in pairs.sums(chances))
        return chances / np.maximum(left[pairs.rows], right[pairs.columns])


def scores_of(pairs: Pairs, log_odds: Floats) -> Floats:
    """What confidence is read from: a pair's own log-odds, and the log-odds of its share in the soft matching."""
    return np.array([log_odds, logit(np.clip(soft_matching(pairs, log_odds), 1e-20, 0.999))], np.float32)


def labelled_share(tally: Tally, orphaned: Tally, hidden: int, open_nodes: tuple[int, int]) -> float:
    """The share c of the true pairs that are hidden anchors.

    The N surest pairs come from nodes with a counterpart and from nodes without. The H hidden anchors give T of them,
    and T′ when `orphaned`: scored again without their counterparts. With M open nodes a side,

        N = T / c + (M − H / c) · T′ / H
    """
    order = np.argsort(-tally.sureness)
    wanted = max(FEWEST_SUREST, SUREST_PART * tally.touching[tally.scores[1] > 0].sum())
    bar = tally.sureness[order][np.cumsum(tally.touching[order]) >= wanted].max(initial=-np.inf)
    surest, mistaken = tally.sureness >= bar, orphaned.touching[orphaned.sureness >= bar].sum()
    labelled = max(tally.touching[surest].sum() - mistaken, 0) + 1
    true = max(tally.pairs[surest].sum() - mistaken * np.mean(open_nodes) / hidden, 0) + 1
    return float(np.clip(labelled / true, hidden / min(open_nodes), 0.99))


def _chances(curve: Floats, scores: Floats) -> Floats:
    log_odds = np.full(scores.shape[1], curve[0])
    for score, slopes in zip(scores, curve[1:].reshape(2, -1), strict=True):
        heights = np.r_[0, np.cumsum(slopes * np.diff(KNOTS))]
        log_odds += np.interp(score, KNOTS, heights - np.interp(0, KNOTS, heights))
    return expit(np.maximum(log_odds, -80))


def _surprise(curve: Floats, tally: Tally, labelled: float) -> float:
    """The negative log-likelihood of which pairs are hidden anchors, with a pull towards plain curves."""
    chances = labelled * _chances(curve, tally.scores)
    likelihood = tally.hidden @ np.log(chances) + (tally.pairs - tally.hidden) @ np.log1p(-chances)
    return float(PENALTY * np.sum((curve[1:] - USUAL_SLOPE) ** 2) + 0.1 * curve[0] ** 2 - likelihood)
