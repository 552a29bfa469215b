"""Learning with few anchors or none, by expectation maximisation.

A logistic regression gives each candidate pair its odds, as if no other pair existed. The rule that a node has at most
one counterpart turns the odds into probabilities, and these are the labels of the next regression. The rule is what
teaches: alike pairs that lose to better ones show how alike strangers can be.

The first labels are the pairs that are most alike. In one table, three or more rows that are all very alike are taken
as a group, and not as rivals.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import expit

from hinsearch.align.problem import Problem, marks
from hinsearch.align.scores import ExplainedScores, Floats, Nodes
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.attributes import SharedType
from hinsearch.aligners.metapath.confidence import PLAUSIBLE
from hinsearch.aligners.metapath.ranker import MAX_LOG_ODDS
from hinsearch.aligners.metapath.signals import FAINT, MANY_NODES, RIVALRY, Comparison, Search, Signal, explained
from hinsearch.support import memory
from hinsearch.support.jit import kernel
from hinsearch.support.progress import track

CANDIDATES = 8
# From the similarities alone, and from the labels of an earlier mixture.
STEPS, STEPS_FROM_LABELS = 20, 8
MESSAGE_PASSES = 25
RANDOM_PAIRS = 20_000
MAX_EXAMPLES = 60_000
# The search starts from pairs that are about this alike, and within this factor of both their nodes' best.
START_SIMILARITY, LEAD = 0.53, 1.2
# Before anything is learned, a pair is as likely as not at this similarity, and its log-odds rise at this rate.
EVEN_SIMILARITY, PRIOR_SLOPE = 0.75, 10
# These hold the weights near that prior.
RIDGE, BIAS_RIDGE = 10, 0.05
# A node's candidates at these ranks tell how crowded its surroundings are, whether or not it has a counterpart.
CROWD_RANKS = 4, 8
# The share of nodes without a counterpart is taken to be at least this.
MIN_UNMATCHED = 0.03
# In one table most nodes have no rival to lose to, and weak pairs would grow unchecked. Each step takes this much
# from their log-odds.
CAUTION_WITHIN = 0.5
# In one table, a pair may be in a group if it is about this share as alike as its nodes' best pair. Its log-odds then
# get a bonus, in place of the one that a pair gets for having no rival.
GROUP_LEAD, GROUP_BONUS = 0.65, 1.0


class Mixture:
    """The regression, fitted to the candidates that the signals propose."""

    def __init__(
        self,
        problem: Problem,
        signals: Sequence[Signal],
        random: np.random.Generator,
        start: sparse.csr_array | None = None,
    ) -> None:
        """`start` gives the first labels. By default they come from the similarities."""
        self._problem = problem
        self._signals = signals
        self._known = Pairs.of(problem.known, problem.shape)
        self._rejected = Pairs.of(problem.rejected, problem.shape)
        self._importance = _importance(problem, signals, random)
        comparison = _compare(problem, signals, CANDIDATES)
        pairs = comparison.pairs
        total = np.nansum(comparison.similarities, axis=0)
        self._crowding = [_crowding(pairs.rows, total, pairs.shape[0]), _crowding(pairs.columns, total, pairs.shape[1])]
        self.matching = self._fit(comparison, random, start)

    def _fit(
        self, comparison: Comparison, random: np.random.Generator, start: sparse.csr_array | None
    ) -> sparse.csr_array:
        """Learn the weights, and return the plausible pairs with their chances."""
        pairs = comparison.pairs
        features, likeness = self._features(comparison)
        prior = PRIOR_SLOPE * (likeness - EVEN_SIMILARITY)
        sample = np.sort(random.permutation(len(pairs))[:MAX_EXAMPLES])
        self._means = np.ma.masked_invalid(features[:-1, sample]).mean(axis=1, keepdims=True).filled(0)
        self._centre(features)
        examples = features[:, sample].astype(np.float64)
        spreads = np.sqrt((examples[:-1] ** 2).sum(axis=1) / max(len(sample), 1)) + 0.01
        penalty = np.r_[RIDGE * spreads**2, BIAS_RIDGE]
        first = _leading(pairs, likeness) * _above(likeness, START_SIMILARITY)
        chances = self._with_known(pairs, first) if start is None else pairs.read(start)
        grouped = _grouped(pairs, likeness) if self._problem.within else None
        chances = chances if grouped is None else np.maximum(chances, grouped)
        caution = CAUTION_WITHIN * (1 - _above(likeness, START_SIMILARITY)) if self._problem.within else 0
        weights: Floats = np.zeros(len(features))
        for step in track(range(STEPS if start is None else STEPS_FROM_LABELS), "Learning from the candidates"):
            weights = _newton(examples, prior[sample], chances[sample], penalty, weights, 2 if step else 10)
            self._weights = weights.astype(np.float32)
            matched = [float(np.minimum(side, 1).mean()) for side in pairs.sums(chances)]
            self._unmatched = [max(1 - share, MIN_UNMATCHED) for share in matched]
            chances = self._chances(pairs, prior + self._weights @ features - caution, grouped)
        return pairs[chances > PLAUSIBLE].matrix(chances[chances > PLAUSIBLE])

    def scores(self, candidates: int) -> ExplainedScores:
        k = candidates if sum(self._problem.shape) <= MANY_NODES else min(candidates, CANDIDATES)
        comparison = _compare(self._problem, self._signals, k)
        pairs = comparison.pairs
        features, likeness = self._features(comparison)
        self._centre(features)
        log_odds = PRIOR_SLOPE * (likeness - EVEN_SIMILARITY) + self._weights @ features
        chances = self._chances(pairs, log_odds, _grouped(pairs, likeness) if self._problem.within else None)
        if self._problem.within:
            chances = (chances + pairs.read(pairs.matrix(chances).T.tocsr())) / 2
        # The prior counts as a weight on each signal's similarity, which is its second feature.
        widths = [len(table) - len(RIVALRY) for table in comparison.features(slice(0))]
        firsts = np.cumsum([0, *widths])
        weights = self._weights.copy()
        weights[firsts[:-1] + 1] += PRIOR_SLOPE * self._importance
        added = (
            (signal.kind, np.where(np.isnan(similarity), 0, weights[first:end] @ features[first:end]))
            for signal, similarity, (first, end) in zip(
                self._signals, comparison.similarities, pairwise(firsts), strict=True
            )
        )
        return explained(pairs, chances, added)

    def _features(self, comparison: Comparison) -> tuple[Floats, Floats]:
        """Features by pairs, with a last row of ones, and each pair's weighted mean similarity.

        How a pair compares with its rivals is left out, as the regression would learn that whichever leads is a match.
        """
        needed = 8 * sum(map(len, comparison.features(slice(0)))) * len(comparison.pairs)
        memory.require(needed, "Comparing the candidates", "Give some anchors", self._problem.budget)
        features = comparison.map(lambda tables: np.vstack([np.delete(table, RIVALRY, axis=0) for table in tables]))
        crowding = np.add(*comparison.pairs.ends(self._crowding))
        similarities = np.array(comparison.similarities, np.float32)
        # Two rows that lack most fields are not alike for agreeing in the rest.
        present = np.maximum(self._importance @ np.isfinite(similarities), 0.5)
        likeness = self._importance @ np.nan_to_num(similarities) / present
        return np.vstack([features, crowding, np.ones_like(crowding)], dtype=np.float32), likeness

    def _centre(self, features: Floats) -> None:
        """In place. A missing feature then stands at the mean."""
        features[:-1] -= self._means
        np.nan_to_num(features, copy=False)

    def _chances(self, pairs: Pairs, log_odds: Floats, grouped: Floats | None) -> Floats:
        odds = self._with_known(pairs, np.exp(np.clip(log_odds, -MAX_LOG_ODDS, MAX_LOG_ODDS), dtype=np.float64))
        chances = self._with_known(pairs, _marginals(pairs.rows, pairs.columns, odds, *pairs.shape, *self._unmatched))
        if grouped is None:
            return chances
        return np.maximum(chances, grouped * expit(log_odds + GROUP_BONUS) * ~pairs.among(self._rejected))

    def _with_known(self, pairs: Pairs, values: Floats) -> Floats:
        """The values, with 1 for the known pairs, and 0 for their rivals and for the rejected pairs."""
        values[(pairs.ends_in(self._known) > 0) | pairs.among(self._rejected)] = 0
        values[pairs.among(self._known)] = 1
        return values


def leaders(problem: Problem, signals: Sequence[Signal], least: float = 0) -> Pairs:
    """The pairs that are well ahead of all rivals in their summed similarities, and at `least` so alike in one."""
    comparison = _compare(problem, signals, CANDIDATES)
    similarities = np.nan_to_num(comparison.similarities)
    pairs = comparison.pairs
    chosen = (_leading(pairs, similarities.sum(axis=0)) == 1) & (similarities.max(axis=0) >= least)
    return pairs[chosen & ~pairs.among(Pairs.of(problem.rejected, problem.shape))]


def _compare(problem: Problem, signals: Sequence[Signal], k: int) -> Comparison:
    """The pairs that the signals propose, and those that are known to be right or wrong."""
    search = Search(k, (np.ones(problem.left.size, bool), np.ones(problem.right.size, bool)))
    labelled = marks(np.vstack([problem.known, problem.rejected]), problem.shape)
    pairs = Pairs.union([labelled, *(signal.propose(search) for signal in signals)], problem.shape)
    return Comparison(pairs[pairs.rows != pairs.columns] if problem.within else pairs, signals)


def _importance(problem: Problem, signals: Sequence[Signal], random: np.random.Generator) -> Floats:
    """Weights that add up to 1. A signal counts little if random pairs often agree in it, as they do in a country."""
    rows, columns = (random.integers(size, size=RANDOM_PAIRS) for size in problem.shape)
    pairs = Pairs.union([Pairs(rows, columns, problem.shape).matrix()], problem.shape)
    size = min(*problem.shape, RANDOM_PAIRS) + 1
    agreeing = np.array([np.mean(signal.similarity(pairs) > 0.9) for signal in signals])
    weights = np.clip(-np.log(agreeing + 1 / size**2) / np.log(size), FAINT, 1) ** 2
    shared = np.array([isinstance(signal, SharedType) for signal in signals])
    if problem.within and not shared.all():
        # Having the same neighbours is no sign of being one: co-authors do.
        weights[shared] = 0
    return (weights / weights.sum()).astype(np.float32)


def _above(values: Floats, bar: float) -> Floats:
    """A soft step from 0 to 1."""
    return expit(2 * PRIOR_SLOPE * (values - bar))


def _leading(pairs: Pairs, likeness: Floats) -> Floats:
    """1 for a pair that is well ahead of its rivals. Pairs that are about equally good share that."""
    left, right = (LEAD * likeness > best for best in pairs.ends(pairs.maxima(likeness)))
    rivals = np.maximum(np.bincount(pairs.rows, left)[pairs.rows], np.bincount(pairs.columns, right)[pairs.columns])
    return (left & right) / np.maximum(rivals, 1)


def _grouped(pairs: Pairs, likeness: Floats) -> Floats:
    """How far each pair is in a triangle of very alike pairs. One entity may have three rows, which are no rivals."""
    against_best = likeness / np.maximum(np.maximum(*pairs.ends(pairs.maxima(likeness))), FAINT)
    alike = _above(against_best, GROUP_LEAD) * _above(likeness, START_SIMILARITY)
    near = pairs[alike > PLAUSIBLE].matrix(alike[alike > PLAUSIBLE])
    return alike * np.minimum(2 * pairs.read(near @ near), 1)


def _crowding(nodes: Nodes, similarities: Floats, size: int) -> Floats:
    order = np.lexsort((-similarities, nodes))
    ranks = np.arange(len(order)) - np.searchsorted(nodes[order], nodes[order])
    counted = order[(ranks >= CROWD_RANKS[0]) & (ranks < CROWD_RANKS[1])]
    return np.bincount(nodes[counted], similarities[counted], size).astype(np.float32)


def _newton(features: Floats, offsets: Floats, labels: Floats, penalty: Floats, weights: Floats, steps: int) -> Floats:
    """Steps of a ridge logistic regression with soft labels, each halved until the loss falls."""

    def loss(weights: Floats) -> float:
        log_odds = offsets + weights @ features
        return float(np.sum(np.logaddexp(0, log_odds) - labels * log_odds) + penalty @ weights**2 / 2)

    for _ in range(steps):
        chances = expit(offsets + weights @ features)
        curvature = (features * (chances * (1 - chances))) @ features.T + np.diag(penalty)
        step = np.linalg.solve(curvature, features @ (labels - chances) - penalty * weights)
        before = loss(weights)
        weights = next((moved for half in range(20) if loss(moved := weights + step / 2**half) <= before), weights)
    return weights


@kernel
def _marginals(
    rows: Nodes, columns: Nodes, odds: Floats, height: int, width: int, left_unmatched: float, right_unmatched: float
) -> Floats:
    """The chance of each pair in a random one-to-one matching, by belief propagation.

    Williams and Lau, "Approximate evaluation of marginal association probabilities with belief propagation", 2014.
    """
    # A pair's odds, given how free its right node is apart from it, and given how free its left node is.
    for_left, for_right = odds.copy(), np.zeros(len(odds))
    left, right = np.zeros(height), np.zeros(width)
    for _ in range(MESSAGE_PASSES):
        left[:] = 0
        right[:] = 0
        for pair in range(len(odds)):
            left[rows[pair]] += for_left[pair]
        for pair in range(len(odds)):
            for_right[pair] = odds[pair] / (left_unmatched + max(left[rows[pair]] - for_left[pair], 0))
            right[columns[pair]] += for_right[pair]
        for pair in range(len(odds)):
            for_left[pair] = odds[pair] / (right_unmatched + max(right[columns[pair]] - for_right[pair], 0))
    left[:] = 0
    for pair in range(len(odds)):
        left[rows[pair]] += for_left[pair]
    for pair in range(len(odds)):
        # The two sides agree once the messages have settled. Until then, the lower keeps each node's sum under 1.
        by_left = for_left[pair] / (left_unmatched + left[rows[pair]])
        for_left[pair] = min(by_left, for_right[pair] / (right_unmatched + right[columns[pair]]))
    return for_left
