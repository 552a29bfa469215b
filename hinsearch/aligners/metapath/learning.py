"""Learning: each chain hides some anchors, grows a matching from the others, and teaches the ranker what it finds."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse
from scipy.special import expit

from hinsearch.align.problem import Problem
from hinsearch.align.scores import Floats, PairScorer
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.attributes import ProfileField, SharedType, of_neighbours
from hinsearch.aligners.metapath.confidence import PLAUSIBLE, Calibration, Tally, hidden_share, scores_of
from hinsearch.aligners.metapath.links import DirectWitnesses, FarWitnesses, Spread, Topology
from hinsearch.aligners.metapath.ranker import Examples, Ranker, examples
from hinsearch.aligners.metapath.signals import Comparison, Scored, Signal
from hinsearch.support.progress import track

CHAINS = 4
# Candidates for each node and kind of evidence. A few are enough to grow the matching. The last round takes more, so
# that the ranker also learns to order the unlikely ones.
FEW_CANDIDATES, MORE_CANDIDATES = 6, 20
# With links and names together, a real orphan's wrong guess gathers witnesses over the rounds, and a simulated one's
# does not. This makes up for it. It was chosen on generated networks.
CAUTION_WITH_BOTH = 1.5


class Sources:
    def __init__(self, problem: Problem, scorers: Mapping[str, PairScorer], random: np.random.Generator) -> None:
        self._random = random
        left, right = problem.left, problem.right
        types = [SharedType(name, left.shared[name], right.shared[name]) for name in sorted(left.shared)]
        fields = [ProfileField(name, left.profile[name], right.profile[name]) for name in sorted(left.profile)]
        # What each node says about itself.
        self.own: list[Signal] = [*fields, *types]
        self._fixed = [*self.own, *(Scored(kind, scorer) for kind, scorer in scorers.items())]
        self.networks = (Topology(left), Topology(right)) if left.links and right.links else None
        if self.networks:
            self._fixed += [of_neighbours(own, *self.networks) for own in types]

    def evidence(self, matching: sparse.csr_array) -> list[Signal]:
        if not self.networks:
            return self._fixed
        left, right = self.networks
        witnesses = DirectWitnesses(left, right, matching), FarWitnesses(left, right, matching)
        return [*witnesses, Spread(left, right, matching, self._random), *self._fixed]

    def compare(self, matching: sparse.csr_array, settled: Pairs, k: int) -> Comparison:
        """Weigh the pairs in `matching` and about `k` more for each node and kind, leaving out the settled nodes."""
        evidence = self.evidence(matching)
        pairs = Pairs.union([matching, *(marks for piece in evidence for marks in piece.propose(k))], settled.shape)
        return Comparison(pairs.outside(settled), evidence)


class Chain:
    def __init__(self, visible: Pairs, hidden: Pairs) -> None:
        self.visible, self.hidden = visible, hidden
        self.matching = visible.matrix()
        self.pairs = visible[:0]
        self.scores: Floats = np.zeros((2, 0))

    def advance(self, comparison: Comparison, ranker: Ranker) -> None:
        self.pairs = comparison.pairs
        self.scores = _scores(comparison, ranker)
        shares = expit(self.scores[1])
        plausible = shares > PLAUSIBLE
        self.matching = self.visible.matrix() + self.pairs[plausible].matrix(shares[plausible])

    def orphaned(self, sources: Sources, ranker: Ranker) -> Tally:
        """How the candidates would score if the hidden anchors had no counterparts."""
        comparison = Comparison(self.pairs[~self.pairs.among(self.hidden)], sources.evidence(self.matching))
        return Tally.of(comparison.pairs, _scores(comparison, ranker), self.hidden)


@dataclass(frozen=True)
class Learned:
    ranker: Ranker
    calibration: Calibration
    # Averages over the chains.
    matching: sparse.csr_array
    chances: sparse.csr_array
    # The share of the anchors that a chain matched again while they were hidden.
    recovered: float


def learn(sources: Sources, anchors: Pairs, rounds: int, random: np.random.Generator) -> Learned:
    shuffled, fold = anchors[random.permutation(len(anchors))], np.arange(len(anchors)) % CHAINS
    chains = [Chain(shuffled[fold != number], shuffled[fold == number]) for number in range(CHAINS)]
    # The chains take turns, so that one comparison is in memory at a time. The ranker pools their latest examples.
    batches: dict[Chain, Examples] = {}
    ranker = None
    turns = list(product([FEW_CANDIDATES] * (rounds - 1) + [MORE_CANDIDATES], chains))
    for candidates, chain in track(turns, "Learning from hidden anchors"):
        comparison = sources.compare(chain.matching, chain.visible, candidates)
        batches[chain] = examples(comparison, chain.hidden, ranker, random)
        ranker = Ranker(list(batches.values()))
        chain.advance(comparison, ranker)
        del comparison
    assert ranker is not None
    return _summary(chains, ranker, _calibrate(chains, sources, ranker))


def _scores(comparison: Comparison, ranker: Ranker) -> Floats:
    log_odds = np.zeros(len(comparison.pairs), np.float32)
    for block in comparison.blocks():
        log_odds[block] = ranker.log_odds(comparison.features(block))
    return scores_of(comparison.pairs, log_odds)


def _calibrate(chains: list[Chain], sources: Sources, ranker: Ranker) -> Calibration:
    tally = Tally.pooled([Tally.of(chain.pairs, chain.scores, chain.hidden) for chain in chains])
    orphaned = Tally.pooled([chain.orphaned(sources, ranker) for chain in chains])
    left, right = (sum(size - len(chain.visible) for chain in chains) for size in chains[0].hidden.shape)
    hidden = sum(len(chain.hidden) for chain in chains)
    caution = CAUTION_WITH_BOTH if sources.networks and sources.own else 1
    return Calibration(tally, orphaned, hidden_share(tally, orphaned, hidden, (left, right)), caution)


def _summary(chains: list[Chain], ranker: Ranker, calibration: Calibration) -> Learned:
    chances = sum(chain.visible.matrix() + chain.pairs.matrix(calibration.chances(chain.scores)) for chain in chains)
    recovered: Floats = np.concatenate([chain.hidden.read(chain.matching) for chain in chains])
    matching = sum(chain.matching for chain in chains)
    return Learned(ranker, calibration, matching / CHAINS, chances / CHAINS, float(np.mean(recovered > 0.5)))
