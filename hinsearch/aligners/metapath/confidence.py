"""From scores to the probability that a pair is one entity, also where many nodes have no counterpart.

The candidates of hidden anchors are known to be true or false, so a curve can be fitted to them. But a hidden anchor
always has a counterpart, and would teach too much confidence. So each is scored again as an *orphan*, without its
counterpart, and these false candidates are added in the number that the real nodes without a counterpart call for.

How well it is calibrated
-------------------------
`python -m benchmarks.names` sorts the guesses into bands of confidence. Each cell gives their mean confidence, the
share of them that is true, and their number. F1 is that of the guesses with a confidence of 0.5 or more. All these sets
were seen while the settings were chosen.

Abt-Buy is the products of two shops, from the Leipzig benchmark of Köpcke, Thor and Rahm. The handles are those of US
officials on Twitter and Facebook. A row says how many of the pairs were known. In those marked "partly", each table has
lost another 30% of its rows, so that many rows have no counterpart.

Tables                F1     from 0.1         from 0.3         from 0.5         from 0.7         from 0.9
Abt-Buy, 0%           0.968  0.18/0.23 (137)  0.38/0.50 (26)   0.60/0.81 (21)   0.82/0.96 (28)   1.00/1.00 (989)
Abt-Buy, 20%          0.971  0.19/0.23 (62)   0.39/0.51 (30)   0.60/0.86 (20)   0.82/0.96 (25)   0.99/1.00 (787)
Abt-Buy, partly, 0%   0.888  0.17/0.30 (104)  0.40/0.56 (33)   0.60/0.78 (26)   0.82/0.90 (48)   0.99/0.99 (295)
Abt-Buy, partly, 20%  0.884  0.17/0.16 (80)   0.40/0.40 (36)   0.60/0.48 (27)   0.82/0.79 (59)   0.98/0.98 (242)
Handles, 0%           0.955  0.18/0.11 (141)  0.40/0.40 (55)   0.58/0.70 (40)   0.81/0.84 (55)   1.00/0.99 (1415)
Handles, 20%          0.955  0.18/0.23 (53)   0.41/0.48 (27)   0.61/0.73 (27)   0.83/0.88 (73)   0.98/1.00 (1097)
Handles, partly, 0%   0.886  0.16/0.13 (228)  0.39/0.41 (60)   0.60/0.71 (47)   0.82/0.86 (64)   0.99/0.99 (432)
Handles, partly, 20%  0.880  0.17/0.14 (97)   0.39/0.41 (44)   0.60/0.64 (40)   0.81/0.83 (57)   0.98/0.98 (348)
Abt-Buy, one table    0.691  0.18/0.17 (484)  0.40/0.32 (250)  0.61/0.35 (226)  0.81/0.37 (294)  0.99/0.76 (1862)
Handles, one table    0.929  0.17/0.12 (460)  0.40/0.25 (204)  0.59/0.52 (112)  0.81/0.74 (162)  1.00/0.98 (2728)

Of the real networks, only Douban lists all its true pairs. In the others, the true share can only be bracketed.
Counting all guesses takes unlisted true pairs for false. Counting the guesses for listed nodes leaves out the nodes
that have no counterpart. 20% of the pairs were known, and 30% on DBP15K.

Networks                F1     from 0.1          from 0.3         from 0.5         from 0.7          from 0.9
Douban                  0.811  0.19/0.21 (461)   0.39/0.42 (238)  0.59/0.54 (70)   0.83/0.85 (81)    0.98/0.99 (544)
DBP15K, all guesses     0.777  0.17/0.18 (3760)  0.39/0.42 (987)  0.61/0.49 (986)  0.82/0.55 (1420)  0.98/0.89 (7535)
DBP15K, listed          0.852  0.17/0.31 (2235)  0.39/0.62 (663)  0.60/0.83 (583)  0.82/0.93 (842)   0.98/0.99 (6719)
Tw.-Foursquare, listed  0.534  0.17/0.34 (244)   0.39/0.51 (75)   0.60/0.79 (68)   0.82/0.88 (100)   0.98/0.99 (342)
ACM-DBLP, listed        0.835  0.17/0.19 (4590)  0.40/0.49 (769)  0.60/0.92 (95)   0.83/0.98 (99)    1.00/1.00 (3456)

In generated networks of 3,000 nodes, with 30% of the pairs known, every true pair is listed. A row gives the evidence,
and the share of the nodes that are in both networks.

Evidence              F1     from 0.1         from 0.3         from 0.5         from 0.7         from 0.9
links, 100%           0.843  0.18/0.20 (772)  0.38/0.39 (277)  0.59/0.67 (116)  0.82/0.94 (134)  0.99/1.00 (1362)
links, 50%            0.746  0.16/0.13 (406)  0.39/0.34 (109)  0.61/0.66 (77)   0.82/0.85 (128)  0.98/0.99 (501)
name, 100%            0.850  0.20/0.26 (603)  0.40/0.52 (357)  0.59/0.74 (112)  0.82/0.92 (283)  0.97/0.99 (1261)
name, 50%             0.690  0.18/0.23 (229)  0.41/0.41 (258)  0.62/0.68 (360)  0.81/0.80 (316)  0.92/0.93 (166)
place, 100%           0.858  0.17/0.22 (567)  0.39/0.41 (226)  0.60/0.60 (152)  0.81/0.82 (211)  0.99/1.00 (1394)
place, 50%            0.800  0.15/0.12 (614)  0.39/0.46 (35)   0.59/0.53 (15)   0.84/0.87 (31)   0.98/0.99 (689)
links and name, 100%  0.992  0.19/0.15 (20)   0.39/0.62 (13)   0.62/0.89 (18)   0.81/1.00 (28)   1.00/1.00 (2025)
links and name, 50%   0.934  0.16/0.09 (105)  0.41/0.30 (33)   0.61/0.19 (27)   0.81/0.41 (46)   1.00/0.97 (987)
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from hinsearch.align.scores import Floats, Nodes
from hinsearch.aligners.common.pairs import Pairs

BINS_PER_UNIT = 4
# The surest pairs, which show the hidden share, hold this part of the matched hidden anchors, and at least this many.
SUREST_PART, MIN_SUREST = 0.5, 20
# The log-odds are a sum of two broken lines, one for each score, that bend at these points.
KNOTS = -50, -6, -3, -1.5, 0, 1.5, 3, 6, 50
# Slopes stay positive, so that confidence keeps the ranker's order even where the anchors teach nothing.
USUAL_SLOPE, SLOPES = 0.5, (0.05, 3.0)
SLOPE_PENALTY, BIAS_PENALTY = 0.2, 0.1
# Smaller chances would vanish in single precision.
MIN_LOG_ODDS = -70
STEPS = 30
# The odds of staying unmatched, added to every row and column.
SLACK = 0.15
# Pairs with a smaller share of their nodes are no witnesses for others.
PLAUSIBLE = 0.12


@dataclass(frozen=True)
class Tally:
    """Candidates, counted in bins of their scores."""

    scores: Floats
    pairs: Floats
    hidden: Floats
    # Pairs with a node of a hidden anchor, weighted so that a hidden anchor itself counts once.
    touching: Floats
    # How many anchors were hidden, and how many nodes were open on the left and on the right.
    sizes: Nodes

    @classmethod
    def of(cls, pairs: Pairs, scores: Floats, visible: Pairs, hidden: Pairs) -> "Tally":
        cells = np.round(scores * BINS_PER_UNIT).astype(np.int32)
        _, firsts, bins = np.unique(cells[0] * 2**16 + cells[1], return_index=True, return_inverse=True)
        sizes = np.maximum(len(hidden), [0, *np.subtract(pairs.shape, len(visible))])
        touching = _side_weights(sizes[1:]) @ [np.isin(pairs.rows, hidden.rows), np.isin(pairs.columns, hidden.columns)]
        counts = (np.bincount(bins, weights).astype(np.float64) for weights in (None, pairs.among(hidden), touching))
        return cls(cells[:, firsts] / BINS_PER_UNIT, next(counts), next(counts), next(counts), sizes)

    @classmethod
    def pooled(cls, parts: list["Tally"]) -> "Tally":
        pairs, hidden, touching = np.hstack([(part.pairs, part.hidden, part.touching) for part in parts])
        sizes = np.sum([part.sizes for part in parts], axis=0)
        return cls(np.hstack([part.scores for part in parts]), pairs, hidden, touching, sizes)

    @property
    def sureness(self) -> Floats:
        return self.scores.sum(axis=0)


class Calibration:
    """A logistic regression on the two scores."""

    def __init__(self, tally: Tally, orphaned: Tally) -> None:
        true = np.r_[tally.hidden, orphaned.hidden]
        false = np.r_[tally.touching - tally.hidden, _orphan_weight(tally, orphaned) * orphaned.touching]
        self._curve = _fit(np.hstack([tally.scores, orphaned.scores]), true, false)

    def chances(self, scores: Floats) -> Floats:
        log_odds = np.full(scores.shape[1], self._curve[0])
        for slope, stretch in zip(self._curve[1:], _stretches(scores), strict=True):
            log_odds += slope * stretch
        return expit(np.maximum(log_odds, MIN_LOG_ODDS)).astype(np.float32)


def scores_of(pairs: Pairs, log_odds: Floats) -> Floats:
    """What confidence is read from: a pair's own log-odds, and the log-odds of its share in the soft matching."""
    return np.array([log_odds, logit(np.clip(soft_matching(pairs, log_odds), 1e-20, 0.999))], np.float32)


