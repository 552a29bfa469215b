"""From scores to the probability that a pair is one entity, also where many nodes have no counterpart.

The candidates of hidden anchors are known to be true or false, so a curve can be fitted to them. But a hidden anchor
always has a counterpart, and would teach too much confidence. So each is scored again as an *orphan*, without its
counterpart, and these false candidates are added in the number that the real nodes without a counterpart call for.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from hinsearch.align.scores import Floats
from hinsearch.aligners.common.pairs import Pairs

BINS_PER_UNIT = 4
# The surest pairs, which show the hidden share, hold this part of the matched hidden anchors, and at least this many.
SUREST_PART, MIN_SUREST = 0.5, 20
# The log-odds are a sum of two broken lines, one for each score, that bend at these points.
KNOTS = -50, -6, -3, -1.5, 0, 1.5, 3, 6, 50
# Slopes stay positive, so that confidence keeps the ranker's order even where the anchors teach nothing.
USUAL_SLOPE, SLOPES = 0.5, (0.05, 3.0)
SLOPE_PENALTY, BIAS_PENALTY = 1.0, 0.1
# Smaller chances would vanish in single precision.
MIN_LOG_ODDS = -70
STEPS = 30
# The odds of staying unmatched, added to every row and column.
SLACK = 0.15
# Pairs with a smaller share of their nodes are no witnesses for others.
PLAUSIBLE = 0.07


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
    """A logistic regression on the two scores. `share` is the part of the true pairs that the hidden anchors are.

    Each orphan's candidates count `caution` times as often as their number calls for.
    """

    def __init__(self, tally: Tally, orphaned: Tally, share: float, caution: float) -> None:
        true = np.r_[tally.hidden, orphaned.hidden]
        weight = caution * _orphan_weight(tally, orphaned, share)
        false = np.r_[tally.touching - tally.hidden, weight * orphaned.touching]
        self._curve = _fit(np.hstack([tally.scores, orphaned.scores]), true, false)

    def chances(self, scores: Floats) -> Floats:
        log_odds = np.full(scores.shape[1], self._curve[0])
        for slope, stretch in zip(self._curve[1:], _stretches(scores), strict=True):
            log_odds += slope * stretch
        return expit(np.maximum(log_odds, MIN_LOG_ODDS)).astype(np.float32)


def scores_of(pairs: Pairs, log_odds: Floats) -> Floats:
    """What confidence is read from: a pair's own log-odds, and the log-odds of its share in the soft matching."""
    return np.array([log_odds, logit(np.clip(soft_matching(pairs, log_odds), 1e-20, 0.999))], np.float32)


def sharpened(pairs: Pairs, chances: Floats, power: float) -> Floats:
    """Raise each node's chances, and that of having none of its candidates, to `power`, and rescale them to a sum of 1.

    Of a pair's two nodes, the one that gives less decides. So no node's chances add up to more than 1.
    """
    raised = chances**power
    left, right = (
        total + np.maximum(1 - before, 0) ** power
        for before, total in zip(pairs.sums(chances), pairs.sums(raised), strict=True)
    )
    return raised / np.maximum(left[pairs.rows], right[pairs.columns])


def hidden_share(tally: Tally, orphaned: Tally, hidden: int, open_nodes: tuple[int, int]) -> float:
    """The share c of the true pairs that are hidden anchors.

    The N surest pairs come from nodes with a counterpart and from nodes without. The H hidden anchors give T of them,
    and T′ as orphans. With M open nodes a side,

        N = T / c + (M − H / c) · T′ / H

    Without the second term, this is Elkan and Noto, "Learning classifiers from only positive and unlabeled data", 2008.
    """
    order = np.argsort(-tally.sureness)
    wanted = max(MIN_SUREST, SUREST_PART * tally.touching[tally.scores[1] > 0].sum())
    bar = tally.sureness[order][np.cumsum(tally.touching[order]) >= wanted].max(initial=-np.inf)
    surest = tally.sureness >= bar
    mistaken = orphaned.touching[orphaned.sureness >= bar].sum()
    labelled = max(tally.touching[surest].sum() - mistaken, 0) + 1
    true = max(tally.pairs[surest].sum() - mistaken * np.mean(open_nodes) / hidden, 0) + 1
    return float(np.clip(labelled / true, hidden / min(open_nodes), 0.99))


def _orphan_weight(tally: Tally, orphaned: Tally, share: float) -> float:
    """Orphans must explain the plausible pairs that nodes with a counterpart do not.

    Counting the nodes without a counterpart would give too many where those have less evidence than the anchors.
    """
    plausible, plausible_orphaned = (each.scores[1] > logit(PLAUSIBLE) for each in (tally, orphaned))
    unexplained = share * tally.pairs[plausible].sum() - tally.touching[plausible].sum()
    return max(unexplained, 0) / (orphaned.touching[plausible_orphaned].sum() + 1)


def _stretches(scores: Floats) -> Iterator[Floats]:
    """For each score and each two neighbouring knots, how much of the way from 0 to the score lies between them."""
    for score, (low, high) in product(scores, pairwise(KNOTS)):
        yield np.clip(score, low, high) - np.clip(0, low, high)


def _fit(scores: Floats, true: Floats, false: Floats) -> Floats:
    """The bias and the slopes that best explain the counts of true and false pairs, with a pull towards plain lines."""
    features = np.array([np.ones(len(true)), *_stretches(scores)])
    slopes = len(features) - 1
    usual, penalty = np.r_[0, [USUAL_SLOPE] * slopes], np.r_[BIAS_PENALTY, [SLOPE_PENALTY] * slopes]

    def loss_and_gradient(curve: Floats) -> tuple[float, Floats]:
        log_odds = curve @ features
        offset = curve - usual
        loss = true @ np.logaddexp(0, -log_odds) + false @ np.logaddexp(0, log_odds) + penalty @ offset**2
        return loss, features @ ((true + false) * expit(log_odds) - true) + 2 * penalty * offset

    return minimize(loss_and_gradient, usual, jac=True, bounds=[(None, None)] + [SLOPES] * slopes).x


def soft_matching(pairs: Pairs, log_odds: Floats) -> Floats:
    """Each pair's share of its two nodes: `u[i] · odds[i, j] · v[j]`, scaled so that no node's shares pass 1.

    Sinkhorn and Knopp, "Concerning nonnegative matrices and doubly stochastic matrices", 1967.
    """
    odds = np.exp(log_odds)
    matrix = pairs.matrix(odds)
    left, right = (np.ones(size, np.float32) for size in pairs.shape)
    backwards = matrix.T
    for _ in range(STEPS):
        left = 1 / (matrix @ right + SLACK)
        right = 1 / (backwards @ left + SLACK)
    return left[pairs.rows] * odds * right[pairs.columns]