def within_one(pairs: Pairs, chances: Floats) -> Floats:
    """The chances, scaled down where those of a node add up to more than 1."""
    return chances / np.maximum(np.maximum(*pairs.ends(pairs.sums(chances))), 1)


def _side_weights(open_nodes: Nodes) -> Floats:
    """How much each side's hidden nodes count. The smaller side has fewer orphans to guess at, so it counts more."""
    weights = (open_nodes.min() / open_nodes) ** 4
    return weights / weights.sum()


def _hidden_share(tally: Tally, orphaned: Tally) -> float:
    """The share c of the true pairs that are hidden anchors.

    The N surest pairs come from nodes with a counterpart and from nodes without. The H hidden anchors give T of them,
    and T′ as orphans. With M open nodes a side,

        N = T / c + (M − H / c) · T′ / H

    Without the second term, this is Elkan and Noto, "Learning classifiers from only positive and unlabeled data", 2008.
    """
    hidden, *open_nodes = tally.sizes
    order = np.argsort(-tally.sureness)
    wanted = max(MIN_SUREST, SUREST_PART * tally.touching[tally.scores[1] > 0].sum())
    bar = tally.sureness[order][np.cumsum(tally.touching[order]) >= wanted].max(initial=-np.inf)
    surest = tally.sureness >= bar
    mistaken = orphaned.touching[orphaned.sureness >= bar].sum()
    labelled = max(tally.touching[surest].sum() - mistaken, 0) + 1
    true = max(tally.pairs[surest].sum() - mistaken * np.mean(open_nodes) / hidden, 0) + 1
    return float(np.clip(labelled / true, hidden / min(open_nodes), 0.99))


def _orphan_weight(tally: Tally, orphaned: Tally) -> float:
    """Orphans must explain the plausible pairs that nodes with a counterpart do not.

    The count of nodes without a counterpart is only a bound, as those often have less evidence than the anchors.
    """
    share = _hidden_share(tally, orphaned)
    plausible, plausible_orphaned = (each.scores[1] > logit(PLAUSIBLE) for each in (tally, orphaned))
    unexplained = share * tally.pairs[plausible].sum() - tally.touching[plausible].sum()
    hidden, open_nodes = tally.sizes[0], tally.sizes[1:]
    counted = _side_weights(open_nodes) @ (share * open_nodes / hidden - 1)
    return max(min(unexplained / (orphaned.touching[plausible_orphaned].sum() + 1), counted), 0)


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
